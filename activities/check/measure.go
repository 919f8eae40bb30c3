package check

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/preflight"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

//go:embed scripts/measure.sh
var measureScript string

func measure(ctx context.Context, c *activities.Call) error {
	submission, err := c.Spec(ctx)
	if err != nil {
		return err
	}
	cluster := &submission.Cluster
	role := cluster.Hosts[slices.IndexFunc(cluster.Hosts, func(h spec.Host) bool { return h.ID() == c.Host })].Role
	ports := strings.Trim(fmt.Sprint(preflight.Ports(cluster, role)), "[]")
	lines, err := run(ctx, c, remote.Command{Script: holderScript + measureScript, Args: append([]string{ports}, registries(cluster, role)...)})
	if err != nil {
		return err
	}
	m := preflight.Measurements{Holders: map[string]string{}}
	for _, line := range lines {
		if err := parseMeasurement(&m, line); err != nil {
			return fmt.Errorf("read %q: %w", line, err)
		}
	}
	if m.Skew, m.Doubt, err = skew(ctx, c); err != nil {
		return err
	}
	return c.Store.PutFinding(ctx, c.Scope(), "measurements/"+c.Host, m)
}

func parseMeasurement(m *preflight.Measurements, line string) (err error) {
	key, value, _ := strings.Cut(line, " ")
	first, rest, _ := strings.Cut(value, " ")
	switch key {
	case "os":
		m.OS = value
	case "family":
		m.Family = strings.Fields(value)
	case "read-only":
		m.ReadOnly = append(m.ReadOnly, value)
	case "kernel":
		m.Kernel = value
	case "cgroup":
		m.Cgroup, err = strconv.Atoi(first)
		m.Controllers = strings.Fields(rest)
	case "cpu":
		_, err = fmt.Sscan(value, &m.CPU)
	case "memory":
		_, err = fmt.Sscan(value, &m.Memory)
	case "disk":
		_, err = fmt.Sscan(value, &m.Disk)
	case "holder":
		m.Holders[first] = rest
	case "unreachable":
		for endpoint := range strings.FieldsSeq(value) {
			host, port, _ := strings.Cut(endpoint, "/")
			m.Registries = append(m.Registries, net.JoinHostPort(host, port))
		}
	default:
		return errors.New("it is not a measurement that Slipway asked for")
	}
	return err
}

// skew reads the host's clock in a command of its own, since the time that it takes is all doubt.
func skew(ctx context.Context, c *activities.Call) (skew, doubt time.Duration, err error) {
	sent := time.Now()
	lines, err := run(ctx, c, remote.Command{Script: "date +%s.%N"})
	if err != nil {
		return 0, 0, err
	}
	doubt = time.Since(sent) / 2
	seconds, err := strconv.ParseFloat(strings.Join(lines, ""), 64)
	return time.UnixMilli(int64(seconds * 1000)).Sub(sent.Add(doubt)), doubt, err
}

// registries returns, for each registry that a role's images come from, its mirrors and itself as scripts/measure.sh takes them.
func registries(c *spec.Cluster, role spec.Role) (list []string) {
	images := []string{c.Images.Registry, c.Images.CoreDNS, c.Images.Pause}
	if role == spec.ControlPlane {
		images = append(images, c.Images.Etcd)
	}
	if c.API.LoadBalancer == "" {
		images = append(images, c.Images.HAProxy)
	}
	for _, image := range slices.DeleteFunc(images, func(image string) bool { return image == "" }) {
		name, _, _ := strings.Cut(image, "/")
		var urls, endpoints []string
		for _, registry := range c.Registries {
			if registry.Name == name {
				urls = slices.Clone(registry.Mirrors)
			}
		}
		if name == "docker.io" {
			name = "registry-1.docker.io" // as containerd has it
		}
		for _, text := range append(urls, "https://"+name) {
			if u, err := url.Parse(text); err == nil {
				endpoints = append(endpoints, u.Hostname()+"/"+cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
			}
		}
		if registry := strings.Join(endpoints, " "); !slices.Contains(list, registry) {
			list = append(list, registry)
		}
	}
	return list
}
