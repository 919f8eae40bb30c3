package store

import (
	"net/netip"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

var twoMembers = []node.Member{{Name: "zulu", IPs: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}, {Name: "alpha"}}

// acceptCluster records a cluster of twoMembers.
func acceptCluster(t *testing.T, s *Store, name string) (epoch int64, submission string) {
	t.Helper()
	epoch, submission = beginRun(t, s, name, "create "+name), value(s.Submit(t.Context(), submissionOf(name, "")))
	succeed(t, s.Accept(t.Context(), name, epoch, submission, twoMembers))
	return epoch, submission
}

func TestAcceptReplacesMembersWholeOrNotAtAll(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		epoch, first := acceptCluster(t, s, "prod")
		second := value(s.Submit(ctx, submissionOf("prod", "corrected")))
		if s.Accept(ctx, "prod", epoch, second, []node.Member{{Name: "twin"}, {Name: "twin"}}) == nil {
			t.Error("two members of one name were accepted")
		}
		if s.Accept(ctx, "prod", epoch, "unknown", nil) == nil {
			t.Error("an unknown submission was accepted")
		}
		wantEqual(t, value(s.Cluster(ctx, "prod")), Cluster{"prod", first, node.Planned})
		wantEqual(t, value(s.Members(ctx, "prod")), twoMembers)

		succeed(t, s.Advance(ctx, "prod", epoch, node.Initialized))
		succeed(t, s.Accept(ctx, "prod", epoch, second, twoMembers[1:]))
		wantEqual(t, value(s.Cluster(ctx, "prod")), Cluster{"prod", second, node.Initialized})
		wantEqual(t, value(s.Members(ctx, "prod")), twoMembers[1:])
	})
}

func TestPhaseOnlyMovesForward(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		epoch, _ := acceptCluster(t, s, "prod")
		for _, step := range []struct{ to, want node.Phase }{
			{node.Initialized, node.Initialized}, {node.Planned, node.Initialized},
			{node.Created, node.Created}, {node.Initialized, node.Created},
		} {
			succeed(t, s.Advance(t.Context(), "prod", epoch, step.to))
			wantEqual(t, value(s.Cluster(t.Context(), "prod")).Phase, step.want)
		}
	})
}

func TestForgetSparesHistoryAndOtherClusters(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		epoch, submission := acceptCluster(t, s, "prod")
		_, spared := acceptCluster(t, s, "test")
		for _, name := range []string{"prod", "test"} {
			value(s.EnsureSecret(ctx, name, "ca", generating("secret")))
			value(s.Pins(name).Pin(ctx, "n1:22", "key"))
		}
		succeed(t, s.AppendLog(ctx, "prod", LogLine{Text: "kept"}))
		succeed(t, s.Forget(ctx, "prod", epoch))
		succeed(t, s.Forget(ctx, "prod", epoch))

		_, err := s.Cluster(ctx, "prod")
		wantNotFound(t, err)
		_, err = s.Submission(ctx, submission)
		wantNotFound(t, err)
		_, err = s.Secret(ctx, "prod", "ca")
		wantNotFound(t, err)
		wantEqual(t, value(s.Members(ctx, "prod")), nil)
		wantEqual(t, value(s.Pins("prod").Pinned(ctx, "n1:22")), "")

		wantEqual(t, len(value(s.Log(ctx, "prod", 0, 10))), 1)
		wantEqual(t, value(s.Members(ctx, "test")), twoMembers)
		wantEqual(t, value(s.Submission(ctx, spared)).Cluster.Name, "test")
		wantEqual(t, string(value(s.Secret(ctx, "test", "ca"))), "secret")
		wantEqual(t, value(s.Pins("test").Pinned(ctx, "n1:22")), "key")

		// It is listed for as long as its operation is open.
		wantEqual(t, value(s.Names(ctx)), []string{"prod", "test"})
		succeed(t, s.End(ctx, epoch, progress.Succeeded, "", morning))
		wantEqual(t, value(s.Names(ctx)), []string{"test"})
	})
}
