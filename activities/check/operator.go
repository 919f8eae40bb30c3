package check

import (
	"bufio"
	"context"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/slipway-k8s/slipway/internal/portcheck"
)

// probeFromHere does on the worker's machine what scripts/probe.sh does on a host.
func probeFromHere(ctx context.Context, probes []portcheck.Probe, greetings []string) []portcheck.Sent {
	sent := make([]portcheck.Sent, len(probes))
	var all sync.WaitGroup
	for i, p := range probes {
		all.Go(func() {
			sent[i].Index = p.Index
			for range 3 {
				answer := dial(ctx, net.JoinHostPort(p.Address, strconv.Itoa(p.Number)), greetings[i])
				if sent[i].Result, sent[i].Detail = classify(answer); sent[i].Result != portcheck.TimedOut && answer != "impostor" {
					return
				}
			}
		})
	}
	all.Wait()
	return sent
}

func dial(ctx context.Context, address, greeting string) string {
	deadline := time.Now().Add(2 * time.Second)
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	if greeting == noGreeting {
		return "ok"
	}
	_ = conn.SetDeadline(deadline)
	if line, _ := bufio.NewReader(io.LimitReader(conn, 300)).ReadString('\n'); line != greeting+"\n" {
		return "impostor"
	}
	return "ok"
}
