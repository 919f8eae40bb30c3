// Package shell holds the bash functions that the scripts of several activities share.
package shell

import (
	_ "embed" // for the scripts
	"errors"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

var (
	// Node tells what kubeadm has left on a host, and stops it.
	//go:embed node.sh
	Node string
	// Units starts systemd units.
	//go:embed units.sh
	Units string
)

// The statuses with which scripts report what no retry mends.
const (
	// ExitRefused is a setting that the host has refused.
	ExitRefused = 90
	// ExitForeign is a host that has become part of another cluster.
	ExitForeign = 91
)

// Exited reports whether err is a script's exit with a status.
func Exited(err error, status int) bool {
	exit, ok := errors.AsType[*remote.ExitError](err)
	return ok && exit.Status == status
}
