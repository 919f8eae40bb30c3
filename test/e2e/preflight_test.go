//go:build lab

package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

func TestHostCheckReportsAllFaultsAtOnce(t *testing.T) {
	o := newOperator(t)
	good := newFile(t, "fit", plane("n1"), worker("n2"), worker("n3"), worker("n4"))
	contains(t, o.run(t, 0, "check", "hosts", "-f", good.save(t)).stdout, "Debian", "The hosts have passed")

	mac := on(t, "n1", "cat /sys/class/net/eth0/address")
	change(t, "n2", "echo "+on(t, "n1", "cat /etc/machine-id")+" >/run/twin && mount --bind /run/twin /etc/machine-id", "umount /etc/machine-id")
	change(t, "n2", "ip link add twin up address "+mac+" type bridge && ip address add 198.18.9.2/24 dev twin", "ip link delete twin")
	change(t, "n3", `printf '#!/bin/sh\nexec /usr/bin/date -d "90 seconds" "$@"\n' | install /dev/stdin /usr/local/bin/date`, "rm /usr/local/bin/date")
	change(t, "n3", "ip route add 10.244.7.0/24 via 198.18.0.1", "ip route delete 10.244.7.0/24")
	change(t, "n4", "mkdir -p /var/lib/rancher/k3s", "rm -r /var/lib/rancher")
	occupy(t, "n1", "nginx", 6443)
	firewall(t, "n4", "output", "tcp dport 5000 reject with tcp reset")
	bad := newFile(t, "fit", plane("n1"), worker("n2", "internalAddress: 198.18.9.2"), worker("n3"), worker("n4"), worker("n5", "ssh: {user: ops}")).
		with(t, "runcVersion: ", "runcVersion: 1.0.0 # ") + "checks: {minimum: {controlPlane: {cpu: 9999, memory: 900Ti, disk: 900Ti}}, waive: [disk]}\n"

	report := decode[struct {
		Faults []struct {
			Check, Host, Text, Remedy string
			Waived                    bool
		}
	}](t, o.run(t, 1, "check", "hosts", "-o", "json", "-f", bad.save(t)))
	var got []string
	for _, f := range report.Faults {
		if got = append(got, f.Check+" "+f.Host); f.Waived != (f.Check == "disk") {
			t.Errorf("got %+v", f)
		}
	}
	want := []string{
		"clock n3", "cpu n1", "disk n1", "mac ", "machine-id ", "memory n1", "ports-in-use n1", "ranges ", "remains n4",
		"sources ", "sources n4", "subnet ", "sudo n5",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\n%+v", got, want, report.Faults)
	}
}

// The checks hold up an apply, which then builds a dual-stack cluster on ranges from the allocator.
func TestChecksAndAllocatorInApply(t *testing.T) {
	o := newOperator(t)
	o.run(t, 0, "alloc", "pool", "add", "four", "10.128.0.0/12")
	o.run(t, 0, "alloc", "pool", "add", "six", "fd00:10::/32")
	o.run(t, 0, "alloc", "reserve", "office", "--cidr", "10.128.3.0/24")
	leases := func() string { return o.run(t, 0, "alloc", "list").stdout }
	reserved := leases()
	file := newFile(t, "dual", plane("n1"), worker("n2"), worker("n3")).with(t, "  kubelet:\n", "  kubelet:\n    maxPods: 30\n") +
		"network: {podCIDR: [{pool: four, size: 16}, {pool: six, size: 56}], serviceCIDR: [{maxServices: 500}, {pool: six, size: 112}]}\n"
	before := footprint(t, "n1") + footprint(t, "n2")

	contains(t, o.apply(t, 2, file.with(t, "size: 16", "size: 12")).stderr, "four")
	contains(t, o.apply(t, 2, file.with(t, "size: 16", "size: 25").with(t, "500", "10")).stderr, "too small")
	unchanged(t, "the index", reserved, leases())

	t.Cleanup(func() { unchanged(t, "the index after the reset", reserved, leases()) })
	o.owns(t, "dual")
	firewall(t, "n2", "input", "tcp dport 10250 reject with tcp reset")
	occupy(t, "n3", "nginx", 10256)
	contains(t, o.apply(t, 3, file).stderr, "nothing reaches n2 on 10250/tcp", "n3 has 10256/tcp in use by nginx")
	unchanged(t, "a host", before, footprint(t, "n1")+footprint(t, "n2"))

	o.run(t, 2, "alloc", "release", "cluster/dual")

	// The port check held up all, and the host check only its host.
	on(t, "n2", "nft delete table inet test")
	o.run(t, 0, "retry", "dual", "--step", "cluster/check-ports")
	o.run(t, 3, "follow", "dual")
	if r := o.status(t, "dual"); r.state("cluster/verify") != progress.Succeeded || r.state("host/n3/preflight") != progress.Parked {
		t.Fatalf("the operation is %+v", r.Operation)
	}
	on(t, "n3", "test ! -e /var/lib/slipway-node && systemctl stop nginx")
	o.run(t, 0, "retry", "dual")
	contains(t, o.run(t, 0, "follow", "dual").stdout, "Only the paths of 1 of the 3 hosts", "10.129.0.128/26")
	contains(t, leases(), "10.129.0.0/16", "10.129.254.0/23", "cluster/dual/host/n3")

	api := o.api(t, "dual")
	api.readyNodes(t, "n1", "n2", "n3")
	api.serve(t, "n2")
	service, err := api.CoreV1().Services("default").Get(t.Context(), "web", metav1.GetOptions{})
	if err != nil || len(service.Spec.ClusterIPs) != 2 {
		t.Fatalf("got %v, %v", service, err)
	}
	for _, url := range []string{webURL, "http://[" + service.Spec.ClusterIPs[1] + "]/"} {
		contains(t, api.fetch(t, "n3", url), "hello from n2")
	}

	running := footprint(t, "n1")
	o.checkPorts(t, 0, file).expect(t)
	o.run(t, 0, "check", "hosts", "-f", file.save(t))
	contains(t, o.apply(t, 0, file).stdout, "Nothing was changed")
	unchanged(t, "the live control plane", running, footprint(t, "n1"))

	service.Spec.Type, service.Spec.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30000
	if _, err := api.CoreV1().Services("default").Update(t.Context(), service, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	contains(t, o.run(t, 0, "alloc", "reserve", "ingress", "--cluster", "dual", "--node-port", "any").stdout, "30001")
	o.run(t, 0, "alloc", "release", "ingress")
	contains(t, o.run(t, 2, "alloc", "reserve", "proxy", "--on", address("n1"), "--ports", "6443").stderr, "cluster/dual/host/n1")
	o.run(t, 2, "alloc", "release", "cluster/dual/host/n1")

	// A host that never passes its check keeps nothing.
	held := leases()
	occupy(t, "n4", "nginx", 10256)
	o.apply(t, 3, file.with(t, worker("n3"), worker("n3")+worker("n4")))
	contains(t, leases(), "cluster/dual/host/n4")
	o.run(t, 0, "skip", "dual")
	o.run(t, 0, "follow", "dual")
	unchanged(t, "the index", held, leases())
}
