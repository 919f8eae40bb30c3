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
	"github.com/slipway-k8s/slipway/pkg/remote"
)

//go:embed scripts/facts.sh
var factsScript string

func observe(ctx context.Context, c *activities.Call) error {
	submission, err := c.Load(ctx, c.Submission)
	if err != nil {
		return err
	}
	target := submission.Targets[c.Host]
	host := c.Writer(target)

	// Facts hold only once earlier operations are shut out, and their last command has ended.
	if err = host.Assert(ctx); err == nil {
		err = c.AwaitJob(ctx, host)
	}
	if err != nil && !notOurs(err) {
		return err
	}

	output, err := host.Run(ctx, remote.Command{Script: shell.Node + factsScript, Args: []string{target.Address}})
	if err != nil {
		return fmt.Errorf("gather facts: %w", err)
	}
	facts, err := parseFacts(string(output))
	if err != nil {
		return err
	}
	if facts.Stamps, err = host.Stamps(ctx, render.Paths(&submission.Cluster)...); err != nil {
		return err
	}
	return c.Store.PutFacts(ctx, c.Epoch, c.Host, facts)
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
	case "default":
		f.DefaultDevices = append(f.DefaultDevices, value)
	case "owner":
		f.Owner = &node.Owner{Store: first, Cluster: rest}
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
	mtu, prefix, _ := strings.Cut(rest, " ")
	address.Device = device
	if address.MTU, err = strconv.Atoi(mtu); err != nil {
		return address, err
	}
	// An address on a point-to-point link has no mask.
	if ip, err := netip.ParseAddr(prefix); err == nil {
		address.Prefix = netip.PrefixFrom(ip, ip.BitLen())
		return address, nil
	}
	address.Prefix, err = netip.ParsePrefix(prefix)
	return address, err
}
