//go:build linux

package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
)

// host is one of the lab's machines, on or off.
type host struct {
	name    string
	station station
	// dir holds the host's disk: what it has changed in the shared root, and containerd's data.
	dir, sharedRoot string
	cgroups         cgroups
}

func hostName(n int) string     { return fmt.Sprintf("n%d", n) }
func hostStation(n int) station { return station(hostBase + n) }

func (l Lab) hosts(s state) []host {
	var hosts []host
	for n := 1; n <= s.Hosts; n++ {
		name := hostName(n)
		hosts = append(hosts, host{
			name: name, station: hostStation(n),
			dir: l.path("hosts", name), sharedRoot: s.HostRoot, cgroups: s.Cgroups.child(name),
		})
	}
	return hosts
}

// boot starts the host in new namespaces, so without the routes and firewall rules of its last life.
func (h host) boot(ctx context.Context, hub hub) error {
	_, err := background{
		role: hostRole, dir: h.dir,
		namespaces: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWNET,
		prepare: func(p process) error {
			if err := h.cgroups.create(); err != nil {
				return err
			}
			if err := h.cgroups.add(p.PID); err != nil {
				return err
			}
			return hub.plug(ctx, h.station, p)
		},
		orders: hostOrders{Name: h.name, Dir: h.dir, SharedRoot: h.sharedRoot, Cgroups: h.cgroups},
		ready:  func(process) error { return hub.probe(netip.AddrPortFrom(h.station.ip4(), 22), readGreeting) },
	}.start(ctx)
	if err != nil {
		return errors.Join(fmt.Errorf("booting %s: %w", h.name, err), h.stop(context.WithoutCancel(ctx)))
	}
	return nil
}

func readGreeting(conn net.Conn) error {
	_, err := bufio.NewReader(conn).ReadString('\n')
	return err
}

// pullPlug cuts the cable first. A host that loses power does not say goodbye to its peers, as the
// kernel would for each killed process.
func (h host) pullPlug(ctx context.Context, hub hub) error {
	if err := hub.unplug(ctx, h.station); err != nil {
		return err
	}
	return h.stop(ctx)
}

// stop kills the host's first process, which takes all the others with it.
func (h host) stop(ctx context.Context) error {
	if err := stopProcess(ctx, h.dir); err != nil {
		return fmt.Errorf("stopping %s: %w", h.name, err)
	}
	return h.cgroups.remove(ctx)
}
