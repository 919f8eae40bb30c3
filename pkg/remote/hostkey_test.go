package remote

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestFirstKeyIsPinnedAndAChangedOneRefused(t *testing.T) {
	s, pins := newServer(t), &memoryPins{}
	target := s.target()
	ok(t, ping(t, newPool(t).Host(target, pins)))
	ok(t, ping(t, newPool(t).Host(target, pins)))

	changed := newKey()
	write(t, s.path("ed25519"), changed.pem, 0o600)
	wantFault(t, ping(t, newPool(t).Host(target, pins)), fault.NeedsPerson, "but it has "+ssh.FingerprintSHA256(changed.public))
	if got := must(pins.Pinned(t.Context(), target.String())); got != s.hostKeys["ed25519"].line() {
		t.Errorf("the pin is %q, not the first key", got)
	}

	target.HostKey = changed.line() // as the refusal advises
	ok(t, ping(t, newPool(t).Host(target, pins)))
}

func TestGivenKeyOfAnyKind(t *testing.T) {
	s := newServer(t)
	for kind, key := range s.hostKeys {
		for form, given := range map[string]string{"key": key.line(), "fingerprint": ssh.FingerprintSHA256(key.public)} {
			t.Run(kind+" "+form, func(t *testing.T) {
				target := s.target()
				target.HostKey = given
				ok(t, ping(t, newPool(t).Host(target, &memoryPins{})))
			})
		}
	}
}

func TestWrongKeyIsRefusedBeforeTheLogin(t *testing.T) {
	s, other := newServer(t, "HostKeyAlgorithms ssh-ed25519"), newKey()
	for name, given := range map[string]string{
		"key":                  other.line(),
		"fingerprint":          ssh.FingerprintSHA256(other.public),
		"kind that it has not": rsaKey().line(),
	} {
		t.Run(name, func(t *testing.T) {
			target := s.target()
			target.HostKey = given
			err := ping(t, newPool(t).Host(target, &memoryPins{}))
			wantFault(t, err, fault.NeedsPerson, "set hostKey")
			if !errors.Is(err, errHostKey) {
				t.Errorf("got %v, want %v", err, errHostKey)
			}
		})
	}
	if log := string(must(os.ReadFile(s.path("log")))); strings.Contains(log, "root") {
		t.Errorf("the server learnt the user's name:\n%s", log)
	}
}

func TestNoAlgorithmInCommon(t *testing.T) {
	wantFault(t, ping(t, newServer(t, "Ciphers aes256-cbc").host(t)), fault.NeedsPerson, "no SSH algorithms in common")
}
