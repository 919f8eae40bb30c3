package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
)

const sshPort = 22

var (
	// Directory services allow more than useradd does, as in DOMAIN\user and user@domain.
	userName    = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@\\+$-]{0,255}$`)
	envName     = regexp.MustCompile(`^[A-Za-z_]\w{0,255}$`)
	fingerprint = regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}=?$`)
)

// complete checks one ssh block by itself. Paths are relative to dir.
func (s *SSH) complete(at *place, dir string) {
	s.Login.complete(at, dir)
	s.SudoPassword.complete(at.key("sudoPassword"), dir)
	if b, at := s.Bastion, at.key("bastion"); b != nil {
		b.complete(at, dir)
		b.checkPassphraseHasKey(at)
		b.Address = checkAddress(at.key("address"), b.Address, "bastion")
		b.HostKey = checkHostKey(at.key("hostKey"), b.HostKey)
		b.Port = cmp.Or(b.Port, sshPort)
	}
}

// inherit fills in the keys that the block leaves out.
func (s *SSH) inherit(from SSH) {
	if s.KeyFile == "" { // a passphrase goes with its key
		s.KeyFile, s.Passphrase = from.KeyFile, cmp.Or(s.Passphrase, from.Passphrase)
	}
	s.User = cmp.Or(s.User, from.User)
	s.Port = cmp.Or(s.Port, from.Port)
	s.Agent = cmp.Or(s.Agent, from.Agent)
	s.Password = cmp.Or(s.Password, from.Password)
	s.SudoPassword = cmp.Or(s.SudoPassword, from.SudoPassword)
	s.Bastion = cmp.Or(s.Bastion, from.Bastion)
}

func (l *Login) complete(at *place, dir string) {
	if l.User != "" && !userName.MatchString(l.User) { // not shown: it may be user:password
		at.key("user").fault(`is not a user name; use letters, digits, "_", "." and "-"`)
	}
	if port := at.key("port"); port.given() && !isPort(strconv.Itoa(l.Port)) {
		port.fault("%d is not a port; use 1 to 65535", l.Port)
	}
	l.KeyFile = absolutePath(at.key("keyFile"), l.KeyFile, dir)
	l.Passphrase.complete(at.key("passphrase"), dir)
	l.Password.complete(at.key("password"), dir)
}

func (l *Login) checkPassphraseHasKey(at *place) {
	if l.KeyFile == "" && at.key("passphrase").given() && at.key("passphrase").sound() && at.key("keyFile").sound() {
		at.key("passphrase").fault("there is no keyFile for it to open; add one beside it, or use password for a login password")
	}
}

func isPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

func (s *Secret) complete(at *place, dir string) {
	switch {
	case s == nil || !at.sound():
	case (s.File == "") == (s.Env == ""):
		at.fault("give exactly one of file and env")
	case s.File != "":
		s.File = absolutePath(at.key("file"), s.File, dir)
	case !envName.MatchString(s.Env): // not shown: it may be the secret
		at.key("env").fault(`must be a variable's name, such as SSH_PASSWORD, with no "$"`)
	}
}

func absolutePath(at *place, path, dir string) string {
	switch {
	case path == "":
		return ""
	case len(path) > maxPathLength || strings.ContainsFunc(path, unicode.IsControl): // not shown: it may be a key
		at.fault("must be a file's path, on one line and without control characters")
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			at.fault(`cannot expand "~": %v; give the full path`, err)
		}
		path = filepath.Join(home, path[1:])
	case path[0] == '~':
		at.fault(`only "~/" is expanded; give the full path`)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// checkHostKey returns a fingerprint, or "TYPE BASE64" without the host and comment around it.
func checkHostKey(at *place, s string) string {
	s = strings.TrimSpace(s)
	if s == "" || fingerprint.MatchString(s) {
		return strings.TrimSuffix(s, "=")
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(s))
	if err != nil || strings.Contains(s, "\n") || s[0] == '@' {
		at.fault(`must be one public key as ssh-keyscan prints it ("ssh-ed25519 AAAA..."), or a fingerprint ("SHA256:...")`)
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}
