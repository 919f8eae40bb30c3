//go:build linux

package lab

import (
	"context"
	"fmt"
	"strings"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
	"github.com/slipway-k8s/slipway/test/lab/internal/parts"
)

// The link is routed by the hub, not bridged, so that no host can take the machine for its gateway.
const (
	linkNetwork    = "198.18.1.0/30"
	linkHubEnd     = "198.18.1.1"
	linkMachineEnd = "198.18.1.2"
)

// inboundOnly keeps hosts from the machine's own services, of which a proxy would be a way out.
const inboundOnly = `table inet lab {
	chain forward {
		type filter hook forward priority filter
		oifname "uplink" ct state established,related accept
		oifname "uplink" reject
	}
}
`

// linkToMachine lets the machine open IPv4 connections to the lab through a new interface, dev.
func (h hub) linkToMachine(ctx context.Context, dev, hostRoot string) error {
	// These routes come first and are never removed. Without them, a client that is still retrying
	// after the lab has gone would send its packets down the machine's default route.
	var fallback []string
	for _, network := range []string{network4.String(), linkNetwork, network6.String()} {
		fallback = append(fallback, fmt.Sprintf("route replace unreachable %s metric 4096", network))
	}
	if err := ip(ctx, fallback...); err != nil {
		return err
	}
	firewall := parts.Chroot(ctx, hostRoot, "/usr/sbin/nft", strings.TrimSpace(inboundOnly))
	if err := h.inNetwork(func() error { return command.Run(firewall) }); err != nil {
		return err
	}
	err := ip(ctx,
		fmt.Sprintf("link add %s type veth peer name uplink netns %d", dev, h.PID),
		fmt.Sprintf("address add %s/30 dev %s", linkMachineEnd, dev),
		fmt.Sprintf("link set %s up", dev),
		fmt.Sprintf("route add %s via %s dev %s", network4, linkHubEnd, dev))
	if err != nil {
		return err
	}
	return h.ip(ctx, "address add "+linkHubEnd+"/30 dev uplink", "link set uplink up")
}

// unlinkFromMachine does not leave dev to end with the hub's namespace, which a program started by
// "lab run" may be keeping alive.
func unlinkFromMachine(ctx context.Context, dev string) error {
	if dev == "" {
		return nil
	}
	return deleteLink(ctx, dev)
}
