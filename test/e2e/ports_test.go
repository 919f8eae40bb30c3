//go:build lab

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var portHosts = []string{"n1", "n2", "n3", "n4"}

// portFile has two control planes and two worker nodes, and a plugin with a UDP port.
func portFile(t *testing.T, network string) clusterFile {
	return newFile(t, "ports", plane("n1"), plane("n2"), worker("n3"), worker("n4")) + clusterFile("network: {plugin: flannel"+network+"}\n")
}

type portReport struct {
	Failures []struct {
		From, To, Protocol, Result string
		Port                       int
	}
	MTU []struct {
		From, To       string
		Needs, Carries int
	}
	Causes []struct{ Text, Remedy string }
	Paths  []struct{ From, To, Address string }
}

// expect checks that exactly these paths have failed, each written as "FROM>TO PORT/PROTOCOL RESULT".
func (r portReport) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Failures {
		got = append(got, fmt.Sprintf("%s>%s %d/%s %s", f.From, f.To, f.Port, f.Protocol, f.Result))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("these paths failed:\n%s\nwant:\n%s\ncauses: %v", strings.Join(got, "\n"), strings.Join(want, "\n"), r.Causes)
	}
}

func (o *operator) checkPorts(t *testing.T, want int, file clusterFile, flags ...string) portReport {
	t.Helper()
	return decode[portReport](t, o.run(t, want, append([]string{"check", "ports", "-o", "json", "-f", file.save(t)}, flags...)...))
}

// change runs a script on a host now, and another when the test ends.
func change(t *testing.T, host, do, undo string) {
	t.Helper()
	on(t, host, do)
	t.Cleanup(func() { on(t, host, undo) })
}

func firewall(t *testing.T, host, hook, rule string) {
	t.Helper()
	change(t, host, fmt.Sprintf("nft 'table inet test { chain rules { type filter hook %s priority 0; %s; }; }'", hook, rule), "nft destroy table inet test")
}

// occupy lets a program of some name hold a TCP port.
func occupy(t *testing.T, host, name string, port int) {
	t.Helper()
	change(t, host, fmt.Sprintf(`cp /usr/bin/systemd-socket-activate /var/tmp/%[1]s
		systemd-run -q --unit %[1]s /var/tmp/%[1]s -l %[2]d --accept true
		until ss -Hlnt | grep :%[2]d; do sleep 0.05; done`, name, port), "systemctl stop "+name+" || true")
}

func leftovers(hosts ...string) error {
	for _, host := range hosts {
		left, err := tryOn(host, `{ systemctl list-units --all --plain; ls /run; nft list tables; ps -eo args; } | grep -E 'slipway.portchec[k]|socket-activate -[l]' || true`)
		if err != nil || left != "" {
			return fmt.Errorf("%s has %q (%w)", host, left, err)
		}
	}
	return nil
}

func TestPortCheck(t *testing.T) {
	o := newOperator(t)
	file := portFile(t, "")
	for _, c := range []struct {
		name string
		run  func(t *testing.T)
	}{
		{"all open", func(t *testing.T) {
			before := footprint(t, "n1")
			contains(t, o.run(t, 0, "check", "ports", "-f", file.save(t)).stdout, "n1          -     open  open  open", "30 of 30 paths are open")
			unchanged(t, "n1", before, footprint(t, "n1"))
		}},
		{"one TCP port", func(t *testing.T) {
			firewall(t, "n4", "input", "tcp dport 10250 drop")
			r := o.checkPorts(t, 1, file)
			r.expect(t, "n1>n4 10250/tcp timeout", "n2>n4 10250/tcp timeout")
			contains(t, fmt.Sprint(r.Causes), "nothing reaches n4 on 10250/tcp", "ip saddr { 198.18.0.11, 198.18.0.12 } tcp dport 10250 accept")
			o.checkPorts(t, 0, file, "--host", "n3")
		}},
		{"one UDP path", func(t *testing.T) {
			firewall(t, "n4", "input", "ip saddr 198.18.0.13 udp dport 8472 drop")
			o.checkPorts(t, 1, file).expect(t, "n3>n4 8472/udp timeout")
			o.checkPorts(t, 0, file, "--waive", "paths").expect(t, "n3>n4 8472/udp timeout")
		}},
		{"one direction", func(t *testing.T) {
			firewall(t, "n1", "input", "ip saddr 198.18.0.12 ct state new drop")
			r := o.checkPorts(t, 1, file)
			r.expect(t, "n2>n1 2379/tcp timeout", "n2>n1 2380/tcp timeout", "n2>n1 6443/tcp timeout", "n2>n1 10250/tcp timeout", "n2>n1 8472/udp timeout")
			contains(t, fmt.Sprint(r.Causes), "n2 cannot reach n1 on any port")
		}},
		{"two of three probes lost", func(t *testing.T) {
			firewall(t, "n4", "input", "ip saddr 198.18.0.13 udp dport 8472 meta length 44 numgen inc mod 3 != 2 drop; "+
				"ip saddr 198.18.0.11 tcp dport 10250 tcp flags syn numgen inc mod 100 < 4 drop")
			o.checkPorts(t, 0, file)
		}},
		{"each kind of result", func(t *testing.T) {
			firewall(t, "n1", "input", "tcp dport 2380 reject with tcp reset; ip saddr 198.18.0.1 tcp dport 6443 reject")
			change(t, "n3", "ip route add unreachable 198.18.0.14", "ip route delete unreachable 198.18.0.14")
			change(t, "n4", "nft 'table ip test { chain rules { type nat hook output priority 0; ip daddr 198.18.0.11 tcp dport 6443 dnat to 198.18.0.12; }; }'",
				"nft delete table ip test")
			occupy(t, "n3", "nginx", 10250)
			r := o.checkPorts(t, 1, file+"checks: {ports: [{port: 9100, from: n1, to: worker}]}\n")
			r.expect(t, "n2>n1 2380/tcp refused", "(operator)>n1 6443/tcp refused", "n3>n4 8472/udp no-route", "n4>n1 6443/tcp refused",
				"n1>n3 10250/tcp held", "n2>n3 10250/tcp held")
			contains(t, fmt.Sprint(r.Causes), "10250/tcp is held by nginx", "something else answers", "this machine cannot reach the API on n1")
		}},
		{"a host that does not answer, a bastion and an external etcd", func(t *testing.T) {
			occupy(t, "n5", "etcd", 2379)
			r := o.checkPorts(t, 1, newFile(t, "ports", plane("n1", "ssh: {bastion: {address: 198.18.0.14}}"), worker("n2", "ssh: {port: 2222}"))+
				`etcd: {external: {endpoints: ["https://198.18.0.15:2379", "https://198.18.0.14"]}}`)
			r.expect(t, "n1>n2 10250/tcp untested", "n2>n1 6443/tcp untested", "n1>etcd:198.18.0.14 2379/tcp refused")
			if len(r.Paths) != 4 {
				t.Errorf("the paths are %v", r.Paths)
			}
		}},
		{"VXLAN holds its port", func(t *testing.T) {
			for _, host := range portHosts {
				change(t, host, "ip link add vx up type vxlan id 1 dstport 8472 dev eth0", "ip link delete vx")
			}
			firewall(t, "n4", "input", "ip saddr 198.18.0.13 udp dport 8472 drop")
			o.checkPorts(t, 1, file).expect(t, "n3>n4 8472/udp timeout")
		}},
		{"IPv6", func(t *testing.T) {
			firewall(t, "n4", "input", "ip6 saddr fd00:198:18::11 meta l4proto { tcp, udp } ct state new drop; meta nfproto ipv4 th dport { 10250, 8472 } drop")
			r := o.checkPorts(t, 1, portFile(t, `, podCIDR: "fd00:10::/56", serviceCIDR: "fd00:20::/112"`))
			r.expect(t, "n1>n4 10250/tcp timeout", "n1>n4 8472/udp timeout")
		}},
		{"internal addresses", func(t *testing.T) {
			for _, host := range []string{"n1", "n2"} {
				change(t, host, "ip address add 198.18.9."+host[1:]+"/24 dev eth0", "ip address delete 198.18.9."+host[1:]+"/24 dev eth0")
			}
			firewall(t, "n2", "input", "ip daddr 198.18.9.2 tcp dport 10250 reject with tcp reset")
			r := o.checkPorts(t, 1, newFile(t, "ports", plane("n1", "internalAddress: 198.18.9.1"), worker("n2", "internalAddress: 198.18.9.2")))
			r.expect(t, "n1>n2 10250/tcp refused")
		}},
		{"a small MTU", func(t *testing.T) {
			firewall(t, "n4", "input", "ip saddr 198.18.0.13 meta length > 1400 drop")
			for _, file := range []clusterFile{file, file.with(t, "flannel", "bridge")} {
				r := o.checkPorts(t, 1, file)
				if r.expect(t); fmt.Sprint(r.MTU) != "[{n3 n4 1500 1400}]" {
					t.Errorf("the narrow paths are %v", r.MTU)
				}
			}
		}},
		{"Ctrl-C", func(t *testing.T) {
			cli := o.probing(t, file)
			if err := cli.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			if _ = cli.Wait(); cli.ProcessState.ExitCode() != 130 {
				t.Errorf("it ended with %v", cli.ProcessState)
			}
		}},
		{"the worker is killed, and another takes over", func(t *testing.T) {
			cli := o.probing(t, file)
			o.kill(t, "worker")
			_ = cli.Wait()
			decode[portReport](t, result{stdout: fmt.Sprint(cli.Stdout)}).expect(t, "n1>n4 10250/tcp timeout", "n2>n4 10250/tcp timeout")
		}},
		{"the worker is killed, and none returns", func(t *testing.T) {
			cli := o.probing(t, file)
			if err := cli.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			o.kill(t, "worker")
			if _ = cli.Wait(); leftovers("n4") == nil {
				t.Fatal("the listeners were gone before the worker")
			}
			eventually(t, "the listeners have expired", func() error { return leftovers(portHosts...) })
			o.checkPorts(t, 1, file).expect(t, "n1>n4 10250/tcp timeout", "n2>n4 10250/tcp timeout")
		}},
	} {
		t.Run(c.name, c.run)
		if err := leftovers(portHosts...); err != nil {
			t.Fatalf("after %s: %v", c.name, err)
		}
	}
}

// probing starts a check, and returns while its probes wait on a blocked port.
func (o *operator) probing(t *testing.T, file clusterFile) *exec.Cmd {
	firewall(t, "n4", "input", "tcp dport 10250 counter drop")
	cli := o.command(t.Context(), "check", "ports", "-o", "json", "-f", file.save(t))
	cli.Stdout = new(strings.Builder)
	if err := cli.Start(); err != nil {
		t.Fatal(err)
	}
	on(t, "n4", "while nft list table inet test | grep 'packets 0' >/dev/null; do sleep 0.05; done")
	return cli
}
