package check

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/store"
)

var (
	//go:embed scripts/holder.sh
	holderScript string
	//go:embed scripts/listen.sh
	listenScript string
	//go:embed scripts/probe.sh
	probeScript string
)

// work is a host's part in one stage of the round with a nonce.
type work func(ctx context.Context, c *activities.Call, nonce string) (portcheck.Evidence, error)

func registerStage(r activities.Registry, stage plan.Action, do work) {
	activities.Question(r, stage, func(ctx context.Context, c *activities.Call, nonce string) (none struct{}, err error) {
		evidence, err := do(ctx, c, nonce)
		if err != nil {
			return none, err
		}
		return none, c.Store.PutFinding(ctx, c.Scope(), findingName(nonce, string(stage), c.Host), evidence)
	})
}

func taskOf(ctx context.Context, c *activities.Call, nonce string) (task portcheck.Task, err error) {
	err = c.Store.Finding(ctx, c.Scope(), findingName(nonce, "task", c.Host), &task)
	return task, err
}

func listen(ctx context.Context, c *activities.Call, nonce string) (e portcheck.Evidence, err error) {
	task, err := taskOf(ctx, c, nonce)
	if err != nil {
		return e, err
	}
	var input strings.Builder
	for _, l := range task.Listeners {
		fmt.Fprintln(&input, l.Number, l.Protocol, l.Spare, strings.Join(l.Tokens, " "))
	}
	lines, err := run(ctx, c, remote.Command{
		Script: holderScript + listenScript, Stdin: strings.NewReader(input.String()),
		Args: []string{"start", nonce, portcheck.Greeting(nonce, c.Host), strconv.Itoa(int(task.Life.Seconds()))},
	})
	if err != nil {
		return e, fmt.Errorf("start the listeners: %w", err)
	}
	for _, line := range lines {
		var l portcheck.Listening
		if _, err := fmt.Sscan(line, &l.Number, &l.Protocol, &l.Ours); err != nil {
			return e, fmt.Errorf("read %q: %w", line, err)
		}
		l.Holder = strings.SplitN(line, " ", 4)[3]
		e.Listening = append(e.Listening, l)
	}
	return e, nil
}

func collect(ctx context.Context, c *activities.Call, nonce string) (e portcheck.Evidence, err error) {
	lines, err := run(ctx, c, remote.Command{Script: listenScript, Args: []string{"stop", nonce}})
	if err != nil {
		return e, fmt.Errorf("stop the listeners: %w", err)
	}
	if e.Lasted = len(lines) > 0 && lines[0] == "lasted"; e.Lasted {
		lines = lines[1:]
	}
	e.Received = lines
	return e, nil
}

func probe(ctx context.Context, c *activities.Call, nonce string) (e portcheck.Evidence, err error) {
	task, err := taskOf(ctx, c, nonce)
	if err != nil {
		return e, err
	}
	greetings, err := greetings(ctx, c, nonce, task.Probes)
	if err != nil {
		return e, err
	}
	if task.Name == portcheck.Operator {
		e.Sent = probeFromHere(ctx, task.Probes, greetings)
		return e, ctx.Err()
	}

	var input strings.Builder
	for i, p := range task.Probes {
		fmt.Fprint(&input, p.Index, " ", p.Address, " ", p.Number, " ", p.Protocol)
		if p.Protocol == "tcp" {
			fmt.Fprint(&input, " ", greetings[i])
		}
		for _, datagram := range p.Datagrams {
			fmt.Fprintf(&input, " %s:%d", datagram.Token, datagram.Payload)
		}
		input.WriteByte('\n')
	}
	lines, err := run(ctx, c, remote.Command{Script: probeScript, Stdin: strings.NewReader(input.String())})
	if err != nil {
		return e, fmt.Errorf("probe: %w", err)
	}
	for _, line := range lines {
		var sent portcheck.Sent
		if _, err := fmt.Sscan(line, &sent.Index, &sent.RouteMTU); err != nil {
			return e, fmt.Errorf("read %q: %w", line, err)
		}
		sent.Result, sent.Detail = classify(strings.SplitN(line, " ", 3)[2])
		e.Sent = append(e.Sent, sent)
	}
	return e, nil
}

// noGreeting stands for the answer of a port that is not the round's own. A connection is all that it need give.
const noGreeting = "-"

// greetings returns what each probe must be answered with.
func greetings(ctx context.Context, c *activities.Call, nonce string, probes []portcheck.Probe) ([]string, error) {
	list := make([]string, len(probes))
	for i, p := range probes {
		list[i] = noGreeting
		if p.Protocol != "tcp" || p.To == "" || p.Anyone {
			continue
		}
		var target portcheck.Evidence
		if err := c.Store.Finding(ctx, c.Scope(), findingName(nonce, string(Listen), p.To), &target); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		for _, l := range target.Listening {
			if l.Port == p.Port && l.Ours {
				list[i] = portcheck.Greeting(nonce, p.To)
			}
		}
	}
	return list, nil
}

// classify reads the end of an error message, as libc or Go words it.
func classify(answer string) (portcheck.Result, string) {
	says := func(text string) bool { return strings.Contains(strings.ToLower(answer), text) }
	switch {
	case answer == "ok", says("message too long"): // The latter is ICMP's word on the MTU, which the route then shows.
		return portcheck.Open, ""
	case answer == "impostor":
		return portcheck.Refused, "something else answers at that address, such as a proxy or another machine"
	case says("refused"), says("reset by peer"):
		return portcheck.Refused, ""
	case says("not permitted"), says("permission denied"):
		return portcheck.Refused, "forbidden by a firewall"
	case says("timed out"), says("timeout"):
		return portcheck.TimedOut, ""
	case says("no route"):
		return portcheck.NoRoute, "no route, or rejected by a firewall such as firewalld"
	case says("unreachable"), says("host is down"):
		return portcheck.NoRoute, ""
	case says("not known"), says("no such host"), says("name resolution"):
		return portcheck.NoRoute, "its name does not resolve"
	default:
		return portcheck.Untested, "A probe failed with: " + answer
	}
}
