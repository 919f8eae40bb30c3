package logging_test

import (
	"errors"
	"strings"
	"testing"

	"go.temporal.io/sdk/log"

	"github.com/slipway-k8s/slipway/internal/logging"
)

func TestSDK(t *testing.T) {
	var out strings.Builder
	logger := log.With(logging.SDK(logging.New(&out)), "host", "n1")
	logger.Debug("too detailed")
	logger.Warn("step failed", "attempt", 2, "error", errors.New("no route"))

	_, got, _ := strings.Cut(out.String(), "\t") // drops the time
	want := "WARN\tstep failed\t" + `{"host": "n1", "attempt": 2, "error": "no route"}` + "\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
