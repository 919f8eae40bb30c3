package activities

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/store"
)

const (
	// BeatInterval is how often a running activity tells Temporal that it is alive, and how far it has come.
	BeatInterval = time.Second
	// HeartbeatTimeout is how soon another worker takes over from a dead one.
	HeartbeatTimeout = 10 * BeatInterval
)

// Call is one attempt at one step.
type Call struct {
	*Env
	Ref
	attempt int64

	mu      sync.Mutex
	beat    progress.Beat
	closers []func()
}

// Doing says what the step is busy with, for the next heartbeat.
func (c *Call) Doing(what string) { c.Transfer(what)(0, 0) }

// Transfer returns a function that reports the bytes of a transfer.
func (c *Call) Transfer(what string) func(done, total int64) {
	what = redact(what)
	return func(done, total int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.beat = progress.Beat{Doing: what, Done: done, Total: total}
	}
}

// keepBeating beats until the function that it returns is called. It goes on after a cancellation,
// during which the step may still be waiting for a job.
func (c *Call) keepBeating(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for tick := time.Tick(BeatInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			c.mu.Lock()
			beat := c.beat
			c.mu.Unlock()
			activity.RecordHeartbeat(ctx, beat)
		}
	}()
	return cancel
}

func (c *Call) onClose(closer func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closers = append(c.closers, closer)
}

func (c *Call) close() {
	for _, closer := range c.closers {
		closer()
	}
}

// Logf adds to the cluster's log. A step does not fail for want of a log line.
func (c *Call) Logf(ctx context.Context, format string, args ...any) {
	if !c.Writes() {
		return
	}
	var lines []store.LogLine
	for text := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		lines = append(lines, c.logLine(text))
	}
	if err := c.Store.AppendLog(context.WithoutCancel(ctx), c.Cluster, lines...); err != nil {
		activity.GetLogger(ctx).Warn("cannot write to the cluster's log", "error", err)
	}
}

func (c *Call) logLine(text string) store.LogLine {
	return store.LogLine{Epoch: c.Epoch, Time: time.Now(), Host: c.Host, Step: c.Step, Text: redact(text)}
}

// RunJob runs a job on the host, and logs its output.
func (c *Call) RunJob(ctx context.Context, host *remote.Writer, job remote.Job) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, stop := outlastAbort(ctx)
	defer stop()
	return host.RunJob(ctx, job, c.output(ctx))
}

// AwaitJob waits for whatever job is running on the host, and logs its output.
func (c *Call) AwaitJob(ctx context.Context, host *remote.Writer) error {
	ctx, stop := outlastAbort(ctx)
	defer stop()
	return host.AwaitJob(ctx, c.output(ctx))
}

func (c *Call) output(ctx context.Context) remote.Output {
	return func(output []remote.Line) error {
		lines := make([]store.LogLine, len(output))
		for i, line := range output {
			lines[i] = c.logLine(line.Text)
			lines[i].Origin = fmt.Sprint(line.Run, "@", line.Offset)
		}
		c.Doing(lines[len(lines)-1].Text)
		return c.Store.AppendLog(ctx, c.Cluster, lines...)
	}
}

// outlastAbort returns a context that ends with ctx, unless a person has cancelled the step: an operation
// must not count as stopped while its command still runs on a host.
func outlastAbort(ctx context.Context) (context.Context, func()) {
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); !temporal.IsCanceledError(cause) {
			cancel(cause)
		}
	})
	return lasting, func() { stop(); cancel(nil) }
}

// Await checks a condition until it holds. It gives up after a while with the last reason why not,
// so that a long wait shows as retries, and then as a parked step.
func (c *Call) Await(ctx context.Context, check func(context.Context) error) error {
	const patience, pace = 30 * time.Second, 300 * time.Millisecond
	for deadline, tick := time.Now().Add(patience), time.Tick(pace); ; {
		err := check(ctx)
		if err == nil || !transient(err) || time.Now().After(deadline) {
			return err
		}
		c.Doing(err.Error())
		select {
		case <-ctx.Done():
			return err
		case <-tick:
		}
	}
}
