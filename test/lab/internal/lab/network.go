//go:build linux

package lab

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
	"github.com/slipway-k8s/slipway/test/lab/internal/server"
)

var (
	network4 = netip.MustParsePrefix("198.18.0.0/24")
	network6 = netip.MustParsePrefix("fd00:198:18::/64")
)

// station is a place on the lab's network: the number that its addresses end in.
type station uint8

const (
	hubStation station = 1
	// Host n is at station hostBase+n.
	hostBase = 10
	maxHosts = 254 - hostBase
)

func (s station) ip4() netip.Addr { return netip.MustParseAddr(fmt.Sprintf("198.18.0.%d", s)) }
func (s station) ip6() netip.Addr { return netip.MustParseAddr(fmt.Sprintf("fd00:198:18::%d", s)) }
func (s station) mac() string     { return fmt.Sprintf("02:00:c6:12:00:%02x", uint8(s)) }

// port is the station's interface on the hub's bridge.
func (s station) port() string { return fmt.Sprintf("port%d", s) }

// configure returns the ip commands that put dev on the network as this station.
func (s station) configure(dev string) []string {
	return []string{
		"link set lo up",
		fmt.Sprintf("link set %s address %s up", dev, s.mac()),
		fmt.Sprintf("address add %s dev %s", netip.PrefixFrom(s.ip4(), network4.Bits()), dev),
		fmt.Sprintf("address add %s dev %s nodad", netip.PrefixFrom(s.ip6(), network6.Bits()), dev),
	}
}

// hub is the server process. Its network namespace holds the bridge, and has no route but to it.
type hub struct{ process }

func (l Lab) startHub(ctx context.Context, content server.Content) (hub, error) {
	if err := os.Mkdir(l.path(hubDir), 0o700); err != nil {
		return hub{}, err
	}
	p, err := background{
		role: hubRole, namespaces: syscall.CLONE_NEWNET, dir: l.path(hubDir), orders: content,
		prepare: func(p process) error { return p.inNetwork(func() error { return buildBridge(ctx) }) },
		ready: func(p process) error {
			return hub{p}.probe(netip.AddrPortFrom(hubStation.ip4(), server.MirrorPort), func(net.Conn) error { return nil })
		},
	}.start(ctx)
	if err != nil {
		return hub{}, fmt.Errorf("starting the hub: %w", err)
	}
	return hub{p}, nil
}

func serve(content server.Content) error { return server.Serve(hubStation.ip4(), content) }

func buildBridge(ctx context.Context) error {
	// A router with no routes answers "unreachable" at once, where a mere host would stay silent and
	// leave each stray connection to time out.
	for name, value := range map[string]string{
		"ipv4/ip_forward": "1", "ipv4/icmp_ratelimit": "0", "ipv6/conf/all/forwarding": "1", "ipv6/icmp/ratelimit": "0",
	} {
		if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0); err != nil {
			return err
		}
	}
	return ip(ctx, append([]string{"link add br0 type bridge mcast_snooping 0"}, hubStation.configure("br0")...)...)
}

// plug gives the network namespace of a host's first process its eth0.
func (h hub) plug(ctx context.Context, s station, host process) error {
	err := h.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 netns %d", s.port(), host.PID),
		fmt.Sprintf("link set %s master br0 up", s.port()))
	if err != nil {
		return err
	}
	return host.ip(ctx, append(s.configure("eth0"),
		"route add 0.0.0.0/0 via "+hubStation.ip4().String(),
		"route add ::/0 via "+hubStation.ip6().String())...)
}

func (h hub) unplug(ctx context.Context, s station) error {
	return h.inNetwork(func() error { return deleteLink(ctx, s.port()) })
}

// probe connects to addr from the hub, and lets check talk to it.
func (h hub) probe(addr netip.AddrPort, check func(net.Conn) error) error {
	const patience = 10 * time.Second
	return h.inNetwork(func() error {
		conn, err := net.DialTimeout("tcp", addr.String(), patience)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
			return err
		}
		return check(conn)
	})
}

// deleteLink succeeds if the interface is gone: the kernel also deletes it when its peer's host ends.
func deleteLink(ctx context.Context, name string) error {
	err := ip(ctx, "link delete "+name)
	if _, lookup := net.InterfaceByName(name); lookup == nil {
		return err
	}
	return nil
}

func (p process) ip(ctx context.Context, commands ...string) error {
	return p.inNetwork(func() error { return ip(ctx, commands...) })
}

// ip runs commands of ip(8) in the calling thread's network namespace.
func ip(ctx context.Context, commands ...string) error {
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if err := command.Run(cmd); err != nil {
		return fmt.Errorf("%q: %w", commands, err)
	}
	return nil
}
