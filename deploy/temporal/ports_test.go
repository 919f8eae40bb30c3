package main

import (
	"net"
	"slices"
	"testing"
)

func TestChoosePortsAvoidsATakenOne(t *testing.T) {
	l, err := net.Listen("tcp", address(0))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	taken := l.Addr().(*net.TCPAddr).Port

	p, err := choosePorts(taken, taken)
	if err != nil {
		t.Fatal(err)
	}
	all := []int{0, taken, p.frontend, p.ui, p.history, p.matching, p.worker}
	if slices.Sort(all); len(slices.Compact(all)) != len(all) {
		t.Errorf("got %+v, want distinct ports other than %d", p, taken)
	}
}
