package preflight

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

func fitHosts(c *spec.Cluster) (hosts []Host) {
	for i, host := range c.Hosts {
		ip := netip.MustParseAddr(host.Address)
		hosts = append(hosts, Host{
			Host: host, Member: node.Member{IPs: []netip.Addr{ip}},
			Facts: &node.Facts{MachineID: fmt.Sprint(i), Addresses: []node.Address{
				{Prefix: netip.PrefixFrom(ip, 24), MAC: fmt.Sprint("02:00:00:00:00:0", i)},
				{Prefix: netip.MustParsePrefix("172.17.0.1/16"), MAC: "02:42:00:00:00:00"},
			}, Routes: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}},
			Measurements: Measurements{
				Family: []string{"rocky", "rhel"}, Kernel: "5.14.0-427.el9.x86_64", Cgroup: 2, Controllers: []string{"cpuset", "cpu", "io", "memory", "pids"},
				Resources: spec.Resources{CPU: 2, Memory: 2 << 30, Disk: 10 << 30}, Holders: map[string]string{},
			},
		})
	}
	return hosts
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		file   string
		change func(h []Host)
		want   string
	}{
		{"", func([]Host) {}, ""},
		{"", func(h []Host) { h[0].Family, h[1].ReadOnly = []string{"arch"}, []string{"/usr/local"} }, "os a, os b"},
		{"", func(h []Host) { h[1].Kernel = "4.18.0-553.el8" }, "kernel b"},
		{"", func(h []Host) { h[1].Cgroup, h[2].Controllers = 1, []string{"cpu", "cpuset", "pids"} }, "cgroup b, cgroup c"},
		{"", func(h []Host) { h[1].Cgroup, h[1].Kubelet = 1, spec.Settings(`{"failCgroupV1":false}`) }, ""},
		{"", func(h []Host) { h[0].CPU, h[1].CPU, h[2].Memory, h[2].Disk = 1, 1, 1<<28, 1<<30 }, "cpu a, memory c, disk c"},
		{"checks: {waive: [CPU], minimum: {worker: {cpu: 4}}}", func([]Host) {}, "cpu b waived, cpu c waived"},
		{"checks: {minimum: {total: {cpu: 6, memory: 6.5Gi}}}", func([]Host) {}, "memory "},
		{"", func(h []Host) { h[2].Skew = -time.Minute }, "clock c"},
		{"", func(h []Host) { h[2].Skew, h[2].Doubt = 8*time.Second, 4*time.Second }, ""},
		{"", func(h []Host) { h[0].Skew, h[1].Skew, h[2].Skew = time.Hour, time.Hour, time.Hour }, "clock "},
		{"", func(h []Host) { h[1].Facts.MachineID, h[2].Facts.Addresses[0].MAC = "0", "02:00:00:00:00:00" }, "machine-id , mac "},
		{"", func(h []Host) { h[0].Holders["10257/tcp"], h[1].Holders["10250/tcp"] = "nginx", "kubelet" }, "ports-in-use a, ports-in-use b"},
		{"", func(h []Host) { h[1].Holders["10250/tcp"], h[1].Facts.Owner = "kubelet", &node.Owner{} }, ""},
		{"network: {podCIDR: 172.16.0.0/14}", func(h []Host) { h[1].Facts.Joined, h[2].Facts.Joined = true, true }, "ranges "},
		{"", func(h []Host) { h[0].Facts.Routes[0] = netip.MustParsePrefix("10.100.0.0/16") }, "ranges "},
		{"", func(h []Host) { h[0].Registries = []string{"registry.example.com:443"} }, "sources a"},
	} {
		cluster, err := spec.Parse("cluster.yaml", []byte(`name: prod
kubernetes: {version: 1.35.0}
hosts: [{address: 192.0.2.1, name: a, role: control-plane}, {address: 192.0.2.2, name: b}, {address: 192.0.2.3, name: c}]
`+c.file))
		if err != nil {
			t.Fatal(err)
		}
		hosts := fitHosts(cluster)
		c.change(hosts)
		report := Judge(cluster, hosts, nil)
		var got []string
		for _, f := range report.Faults {
			if got = append(got, fmt.Sprint(f.Check, " ", f.Host)); f.Waived {
				got[len(got)-1] += " waived"
			}
			if f.Remedy == "" {
				t.Errorf("%v has no remedy", f)
			}
		}
		if strings.Join(got, ", ") != c.want || report.Passed != (c.want == "" || strings.HasSuffix(c.want, "waived")) {
			t.Errorf("got %v, want %q", report.Faults, c.want)
		}
	}
}
