package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestKindOf(t *testing.T) {
	inner := New(NeedsPerson, "read: %w", io.EOF)
	for err, want := range map[error]Kind{
		io.EOF:                               Transient,
		inner:                                NeedsPerson,
		fmt.Errorf("step: %w", inner):        NeedsPerson,
		errors.Join(io.ErrShortWrite, inner): NeedsPerson,
		New(Invalid, "plan: %w", inner):      Invalid,
	} {
		if got := KindOf(err); got != want || !errors.Is(err, io.EOF) {
			t.Errorf("%q is %s, want %s with its cause in the chain", err, got, want)
		}
	}
}

func TestRemedyHasItsOwnLine(t *testing.T) {
	err := New(NeedsPerson, "%s is full", "/var").Fix("Free %d GB.", 2)
	if got, want := err.Error(), "/var is full\nFree 2 GB."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
