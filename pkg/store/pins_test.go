package store

import (
	"slices"
	"strconv"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

func TestFirstPinStands(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		var pins remote.Pins = s.Pins("prod")
		keys := atOnce(t, func(i int) (string, error) { return pins.Pin(ctx, "n1:22", strconv.Itoa(i)) })
		wantEqual(t, keys, slices.Repeat([]string{value(pins.Pinned(ctx, "n1:22"))}, len(keys)))
		wantEqual(t, value(pins.Pin(ctx, "n2:22", "another host's")), "another host's")
		wantEqual(t, value(s.Pins("test").Pin(ctx, "n1:22", "another cluster's")), "another cluster's")
	})
}
