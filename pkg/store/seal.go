package store

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/slipway-k8s/slipway/internal/atomicfile"
)

type sealingKey [32]byte

// loadKey reads the key file. It makes one only for a fresh store: any other would stay unreadable.
func loadKey(path string, fresh bool) (key sealingKey, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if !fresh {
			return key, fmt.Errorf("its sealing key %s is missing: put it back from a backup", path)
		}
		_, _ = rand.Read(key[:])
		return key, atomicfile.Create(path, atomicfile.Bytes(fmt.Appendf(nil, "%x\n", key)))
	}
	if err != nil {
		return key, err
	}
	raw, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
	if err != nil || len(raw) != len(key) {
		return key, fmt.Errorf("its sealing key %s is not 64 hexadecimal digits: put it back from a backup", path)
	}
	return sealingKey(raw), nil
}

// sealFormat is the first byte of a sealed value. A nonce and the XChaCha20-Poly1305 ciphertext follow.
const sealFormat = 1

// sealer binds each value to its place, so that a row copied over another does not open.
type sealer struct {
	aead      cipher.AEAD
	digestKey []byte
}

func newSealer(key sealingKey) (*sealer, error) {
	derived, err := hkdf.Key(sha256.New, key[:], nil, "slipway store", 64)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(derived[:32])
	return &sealer{aead: aead, digestKey: derived[32:]}, err
}

func (s *sealer) seal(plain []byte, place ...string) []byte {
	nonce := make([]byte, s.aead.NonceSize())
	_, _ = rand.Read(nonce)
	return s.aead.Seal(append([]byte{sealFormat}, nonce...), nonce, plain, []byte(strings.Join(place, "\x00")))
}

func (s *sealer) open(sealed []byte, place ...string) ([]byte, error) {
	if body := 1 + s.aead.NonceSize(); len(sealed) > body && sealed[0] == sealFormat {
		if plain, err := s.aead.Open(nil, sealed[1:body], sealed[body:], []byte(strings.Join(place, "\x00"))); err == nil {
			return plain, nil
		}
	}
	return nil, fmt.Errorf("the sealed record %s is damaged", strings.Join(place, "/"))
}

func (s *sealer) openJSON(sealed []byte, value any, place ...string) error {
	plain, err := s.open(sealed, place...)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}

// digest names content without letting anyone who lacks the key test a guess at it.
func (s *sealer) digest(content []byte) string {
	mac := hmac.New(sha256.New, s.digestKey)
	mac.Write(content)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
