package starter

import (
	"fmt"
	"net/netip"
	"sync"
	"syscall"
	"testing"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/pkg/netindex"
)

func TestAllocCommands(t *testing.T) {
	term := newTerminal(t)
	alloc := func(says string, want int, line ...string) {
		t.Helper()
		term.says(says, want, append([]string{"alloc"}, line...)...)
	}
	alloc("", 0, "pool", "add", "pods", "10.128.0.0/15")
	alloc("not a range", 2, "pool", "add", "more", "10.128.0.0")
	alloc("pods", 2, "pool", "add", "more", "10.129.0.0/16")
	alloc("10.128.0.0/15", 0, "pool", "list")

	alloc("10.128.0.0/16", 0, "reserve", "a", "--pool", "pods", "--size", "16")
	alloc("10.128.0.0/16", 0, "reserve", "a", "--pool", "pods", "--size", "16")
	alloc("must not change", 2, "reserve", "a", "--pool", "pods", "--size", "17")
	alloc("reservation/a", 2, "reserve", "b", "--cidr", "10.128.1.0/24")
	alloc("10.129.0.0/16", 0, "reserve", "b", "--pool", "pods", "--size", "16")
	before, _ := term.run(0, "alloc", "list")
	alloc("exhausted", 2, "reserve", "c", "--pool", "pods", "--size", "24", "--router-id", "any")
	if after, _ := term.run(0, "alloc", "list"); after != before {
		t.Errorf("an exhausted pool has changed the index from\n%sto\n%s", before, after)
	}

	alloc("192.0.2.2", 0, "reserve", "vip", "--subnet", "192.0.2.0/24", "--router-id", "any")
	host := []string{"--on", "192.0.2.21@eth0,198.51.100.21@eth1", "--define-network", "back=eth1", "--reserved", "22,20000-20009"}
	alloc("20010", 0, append([]string{"reserve", "web", "--ports", "80,admin=dynamic:same"}, host...)...)
	alloc("198.51.100.21", 0, append([]string{"reserve", "web2", "--ports", "80"}, host...)...)
	alloc("reservation/web2", 2, append([]string{"reserve", "web3", "--ports", "80", "--network", "back"}, host...)...)
	alloc("reserved", 2, append([]string{"reserve", "web3", "--ports", "81", "--network", "back", "--network-reserved", "back=81"}, host...)...)
	alloc("600", 0, "reserve", "fat", "--mbits", "600", "--device", "n1/eth0", "--capacity", "1000")
	alloc("n1/eth0", 2, "reserve", "fatter", "--mbits", "600", "--device", "n1/eth0", "--capacity", "1000")
	alloc("--size needs --pool", 2, "reserve", "d", "--cidr", "10.0.0.0/8", "--size", "16")
	alloc("takes a number", 2, "reserve", "d", "--router-id", "0")

	alloc("pods", 2, "pool", "remove", "pods")
	alloc("10.128.0.0/16", 0, "release", "a")
	alloc("holds nothing", 0, "release", "a")
	alloc("10.129.0.0/16", 0, "release", "reservation/b")
	alloc("", 0, "pool", "remove", "pods")
}

func TestFiftyWorkflowsAllocateAtOnceWhileTheWorkerIsKilled(t *testing.T) {
	const workflows = 50
	term := newTerminal(t)
	term.run(0, "alloc", "pool", "add", "pods", "10.128.0.0/16")
	var status engine.Status
	term.decode(&status, 0, "engine", "start")

	grants, ended := make([][]netindex.Lease, workflows), make(chan struct{}, workflows)
	var all sync.WaitGroup
	for i := range grants {
		all.Go(func() {
			defer func() { ended <- struct{}{} }()
			term.decode(&grants[i], 0, "alloc", "reserve", fmt.Sprint("r", i), "--pool", "pods", "--size", "24", "--on", "192.0.2.1", "--ports", "dynamic,dynamic")
		})
	}
	<-ended
	if pid := status.PIDs["worker"]; pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Errorf("the worker was not killed: %+v", status)
	}
	if len(ended) == workflows-1 {
		t.Error("all workflows had ended before the worker was killed")
	}
	all.Wait()

	ranges, ports := map[netip.Prefix]bool{}, map[int]bool{}
	for _, leases := range grants {
		for _, lease := range leases {
			ranges[lease.Range] = true
			for _, port := range lease.Ports {
				ports[port.Number] = true
			}
		}
	}
	var stored []netindex.Lease
	term.decode(&stored, 0, "alloc", "list")
	// The lowest free value is always taken, so a leak would leave a hole.
	for i := range workflows {
		if !ranges[netip.MustParsePrefix(fmt.Sprintf("10.128.%d.0/24", i))] || !ports[20000+2*i] || !ports[20001+2*i] || len(stored) != 2*workflows {
			t.Fatalf("%d leases are stored, and the grants were %v and %v", len(stored), ranges, ports)
		}
	}
}
