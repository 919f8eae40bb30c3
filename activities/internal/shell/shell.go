// Package shell holds the bash functions that the scripts of several activities share.
package shell

import _ "embed" // for the scripts

var (
	// Node tells what kubeadm has left on a host, and stops it.
	//go:embed node.sh
	Node string
	// Units starts systemd units.
	//go:embed units.sh
	Units string
)
