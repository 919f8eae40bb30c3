package remote

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// Fence says on whose behalf a host is changed. The host refuses another store or cluster, an earlier
// epoch than it has seen, and an earlier attempt at the same step.
type Fence struct {
	Store   string
	Cluster string
	Epoch   int64
	Step    string
	Attempt int64
}

// ErrUnclaimed is in the chain of the error that a host with no owner gives to any change but Claim.
var ErrUnclaimed = errors.New("the host belongs to no cluster")

// ErrForeign is in the chain of the error that a host with another owner gives.
var ErrForeign = errors.New("the host belongs to another cluster")

// NotOwned reports whether a host has refused a change because it has no owner, or another.
func NotOwned(err error) bool { return errors.Is(err, ErrUnclaimed) || errors.Is(err, ErrForeign) }

// The exit statuses of scripts/fence.sh.
const (
	exitUnclaimed  = 96
	exitForeign    = 97
	exitSuperseded = 98
)

//go:embed scripts/fence.sh
var fenceScript string

// Writer changes a host on behalf of one attempt at one step.
type Writer struct {
	*Host
	fence Fence
}

// Writer returns a writer that carries fence.
func (h *Host) Writer(fence Fence) *Writer { return &Writer{Host: h, fence: fence} }

// Claim makes the fence's cluster the owner of a host that has none.
func (w *Writer) Claim(ctx context.Context) error {
	_, err := w.fenced(ctx, Command{Script: "claim"})
	return err
}

// Assert shows the fence to the host, which from then on refuses earlier operations.
func (w *Writer) Assert(ctx context.Context) error {
	_, err := w.Change(ctx, Command{})
	return err
}

// Release removes StateDir, and with it the host's owner.
func (w *Writer) Release(ctx context.Context) error {
	_, err := w.fenced(ctx, Command{Script: "release"})
	return err
}

// Change runs a short command under the host's lock.
func (w *Writer) Change(ctx context.Context, cmd Command) ([]byte, error) {
	cmd.Script = "fence\n" + cmd.Script
	return w.fenced(ctx, cmd)
}

// fenced runs a script that calls the functions of scripts/fence.sh itself.
func (w *Writer) fenced(ctx context.Context, cmd Command) ([]byte, error) {
	f := w.fence
	cmd.Script = fenceScript + cmd.Script
	cmd.Args = append([]string{
		f.Store, f.Cluster, strconv.FormatInt(f.Epoch, 10), url.PathEscape(f.Step), strconv.FormatInt(f.Attempt, 10),
	}, cmd.Args...)
	output, err := w.Run(ctx, cmd)
	exit, ok := errors.AsType[*ExitError](err)
	if !ok {
		return output, err
	}
	switch exit.Status {
	case exitUnclaimed:
		return nil, fault.New(fault.NeedsPerson, "%w: it was reset or reinstalled meanwhile", ErrUnclaimed).
			Fix("Abort this operation and apply again.")
	case exitForeign:
		return nil, fault.New(fault.NeedsPerson, "%w: %s", ErrForeign, exit.Output).
			Fix("Reset that cluster, or take the host out of this one's file.")
	case exitSuperseded:
		return nil, &fault.Error{Kind: fault.Superseded, Cause: fmt.Errorf("the host refused a late command: %s", exit.Output)}
	default:
		return output, err
	}
}
