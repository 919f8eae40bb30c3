package spec

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

const puttyMagic = "PuTTY-User-Key-File-"

// keyring reads secrets and keys, each once: a file may be a pipe, and opening an encrypted key is
// slow by design.
type keyring struct {
	agentSocket string
	read        func(Secret) (string, error)
	open        func(remote.Key) (remote.Key, error)
}

func newKeyring(agentSocket string) *keyring {
	return &keyring{agentSocket: agentSocket, read: memoize(readSecret), open: memoize(openKey)}
}

func memoize[K comparable, V any](f func(K) (V, error)) func(K) (V, error) {
	type result struct {
		value V
		err   error
	}
	results := map[K]result{}
	return func(key K) (V, error) {
		r, ok := results[key]
		if !ok {
			r.value, r.err = f(key)
			results[key] = r
		}
		return r.value, r.err
	}
}

// source names where a secret is, as the subject of a sentence.
func (s Secret) source() string {
	if s.Env != "" {
		return "$" + s.Env
	}
	return quote(s.File)
}

func readSecret(s Secret) (string, error) {
	if s.Env != "" {
		value, ok := os.LookupEnv(s.Env)
		if !ok {
			return "", errors.New("is not set; export it")
		}
		return value, nil
	}
	data, err := readFile(s.File, maxSecretSize)
	if err != nil {
		return "", err
	}
	if len(data) > maxSecretSize {
		return "", fmt.Errorf("is larger than %d KB, too large for a key or a password; check the path", maxSecretSize>>10)
	}
	text := toUTF8(data)
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r"), nil
	}
	return text, nil
}

// secret returns a password or a passphrase, or "" if there is none or it is at fault.
func (k *keyring) secret(s *Secret, at *place) string {
	if s == nil {
		return ""
	}
	value, err := k.read(*s)
	switch {
	case err != nil:
		at.fault("%s %v", s.source(), err)
	case value == "":
		at.fault("%s is empty; put the secret in it", s.source())
	case strings.ContainsAny(value, "\r\n\x00"): // sudo would take each line as a try
		at.fault("%s holds a line break or a NUL; put the secret alone on one line", s.source())
	default:
		return value
	}
	return ""
}

var errLocked = errors.New("needs a passphrase")

// key returns a login's key, or locked if it needs a passphrase that the login does not give.
func (k *keyring) key(l Login, at locator) (key remote.Key, locked bool) {
	passphrase := k.secret(l.Passphrase, at("passphrase"))
	key, err := k.keyFile(l.KeyFile, passphrase)
	switch {
	case errors.Is(err, errLocked):
		return key, l.Passphrase == nil
	case errors.Is(err, x509.IncorrectPasswordError):
		at("passphrase").fault("the passphrase in %s does not open %s; correct it", l.Passphrase.source(), quote(l.KeyFile))
	case err != nil:
		at("keyFile").fault("%s %v", quote(l.KeyFile), err)
	}
	return key, false
}

// defaultKeys returns those of OpenSSH's usual keys that open without a passphrase.
func (k *keyring) defaultKeys() []remote.Key {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	var keys []remote.Key
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := k.keyFile(filepath.Join(home, ".ssh", name), ""); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (k *keyring) keyFile(path, passphrase string) (remote.Key, error) {
	text, err := k.read(Secret{File: path})
	if err != nil {
		return remote.Key{}, err
	}
	return k.open(remote.Key{PEM: text, Passphrase: passphrase})
}

// openKey checks a key, and returns it with Unix newlines and with a passphrase only if it needs one.
// The parser's own errors are withheld, because they may quote the file.
func openKey(key remote.Key) (remote.Key, error) {
	key.PEM = strings.TrimSpace(unixNewlines.Replace(key.PEM)) + "\n"
	_, err := ssh.ParsePrivateKey([]byte(key.PEM))
	if err == nil {
		return remote.Key{PEM: key.PEM}, nil
	}
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if key.Passphrase == "" {
			return remote.Key{}, errLocked
		}
		_, err = ssh.ParsePrivateKeyWithPassphrase([]byte(key.PEM), []byte(key.Passphrase))
		if err == nil || errors.Is(err, x509.IncorrectPasswordError) {
			return key, err
		}
	}
	return remote.Key{}, notAKey(key.PEM)
}

func notAKey(text string) error {
	_, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	switch {
	case strings.HasPrefix(text, puttyMagic):
		return errors.New("is a PuTTY key; convert it with `puttygen KEY.ppk -O private-openssh -o KEY`")
	case err == nil || strings.Contains(text, "PUBLIC KEY"):
		return errors.New(`is a public key; name the private one, usually the same path without ".pub"`)
	case holdsPrivateKey(text):
		return errors.New(`is damaged, or a kind of key that only an agent can use; check it with ssh-keygen -y, or use "agent: true"`)
	}
	return errors.New("is not a private key in OpenSSH or PEM form; check the path")
}
