// Slipway creates and looks after Kubernetes clusters on machines reached over SSH.
package main

import (
	"os"

	"github.com/slipway-k8s/slipway/starter"
)

func main() { os.Exit(starter.Main()) }
