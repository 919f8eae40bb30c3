package host

import (
	"context"
	_ "embed" // for the script
	"encoding/base64"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

//go:embed scripts/facts.sh
var factsScript string

// ObserveBriefly is the name of an activity that gathers only a host's name, addresses and membership.
const ObserveBriefly plan.Action = "addresses"

func observe(ctx context.Context, c *activities.Call) error {
	submission, err := c.Spec(ctx)
	if err != nil {
		return err
	}
	target := submission.Targets[c.Host]
	host := c.Writer(target)

	// An operation's facts hold only once earlier ones are shut out, and their last command has ended.
	if c.Writes() {
		if err = host.Assert(ctx); err == nil {
			err = c.AwaitJob(ctx, host)
		}
		if err != nil && !remote.NotOwned(err) {
			return err
		}
	}
	facts, err := gather(ctx, host, target.Address)
	if err != nil {
		return err
	}
	if facts.Stamps, err = host.Stamps(ctx, render.Paths(&submission.Cluster)...); err != nil {
		return err
	}
	return c.PutFacts(ctx, facts)
}

func observeBriefly(ctx context.Context, c *activities.Call) error {
	submission, err := c.Spec(ctx)
	if err != nil {
		return err
	}
	target := submission.Targets[c.Host]
	facts, err := gather(ctx, c.Writer(target), target.Address, "brief")
	if err != nil {
		return err
	}
	return c.PutFacts(ctx, facts)
}

func gather(ctx context.Context, host *remote.Writer, args ...string) (*node.Facts, error) {
	output, err := host.Run(ctx, remote.Command{Script: shell.Node + factsScript, Args: args})
	if err != nil {
		return nil, err
	}
	return parseFacts(string(output))
}

// parseFacts reads what scripts/facts.sh prints: on each line a key, and perhaps a value.
func parseFacts(output string) (*node.Facts, error) {
	facts := &node.Facts{Programs: map[string]string{}}
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if err := parseFact(facts, key, value); err != nil {
			return nil, fmt.Errorf("read the fact %q: %w", key, err)
		}
	}
	return facts, nil
}

var (
	architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}
	// Distributions add suffixes, as in 1.7.24~ds1.
	versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?`)
)

func parseFact(f *node.Facts, key, value string) error {
	first, rest, _ := strings.Cut(value, " ")
	switch key {
	case "hostname":
		f.Hostname = value
	case "machine":
		f.MachineID = value
	case "arch":
		if f.Arch = architectures[value]; f.Arch == "" {
			f.Arch = value
		}
	case "systemd":
		f.Systemd = true
	case "address":
		address, err := parseAddress(first, rest)
		f.Addresses = append(f.Addresses, address)
		return err
	case "resolved":
		if ip, err := netip.ParseAddr(value); err == nil {
			f.Resolved = append(f.Resolved, ip)
		}
	case "route":
		// Routes such as "blackhole ..." name no range first, and carry no traffic.
		if to, err := parsePrefix(value); err == nil {
			f.Routes = append(f.Routes, to)
		}
	case "default":
		f.DefaultDevices = append(f.DefaultDevices, value)
	case "owner":
		cluster, _, _ := strings.Cut(rest, " ")
		f.Owner = &node.Owner{Store: first, Cluster: cluster}
	case "remains":
		f.Remains = append(f.Remains, value)
	case "joined":
		f.Joined = true
	case "control-plane":
		f.ControlPlane = true
	case "etcd-data":
		f.EtcdData = true
	case "ca":
		f.CA = first
	case "init-digest":
		f.InitDigest = value
	case "root-kubeconfig":
		f.RootKubeconfig = true
	case "program":
		f.Programs[first] = versionPattern.FindString(rest)
	case "unit":
		f.Units = append(f.Units, value)
	case "tuned":
		f.Tuned = true
	case "own-containerd":
		config, err := base64.StdEncoding.DecodeString(value)
		f.Containerd = node.Containerd{Own: true, Config: string(config)}
		return err
	default:
		return fmt.Errorf("it is not one that Slipway asked for")
	}
	return nil
}

func parseAddress(device, rest string) (address node.Address, err error) {
	mtu, rest, _ := strings.Cut(rest, " ")
	prefix, mac, _ := strings.Cut(rest, " ")
	address.Device, address.MAC = device, mac
	if address.MTU, err = strconv.Atoi(mtu); err != nil {
		return address, err
	}
	address.Prefix, err = parsePrefix(prefix)
	return address, err
}

// parsePrefix also takes a bare address, as ip prints it for a point-to-point link or a route to one host.
func parsePrefix(text string) (netip.Prefix, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(ip, ip.BitLen()), nil
	}
	return netip.ParsePrefix(text)
}
