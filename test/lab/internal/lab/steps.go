//go:build linux

package lab

// steps runs functions until one fails, so that a long run of system calls reads as a list.
type steps struct{ err error }

func (s *steps) do(f func() error) {
	if s.err == nil {
		s.err = f()
	}
}
