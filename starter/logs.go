package starter

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/starter/internal/view"
)

type logOptions struct {
	host   string
	follow bool
}

func (a *app) logsCommand() *cobra.Command {
	var o logOptions
	cmd := a.onCluster("logs", "Print what a cluster's steps and their commands have said", func(ctx context.Context, name string) error {
		err := a.logs(ctx, name, o)
		if ctx.Err() != nil {
			return exit(exitInterrupted, "")
		}
		return err
	})
	cmd.Flags().StringVar(&o.host, "host", "", "only the lines of this `host`")
	cmd.Flags().BoolVar(&o.follow, "follow", false, "keep printing until the operation ends")
	return a.reporting(cmd)
}

func (a *app) logs(ctx context.Context, cluster string, o logOptions) error {
	if _, err := a.lastOperation(ctx, cluster); err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	var after int64
	for {
		// Asked before the lines are read, so that none is lost at the end.
		more := false
		if o.follow {
			s, err := a.latest(ctx, cluster)
			if err != nil {
				return err
			}
			more = !s.State.Ended()
		}
		if err := a.printLog(ctx, out, cluster, o.host, &after); err != nil {
			return err
		}
		if err := out.Flush(); err != nil || !more {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func (a *app) printLog(ctx context.Context, out io.Writer, cluster, host string, after *int64) error {
	members, err := a.store.Members(ctx, cluster)
	if err != nil {
		return err
	}
	// A host that has no name in the file is known by its address until the plan names it.
	aliases := map[string]bool{strings.ToLower(host): true}
	for _, m := range members {
		if strings.EqualFold(host, m.Name) || strings.EqualFold(host, m.Address) {
			aliases[m.Name], aliases[m.Host] = true, true
		}
	}
	for {
		lines, err := a.store.Log(ctx, cluster, *after, 1000)
		if err != nil || len(lines) == 0 {
			return err
		}
		for _, line := range lines {
			if *after = line.Seq; host == "" || aliases[line.Host] {
				a.printLine(out, line)
			}
		}
	}
}

// printLine leaves errors to the buffer, which keeps the first.
func (a *app) printLine(out io.Writer, line store.LogLine) {
	if a.format == "json" {
		_ = json.NewEncoder(out).Encode(line)
		return
	}
	fmt.Fprintln(out, localTime(line.Time), view.Text(line.Step+" "+line.Text))
}
