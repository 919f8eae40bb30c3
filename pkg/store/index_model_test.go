package store

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway-k8s/slipway/pkg/netindex"
)

// indexModel knows four ranges and four ports. An owner holds at most one of each, the lowest that was free.
type indexModel struct {
	// held maps a value to its lease.
	held    map[string]netindex.Lease
	granted []grantedRequest
}

type grantedRequest struct {
	request netindex.Request
	grant   netindex.Grant
}

var modelValues = map[string][]string{
	"range": {"10.0.0.0/24", "10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"},
	"port":  {"1/tcp on 192.0.2.1", "2/tcp on 192.0.2.1", "3/tcp on 192.0.2.1", "4/tcp on 192.0.2.1"},
}

// predict returns the value for an ask, or "" if there is none.
func (m *indexModel) predict(ask netindex.Ask) (value string) {
	for _, candidate := range slices.Backward(modelValues[ask.Name]) {
		if lease, taken := m.held[candidate]; !taken {
			value = candidate
		} else if lease.Owner == ask.Owner {
			return candidate
		}
	}
	return value
}

func (m *indexModel) allocate(t *rapid.T, s *Store, request netindex.Request) {
	var want []string
	for _, ask := range request.Asks {
		want = append(want, m.predict(ask))
	}
	grant, err := s.Allocate(t.Context(), request)
	if slices.Contains(want, "") {
		if !errors.Is(err, netindex.ErrExhausted) {
			t.Fatalf("got %v, %v, want exhaustion", grant, err)
		}
		return
	}
	if err != nil || fmt.Sprint(grant.Leases) != fmt.Sprint(want) {
		t.Fatalf("got %v, %v, want %v", grant, err, want)
	}
	for _, lease := range grant.Leases {
		if _, kept := m.held[lease.String()]; !kept {
			m.held[lease.String()] = lease
		}
	}
	m.granted = append(m.granted, grantedRequest{request, grant})
}

func (m *indexModel) repeat(t *rapid.T, s *Store, earlier grantedRequest) {
	released := slices.ContainsFunc(earlier.grant.Leases, func(l netindex.Lease) bool { return m.held[l.String()].Request != l.Request })
	grant, err := s.Allocate(t.Context(), earlier.request)
	if released && !errors.Is(err, netindex.ErrReleased) || !released && !reflect.DeepEqual(grant, earlier.grant) {
		t.Fatalf("got %v, %v after %v; released: %t", grant, err, earlier.grant, released)
	}
}

func (m *indexModel) release(t *rapid.T, s *Store, owner netindex.Owner) {
	before := len(m.held)
	maps.DeleteFunc(m.held, func(_ string, l netindex.Lease) bool {
		return strings.HasPrefix(string(l.Owner+"/"), string(owner+"/"))
	})
	if released, err := s.Release(t.Context(), netindex.Filter{Owner: owner}); err != nil || len(released) != before-len(m.held) {
		t.Fatalf("released %v, %v, want %d leases", released, err, before-len(m.held))
	}
}

func (m *indexModel) check(t *rapid.T, s *Store) {
	leases, err := s.Leases(t.Context(), netindex.Filter{})
	if err != nil || len(leases) != len(m.held) ||
		slices.ContainsFunc(leases, func(l netindex.Lease) bool { return !reflect.DeepEqual(l, m.held[l.String()]) }) {
		t.Fatalf("the store has %v, %v, want %v", leases, err, m.held)
	}
}

func TestIndexAgreesWithModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	owners := []netindex.Owner{"cluster/a", "cluster/a/host/n1", "cluster/a/addon/web", "cluster/ab", "cluster/b", "reservation/r"}
	eachOpener(t, func(outer *testing.T, open opener) {
		keyFile := filepath.Join(outer.TempDir(), "key")
		s, requests := open.must(outer, keyFile), 0
		addTestPool(outer, s, "10.0.0.0/22")
		rapid.Check(outer, func(t *rapid.T) {
			m := &indexModel{held: map[string]netindex.Lease{}}
			// The runs share the database: each must leave it empty, also when it fails.
			defer func() {
				for _, owner := range owners {
					_, _ = s.Release(t.Context(), netindex.Filter{Owner: owner})
				}
				if pages, err := all(t.Context(), s.db, column[string], `SELECT name FROM index_pages`); err != nil || len(pages) > 0 {
					t.Errorf("releasing all left the pages %v: %v", pages, err)
				}
			}()
			for range rapid.IntRange(5, 20).Draw(t, "steps") {
				owner := rapid.SampledFrom(owners).Draw(t, "owner")
				switch step := rapid.IntRange(0, 9).Draw(t, "step"); {
				case step < 5 || len(m.granted) == 0:
					requests++
					both := []netindex.Ask{drawAsk(owner, "range", 24), portAsk(owner, "port", netindex.PortRange{First: 1, Last: 4})}
					asks := rapid.SampledFrom([][]netindex.Ask{both, both[:1], both[1:]}).Draw(t, "asks")
					m.allocate(t, s, indexRequest(fmt.Sprint(requests), asks...))
				case step < 7:
					m.release(t, s, owner)
				case step == 7:
					_ = s.Close()
					s = open.must(outer, keyFile)
					fallthrough
				default:
					m.repeat(t, s, rapid.SampledFrom(m.granted).Draw(t, "repeat"))
				}
				m.check(t, s)
			}
		})
	})
}
