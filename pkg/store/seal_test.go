package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyItsOwnKeyOpensAStore(t *testing.T) {
	eachOpener(t, func(t *testing.T, open opener) {
		path := filepath.Join(t.TempDir(), "key")
		value(open.must(t, path).EnsureSecret(t.Context(), "prod", "ca", generating("secret")))
		key := strings.TrimSpace(string(value(os.ReadFile(path))))

		succeed(t, os.Remove(path))
		_, err := open(path)
		wantMessage(t, err, "is missing")
		if _, err := os.Stat(path); err == nil {
			t.Error("a new key was made")
		}
		for text, refusal := range map[string]string{
			strings.Repeat("ab", 32): "not the one that this store was made with",
			key[2:]:                  "not 64 hexadecimal digits",
			"":                       "not 64 hexadecimal digits",
		} {
			succeed(t, os.WriteFile(path, []byte(text), 0o600))
			_, err := open(path)
			wantMessage(t, err, refusal)
		}

		succeed(t, os.WriteFile(path, []byte("\ufeff"+key+"\r\n"), 0o600)) // as an editor may save it
		wantEqual(t, string(value(open.must(t, path).Secret(t.Context(), "prod", "ca"))), "secret")
	})
}

func TestDamageIsNoticedAtEveryByte(t *testing.T) {
	s := value(newSealer(sealingKey{1}))
	sealed := s.seal([]byte("secret"), "place")
	wantEqual(t, string(value(s.open(sealed, "place"))), "secret")
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			_, err := s.open(damaged, "place")
			wantMessage(t, err, "damaged")
		}
	}
}

func TestSealsAndDigestsGiveNothingAway(t *testing.T) {
	one, other, plain := value(newSealer(sealingKey{1})), value(newSealer(sealingKey{2})), []byte("secret")
	if bytes.Equal(one.seal(plain), one.seal(plain)) {
		t.Error("equal values are sealed alike")
	}
	if one.digest(plain) == other.digest(plain) {
		t.Error("the digest does not depend on the key")
	}
}
