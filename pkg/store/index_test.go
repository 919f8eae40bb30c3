package store

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
)

func addTestPool(t testing.TB, s *Store, cidr string) {
	t.Helper()
	if err := s.AddPool(t.Context(), netindex.Pool{Name: "pods", CIDR: netip.MustParsePrefix(cidr)}); err != nil {
		t.Fatal(err)
	}
}

func drawAsk(owner netindex.Owner, name string, size int) netindex.Ask {
	return netindex.Ask{Owner: owner, Name: name, Range: &netindex.RangeAsk{Pool: "pods", Size: size}}
}

func portAsk(owner netindex.Owner, name string, dynamic netindex.PortRange) netindex.Ask {
	host := netindex.Host{Addresses: []netindex.HostAddress{{IP: netip.MustParseAddr("192.0.2.1")}}, Dynamic: dynamic}
	return netindex.Ask{Owner: owner, Name: name, Ports: &netindex.PortsAsk{Host: host, Ports: []netindex.Port{{Dynamic: true}}}}
}

func indexRequest(id string, asks ...netindex.Ask) netindex.Request {
	return netindex.Request{ID: id, Asks: asks}
}

func mustAllocate(t testing.TB, s *Store, request netindex.Request) netindex.Grant {
	t.Helper()
	grant, err := s.Allocate(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return grant
}

func wantRefusal(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a %s error that says %q", err, kind, text)
	}
}

// indexRows returns all that the index has stored.
func indexRows(t *testing.T, s *Store) (rows [][]byte) {
	t.Helper()
	for _, query := range []string{
		`SELECT record FROM leases ORDER BY owner, name`, `SELECT data FROM index_pages ORDER BY name`, `SELECT id FROM index_requests ORDER BY id`,
	} {
		more, err := all(t.Context(), s.db, column[[]byte], query)
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, more...)
	}
	return rows
}

func TestAnExhaustedPoolLeavesTheIndexAsItWas(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		addTestPool(t, s, "10.0.0.0/15")
		mustAllocate(t, s, indexRequest("a", drawAsk("cluster/a", "pods", 16)))
		before := indexRows(t, s)

		request := indexRequest("b", drawAsk("cluster/b", "pods", 16), drawAsk("cluster/b", "services", 16))
		_, err := s.Allocate(t.Context(), request)
		wantRefusal(t, err, fault.Invalid, "services of cluster/b: pool pods (10.0.0.0/15) is exhausted")
		if !reflect.DeepEqual(indexRows(t, s), before) {
			t.Fatal("the refusal changed the index")
		}

		if _, err := s.Release(t.Context(), netindex.Filter{Owner: "cluster/a"}); err != nil {
			t.Fatal(err)
		}
		mustAllocate(t, s, request)
	})
}

func TestAStoredCollisionNamesTheHolder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		addTestPool(t, s, "10.0.0.0/15")
		mustAllocate(t, s, indexRequest("a", drawAsk("cluster/a", "pods", 16), portAsk("cluster/a/host/n1", "ports", netindex.PortRange{})))

		typed := netindex.Ask{Owner: "cluster/b", Name: "pods", Range: &netindex.RangeAsk{CIDR: netip.MustParsePrefix("10.0.0.0/8")}}
		_, err := s.Allocate(t.Context(), indexRequest("b", typed))
		wantRefusal(t, err, fault.Invalid, "cluster/a (pods)")

		static := portAsk("cluster/b", "ports", netindex.PortRange{})
		static.Ports.Ports = []netindex.Port{{Number: 20000}}
		_, err = s.Allocate(t.Context(), indexRequest("b", static))
		wantRefusal(t, err, fault.Invalid, "cluster/a/host/n1 (ports)")
	})
}

func TestRepeatsAfterAClusterIsMadeAgain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		addTestPool(t, s, "10.0.0.0/15")
		ask := drawAsk("cluster/a", "pods", 16)
		reset := netindex.Request{ID: "reset", Drop: []netindex.Filter{{Owner: "cluster/a"}}}
		mustAllocate(t, s, indexRequest("first", ask))
		mustAllocate(t, s, reset)
		mustAllocate(t, s, indexRequest("second", ask))
		before := indexRows(t, s)

		mustAllocate(t, s, reset)
		_, err := s.Allocate(t.Context(), indexRequest("first", ask))
		wantRefusal(t, err, fault.Superseded, netindex.ErrReleased.Error())
		_, err = s.Allocate(t.Context(), indexRequest("second", drawAsk("cluster/a", "pods", 17)))
		wantRefusal(t, err, fault.Invalid, "a different request")
		if !reflect.DeepEqual(indexRows(t, s), before) {
			t.Fatal("a repeat changed the index")
		}
	})
}

func TestAllocateAsRefusesAnEarlierOperation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		var epochs [2]int64
		for i := range epochs {
			var err error
			if epochs[i], err = s.Begin(t.Context(), Operation{Cluster: "a", Run: fmt.Sprint(i), Started: time.Unix(1, 0)}); err != nil {
				t.Fatal(err)
			}
		}
		request := indexRequest("1", portAsk("cluster/a", "ports", netindex.PortRange{}))
		_, err := s.AllocateAs(t.Context(), "a", epochs[0], request)
		wantRefusal(t, err, fault.Superseded, "taken over")
		if grant, err := s.AllocateAs(t.Context(), "a", epochs[1], request); err != nil || len(grant.Leases) != 1 {
			t.Fatalf("got %v, %v", grant, err)
		}
	})
}

func TestLeasesAreFiltered(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		addTestPool(t, s, "10.0.0.0/15")
		mustAllocate(t, s, indexRequest("1", drawAsk("cluster/ab", "x", 16), drawAsk("cluster/a", "x", 16),
			portAsk("cluster/a/host/n1", "y", netindex.PortRange{})))
		for filter, want := range map[netindex.Filter]string{
			{}:                              "[10.1.0.0/16 20000/tcp on 192.0.2.1 10.0.0.0/16]",
			{Owner: "cluster/a"}:            "[10.1.0.0/16 20000/tcp on 192.0.2.1]",
			{Owner: "cluster/a", Name: "x"}: "[10.1.0.0/16]",
			{Owner: "cluster/a/host/n1"}:    "[20000/tcp on 192.0.2.1]",
			{Kind: netindex.KindPorts}:      "[20000/tcp on 192.0.2.1]",
			{Pool: "pods"}:                  "[10.1.0.0/16 10.0.0.0/16]",
		} {
			if leases, err := s.Leases(t.Context(), filter); err != nil || fmt.Sprint(leases) != want {
				t.Errorf("%+v: got %v, %v, want %s", filter, leases, err, want)
			}
		}
		_, err := s.Release(t.Context(), netindex.Filter{})
		wantRefusal(t, err, fault.Invalid, "not an owner")
	})
}

func TestPools(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		addTestPool(t, s, "10.0.0.0/15")
		addTestPool(t, s, "10.0.0.0/15")
		wantRefusal(t, s.AddPool(ctx, netindex.Pool{Name: "pods", CIDR: netip.MustParsePrefix("fd00::/8")}), fault.Invalid, "exists already")
		wantRefusal(t, s.AddPool(ctx, netindex.Pool{Name: "more", CIDR: netip.MustParsePrefix("10.0.0.0/8")}), fault.Invalid, "overlaps pool pods")
		if pools, err := s.Pools(ctx); err != nil || fmt.Sprint(pools) != "[{pods 10.0.0.0/15}]" {
			t.Fatalf("got %v, %v", pools, err)
		}

		mustAllocate(t, s, indexRequest("1", drawAsk("cluster/a", "pods", 16)))
		wantRefusal(t, s.RemovePool(ctx, "pods"), fault.Invalid, "cluster/a (pods)")
		_, err := s.Release(ctx, netindex.Filter{Owner: "cluster/a"})
		if err := errors.Join(err, s.RemovePool(ctx, "pods")); err != nil {
			t.Fatal(err)
		}
		wantRefusal(t, s.RemovePool(ctx, "pods"), fault.Invalid, "not found")
	})
}

func TestRequestsAtOnceOverlapNowhere(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		addTestPool(t, s, "10.0.0.0/8")
		var grants [50][2]netindex.Grant
		var running sync.WaitGroup
		for i := range grants {
			owner := netindex.ClusterOwner(fmt.Sprint(i))
			request := indexRequest(string(owner), drawAsk(owner, "pods", 16), portAsk(owner, "ports", netindex.PortRange{}))
			for attempt := range grants[i] {
				running.Go(func() {
					var err error
					if grants[i][attempt], err = s.Allocate(t.Context(), request); err != nil {
						t.Error(err)
					}
				})
			}
		}
		running.Wait()
		values := map[string]bool{}
		for _, attempts := range grants {
			if !reflect.DeepEqual(attempts[0], attempts[1]) {
				t.Errorf("one request got %v and %v", attempts[0], attempts[1])
			}
			for _, lease := range attempts[0].Leases {
				values[lease.String()] = true
			}
		}
		if len(values) != 2*len(grants) {
			t.Errorf("%d requests got %d different leases", len(grants), len(values))
		}
	})
}

func TestAnIndexOutageIsTransient(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		if _, err := s.db.ExecContext(t.Context(), `DROP TABLE index_pages`); err != nil {
			t.Fatal(err)
		}
		_, err := s.Allocate(t.Context(), indexRequest("1", portAsk("cluster/a", "ports", netindex.PortRange{})))
		wantRefusal(t, err, fault.Transient, "index_pages")
	})
}
