package store

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

var morning = time.Date(2026, 3, 1, 9, 0, 0, 123000, time.UTC)

func beginRun(t *testing.T, s *Store, cluster, run string) int64 {
	return value(s.Begin(t.Context(), Operation{Cluster: cluster, Run: run, Started: morning}))
}

func TestOperationIsRecorded(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		_, err := s.LastOperation(ctx, "prod")
		wantNotFound(t, err)

		op := Operation{Cluster: "prod", Run: "run", Kind: "apply", Requester: "ada", Started: morning}
		op.Epoch, op.State = value(s.Begin(ctx, op)), progress.Running
		wantEqual(t, value(s.LastOperation(ctx, "prod")), op)

		op.State, op.Message, op.Ended = progress.Failed, "a\ufffdb", morning.Add(time.Minute)
		succeed(t, s.End(ctx, op.Epoch, op.State, "a\x00b", op.Ended))
		wantEqual(t, value(s.LastOperation(ctx, "prod")), op)
	})
}

func TestLaterOperationSupersedes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		old, elsewhere := beginRun(t, s, "prod", "old"), beginRun(t, s, "test", "elsewhere")
		succeed(t, s.CheckEpoch(ctx, "prod", old))

		latest := beginRun(t, s, "prod", "latest")
		wantEqual(t, beginRun(t, s, "prod", "old"), old) // A late repeat wins nothing back.
		for _, err := range []error{
			s.CheckEpoch(ctx, "prod", old), s.Accept(ctx, "prod", old, "", nil),
			s.Advance(ctx, "prod", old, node.Created), s.Forget(ctx, "prod", old),
		} {
			wantEqual(t, fault.KindOf(err), fault.Superseded)
		}
		succeed(t, s.CheckEpoch(ctx, "prod", latest))
		succeed(t, s.CheckEpoch(ctx, "test", elsewhere))
		wantEqual(t, value(all(ctx, s.db, column[progress.State], `SELECT state FROM operations ORDER BY epoch`)),
			[]progress.State{progress.Aborted, progress.Running, progress.Running})
	})
}

func TestRacingBeginsGetOneEpochForEachRun(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		epochs := atOnce(t, func(i int) (int64, error) {
			return s.Begin(t.Context(), Operation{Cluster: "prod", Run: strconv.Itoa(i / 2), Started: morning})
		})
		slices.Sort(epochs)
		wantEqual(t, epochs, []int64{1, 1, 2, 2, 3, 3, 4, 4})
		wantEqual(t, value(all(t.Context(), s.db, column[int64], `SELECT epoch FROM operations WHERE ended = 0`)), []int64{4})
	})
}

func TestFactsLastAsLongAsTheirOperation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx, epoch := t.Context(), beginRun(t, s, "prod", "run")
		for _, facts := range []*node.Facts{{Hostname: "before"}, {Hostname: "after"}} {
			succeed(t, s.PutFacts(ctx, epoch, "n1", facts))
			wantEqual(t, value(s.Facts(ctx, epoch, "n1")), facts)
		}
		succeed(t, s.End(ctx, epoch, progress.Succeeded, "", morning))
		wantEqual(t, fault.KindOf(s.PutFacts(ctx, epoch, "n1", &node.Facts{})), fault.Superseded)
		_, err := s.Facts(ctx, epoch, "n1")
		wantNotFound(t, err)
	})
}

func TestEndedOperationStaysEnded(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		epoch := beginRun(t, s, "prod", "run")
		succeed(t, s.End(t.Context(), epoch, progress.Succeeded, "", time.Now()))
		wantEqual(t, fault.KindOf(s.CheckEpoch(t.Context(), "prod", epoch)), fault.Superseded)
		succeed(t, s.End(t.Context(), epoch, progress.Failed, "from a workflow that was reset", time.Now()))
		wantEqual(t, value(s.LastOperation(t.Context(), "prod")).State, progress.Succeeded)
	})
}
