// Package fault sorts errors by what should happen next: try again, wait for a person, or stop.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what can mend an error.
type Kind string

const (
	// Transient errors may pass by themselves. An error with no kind is transient.
	Transient Kind = "Transient"
	// NeedsPerson errors stay until somebody changes a host or the cluster file.
	NeedsPerson Kind = "NeedsPerson"
	// Invalid errors refuse a request before it has changed anything.
	Invalid Kind = "Invalid"
	// Superseded errors tell a worker that a later attempt or operation has taken its place.
	Superseded Kind = "Superseded"
)

// Error is a cause with its kind and its remedy.
type Error struct {
	Kind   Kind
	Cause  error
	Remedy string
}

// New returns an error of the given kind, formatted as by fmt.Errorf.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Cause: fmt.Errorf(format, args...)}
}

// Fix adds what a person can do about the error, as a full sentence.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Cause.Error()
	}
	return e.Cause.Error() + "\n" + e.Remedy
}

func (e *Error) Unwrap() error { return e.Cause }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Transient
}
