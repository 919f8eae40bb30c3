package activities

import (
	"errors"
	"fmt"
	"testing"

	"go.temporal.io/sdk/temporal"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestFailureKeepsTheKindAndDropsTokens(t *testing.T) {
	const text, want = "join --token abcdef.0123456789abcdef: no", "n1: join --token abcdef.****: no"
	converter := temporal.GetDefaultFailureConverter()
	for kind, err := range map[fault.Kind]error{
		fault.Transient:   errors.New(text),
		fault.NeedsPerson: fault.New(fault.NeedsPerson, text),
		fault.Invalid:     fault.New(fault.Invalid, text),
		fault.Superseded:  fault.New(fault.Superseded, text),
	} {
		stored := converter.ErrorToFailure(Failure(fmt.Errorf("n1: %w", err)))
		if stored.GetCause() != nil || stored.GetApplicationFailureInfo().GetNonRetryable() == (kind == fault.Transient) {
			t.Errorf("%s is stored as %v", kind, stored)
		}
		if got := Explain(converter.FailureToError(stored)); got.Kind != kind || got.Error() != want {
			t.Errorf("got %s %q, want %s %q", got.Kind, got, kind, want)
		}
	}
}
