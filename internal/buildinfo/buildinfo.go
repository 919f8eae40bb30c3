// Package buildinfo tells which build of Slipway is running.
package buildinfo

import "runtime/debug"

// version is set for releases, with
// -ldflags "-X github.com/slipway-k8s/slipway/internal/buildinfo.version=v1.2.3".
var version string

// Version returns the release's version, else the one that the go command
// recorded, else "dev".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
