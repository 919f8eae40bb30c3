package activities

import (
	"context"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

type namedConn struct {
	net.Conn
	index int
}

func (namedConn) Close() error { return nil }

func TestFirstToAnswer(t *testing.T) {
	// Each control plane is up, refuses, or is dead.
	for planes, want := range map[string]struct {
		index int
		after time.Duration
	}{"uuu": {0, 0}, "rru": {2, 0}, "duu": {1, headStart}, "ddu": {2, 2 * headStart}, "rr": {-1, 0}, "dr": {-1, time.Minute}, "": {-1, 0}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			conn, err := firstToAnswer(t.Context(), len(planes), func(ctx context.Context, i int) (net.Conn, error) {
				switch planes[i] {
				case 'u':
					return namedConn{index: i}, nil
				case 'd':
					select {
					case <-ctx.Done():
					case <-time.After(time.Minute):
					}
				}
				return nil, fault.New(fault.NeedsPerson, "refused")
			})
			got := -1
			if err == nil {
				got = conn.(namedConn).index
			} else if strings.Count(err.Error(), "refused") != len(planes) || !transient(err) {
				t.Errorf("%q: got %v", planes, err)
			}
			if got != want.index || time.Since(start) != want.after {
				t.Errorf("%q: got %d after %s, want %+v", planes, got, time.Since(start), want)
			}
		})
	}
}
