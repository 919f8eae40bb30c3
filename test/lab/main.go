// Command lab runs test hosts for real Kubernetes clusters on one Linux machine. See docs/lab.md.
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}
