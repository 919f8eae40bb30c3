package main

import (
	"fmt"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

type ports struct{ frontend, ui, history, matching, worker int }

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// choosePorts returns distinct free ports, with the preferred ones if it can.
//
// Temporal opens its own listeners, so another program can still take a port
// first. The server then exits, and slipway starts it again.
func choosePorts(frontend, ui int) (ports, error) {
	p := ports{frontend: frontend, ui: ui}
	for _, port := range []*int{&p.frontend, &p.ui, &p.history, &p.matching, &p.worker} {
		l, err := net.Listen("tcp", address(*port))
		if err != nil {
			if l, err = net.Listen("tcp", address(0)); err != nil {
				return ports{}, fmt.Errorf("find a free port: %w", err)
			}
		}
		defer l.Close() // held until all are chosen
		*port = l.Addr().(*net.TCPAddr).Port
	}
	return p, nil
}
