package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/workflows"
)

// reservation is the flags of "alloc reserve".
type reservation struct {
	flags *pflag.FlagSet

	pool, scope           string
	size                  int
	cidr, subnet          netip.Prefix
	ip                    netip.Addr
	ports, network        string
	on, networks, private []string
	host                  netindex.Host
	nodePort, routerID    string
	cluster               string
	bandwidth             netindex.BandwidthAsk
}

func (a *app) reserveCommand() *cobra.Command {
	var r reservation
	cmd := &cobra.Command{
		Use:   "reserve NAME",
		Short: "Reserve a range, an address, ports, a NodePort, a router ID or bandwidth",
		Long: `Reserve grants all that its flags ask for, or nothing. Repeating it returns the same values.
What a reservation holds never changes: release it first.`,
		Example: `  slipway alloc reserve lab --pool pods --size 20
  slipway alloc reserve office --cidr 10.130.0.0/16
  slipway alloc reserve vip --subnet 192.0.2.0/24 --router-id any
  slipway alloc reserve web --on 192.0.2.21,192.0.2.22 --ports 80,admin=dynamic:8080 --reserved 22,8000-8100
  slipway alloc reserve dns --subnet 192.0.2.64/28 --ports 53/udp
  slipway alloc reserve ingress --cluster prod --node-port any`,
		Args: cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error { return a.reserve(ctx, args[0], &r) }),
	}
	f := cmd.Flags()
	r.flags = f
	f.SortFlags = false
	f.StringVar(&r.pool, "pool", "", "draw from this `pool`: a range with --size, and otherwise one address")
	f.IntVar(&r.size, "size", 0, "the range's prefix `length`")
	f.TextVar(&r.cidr, "cidr", netip.Prefix{}, "this very `range`")
	f.TextVar(&r.ip, "ip", netip.Addr{}, "this very `address`")
	f.TextVar(&r.subnet, "subnet", netip.Prefix{}, "an address out of this `range`; with --ports, one on which they are free")
	f.StringVar(&r.ports, "ports", "", "a `list` such as 80,53/udp,web=dynamic:8080, on one address of --on or --subnet")
	f.StringSliceVar(&r.on, "on", nil, "the host's `addresses`, each IP or IP@INTERFACE, in the order to try")
	f.StringArrayVar(&r.networks, "define-network", nil, "name some of them, as `NAME=CIDR` or NAME=INTERFACE")
	f.StringVar(&r.network, "network", "", "take the ports on the network of this `name`")
	f.TextVar(&r.host.Reserved, "reserved", netindex.PortSet{}, "`ports` never to grant, such as 22,80,8000-8100")
	f.StringArrayVar(&r.private, "network-reserved", nil, "the same for one network, as `NAME=PORTS`")
	f.TextVar(&r.host.Dynamic, "dynamic-range", netindex.PortRange{First: 20000, Last: 29999}, "the `ports` that dynamic ones come from")
	f.StringVar(&r.nodePort, "node-port", "", "a NodePort of --cluster: a `number`, or any")
	f.StringVar(&r.cluster, "cluster", "", "the cluster's `name`; NodePorts that its Services have are passed over")
	f.StringVar(&r.routerID, "router-id", "", "a VRRP router ID: a `number`, or any")
	f.IntVar(&r.bandwidth.Mbits, "mbits", 0, "bandwidth on --device, in `Mbit/s`")
	f.StringVar(&r.bandwidth.Device, "device", "", "a device's `name`, such as n1/eth0")
	f.IntVar(&r.bandwidth.Capacity, "capacity", 0, "the device's capacity, in `Mbit/s`")
	f.StringVar(&r.scope, "scope", "", "the `site` or link within which addresses, ports, router IDs and devices are unique")
	cmd.MarkFlagsOneRequired("pool", "cidr", "ip", "subnet", "ports", "node-port", "router-id", "mbits")
	cmd.MarkFlagsMutuallyExclusive("pool", "cidr")
	cmd.MarkFlagsMutuallyExclusive("subnet", "on")
	cmd.MarkFlagsRequiredTogether("node-port", "cluster")
	cmd.MarkFlagsRequiredTogether("mbits", "device", "capacity")
	return cmd
}

func (a *app) reserve(ctx context.Context, name string, r *reservation) error {
	asks, err := r.asks()
	if err != nil {
		return &fault.Error{Kind: fault.Invalid, Cause: err}
	}
	request := netindex.Request{ID: "reserve/" + rand.Text()}
	for _, ask := range asks {
		if ask.Owner, ask.Fixed = netindex.ReservationOwner(name), true; ask.Range == nil && ask.NodePort == nil {
			ask.Scope = r.scope
		}
		request.Asks = append(request.Asks, ask)
	}
	if err := request.Validate(); err != nil {
		return err
	}
	if r.cluster != "" {
		if _, err := a.lastOperation(ctx, r.cluster); err != nil {
			return err
		}
	}

	if err := a.connect(ctx); err != nil {
		return err
	}
	run, err := a.startAfterOthers(ctx, request.ID, workflows.ReserveName, request)
	if err != nil {
		return err
	}
	var grant netindex.Grant
	if err := a.result(ctx, request.ID, run, &grant); err != nil {
		return err
	}
	return a.reportLeases(grant.Leases)
}

func (r *reservation) asks() (asks []netindex.Ask, err error) {
	for flag, needs := range map[string]string{
		"size": "pool", "on": "ports", "network": "on", "define-network": "on", "network-reserved": "on", "reserved": "ports", "dynamic-range": "ports",
	} {
		if r.flags.Changed(flag) && !r.flags.Changed(needs) {
			return nil, fmt.Errorf("--%s needs --%s", flag, needs)
		}
	}
	address := netindex.AddressAsk{IP: r.ip, Subnet: r.subnet, Pool: r.pool}
	if r.flags.Changed("size") || r.cidr.IsValid() {
		asks = append(asks, netindex.Ask{Name: "range", Range: &netindex.RangeAsk{CIDR: r.cidr, Pool: r.pool, Size: r.size}})
		address.Pool = ""
	}
	if r.ports != "" {
		ask, err := r.portsAsk()
		if err != nil {
			return nil, err
		}
		asks = append(asks, netindex.Ask{Name: "ports", Ports: ask})
		address.Subnet = netip.Prefix{}
	}
	if address != (netindex.AddressAsk{}) {
		asks = append(asks, netindex.Ask{Name: "address", Address: &address})
	}
	nodePort, nodePortErr := numberOrAny("node-port", r.nodePort)
	if r.nodePort != "" {
		asks = append(asks, netindex.Ask{Name: "node-port", NodePort: &netindex.NodePortAsk{Cluster: r.cluster, Number: nodePort}})
	}
	routerID, routerErr := numberOrAny("router-id", r.routerID)
	if r.routerID != "" {
		asks = append(asks, netindex.Ask{Name: "router-id", RouterID: &netindex.RouterIDAsk{Number: routerID}})
	}
	if r.flags.Changed("mbits") {
		asks = append(asks, netindex.Ask{Name: "bandwidth", Bandwidth: &r.bandwidth})
	}
	if len(asks) == 0 {
		return nil, errors.New("the flags ask for nothing")
	}
	return asks, cmp.Or(nodePortErr, routerErr)
}

// numberOrAny returns 0 for any.
func numberOrAny(flag, text string) (int, error) {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n, nil
	} else if text != "" && text != "any" {
		return 0, fmt.Errorf("--%s takes a number from 1, or any, and not %q", flag, text)
	}
	return 0, nil
}

func (r *reservation) portsAsk() (*netindex.PortsAsk, error) {
	ports, err := netindex.ParsePorts(r.ports)
	if err != nil {
		return nil, err
	}
	host := r.host
	for _, text := range r.on {
		address, device, _ := strings.Cut(strings.TrimSpace(text), "@")
		ip, err := netip.ParseAddr(address)
		if err != nil {
			return nil, fmt.Errorf("--on %q is not an IP address, or one with @INTERFACE", text)
		}
		host.Addresses = append(host.Addresses, netindex.HostAddress{IP: ip, Interface: device})
	}
	for _, text := range r.networks {
		name, where, _ := strings.Cut(text, "=")
		network := netindex.Network{Name: name}
		if !strings.Contains(where, "/") {
			network.Interface = where
		} else if network.CIDR, err = netip.ParsePrefix(where); err != nil {
			return nil, fmt.Errorf("--define-network: %q is not a range such as 192.0.2.0/24", where)
		}
		host.Networks = append(host.Networks, network)
	}
	for _, text := range r.private {
		name, list, _ := strings.Cut(text, "=")
		i := slices.IndexFunc(host.Networks, func(n netindex.Network) bool { return n.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("--network-reserved: no --define-network is named %q", name)
		}
		if host.Networks[i].Reserved, err = netindex.ParsePortSet(list); err != nil {
			return nil, err
		}
	}
	return &netindex.PortsAsk{Host: host, Network: r.network, Subnet: r.subnet, Ports: ports}, nil
}
