//go:build linux

package lab

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"
)

// login is what a host needs to let the lab's users in.
type login struct {
	authorizedKey, passwordHash []byte
}

// newLogin makes the lab's key and password, and leaves them in the state directory.
func (l Lab) newLogin() (login, error) {
	key, err := newEd25519()
	if err != nil {
		return login{}, err
	}
	password := []byte(rand.Text())
	hash, err := bcrypt.GenerateFromPassword(password, bcrypt.MinCost)
	return login{key.public, hash}, errors.Join(err,
		os.WriteFile(l.path(keyFile), key.private, 0o600),
		os.WriteFile(l.path(keyFile+".pub"), key.public, 0o644),
		os.WriteFile(l.path(passwordFile), password, 0o600))
}

// install writes the host's disk: all that sets it apart from the shared root.
func (h host) install(login login) error {
	edKey, err := newEd25519()
	if err != nil {
		return err
	}
	ecKey, err := newECDSA()
	if err != nil {
		return err
	}
	shadow, err := os.ReadFile(filepath.Join(h.sharedRoot, "etc/shadow"))
	if err != nil {
		return err
	}
	var machineID [16]byte
	_, _ = rand.Read(machineID[:]) // never fails

	d := disk{upper: filepath.Join(h.dir, upperDir), lower: h.sharedRoot}
	for _, dir := range []string{upperDir, workDir, rootDir, containerdDir} {
		d.do(func() error { return os.MkdirAll(filepath.Join(h.dir, dir), 0o755) })
	}
	d.copyDirs(".", "etc", "etc/ssh", "root", "root/.ssh", "home", "home/ops", "home/ops/.ssh")
	d.write("etc/hostname", 0o644, []byte(h.name+"\n"))
	d.write("etc/hosts", 0o644, fmt.Appendf(nil, "127.0.0.1 localhost\n::1 localhost\n%s %s\n", h.station.ip4(), h.name))
	d.write("etc/resolv.conf", 0o644, fmt.Appendf(nil, "nameserver %s\n", hubStation.ip4()))
	d.write("etc/machine-id", 0o444, fmt.Appendf(nil, "%x\n", machineID))
	d.write("etc/shadow", 0o640, bytes.Replace(shadow, []byte("\nops:!:"), fmt.Appendf(nil, "\nops:%s:", login.passwordHash), 1))
	for kind, key := range map[string]keyPair{"ed25519": edKey, "ecdsa": ecKey} {
		d.write("etc/ssh/ssh_host_"+kind+"_key", 0o600, key.private)
		d.write("etc/ssh/ssh_host_"+kind+"_key.pub", 0o644, key.public)
	}
	d.write("root/.ssh/authorized_keys", 0o600, login.authorizedKey)
	d.write("home/ops/.ssh/authorized_keys", 0o600, login.authorizedKey)
	return d.err
}

// disk writes to the upper layer of an overlay that is not mounted.
type disk struct {
	steps
	upper, lower string
}

// copyDirs repeats directories of the lower layer, whose modes and owners they would otherwise hide.
func (d *disk) copyDirs(names ...string) {
	for _, name := range names {
		d.do(func() error {
			info, err := os.Stat(filepath.Join(d.lower, name))
			if err != nil {
				return err
			}
			path := filepath.Join(d.upper, name)
			return errors.Join(os.MkdirAll(path, 0), os.Chmod(path, info.Mode()))
		})
		d.copyOwner(name)
	}
}

func (d *disk) write(name string, mode fs.FileMode, content []byte) {
	path := filepath.Join(d.upper, name)
	d.do(func() error { return errors.Join(os.WriteFile(path, content, mode), os.Chmod(path, mode)) })
	d.copyOwner(name)
}

// copyOwner gives a file the owner of the one that it hides, if there is one.
func (d *disk) copyOwner(name string) {
	var hidden syscall.Stat_t
	if syscall.Stat(filepath.Join(d.lower, name), &hidden) == nil {
		d.do(func() error { return os.Chown(filepath.Join(d.upper, name), int(hidden.Uid), int(hidden.Gid)) })
	}
}

// keyPair is an SSH key in OpenSSH's file formats.
type keyPair struct{ private, public []byte }

func newEd25519() (keyPair, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return keyPair{}, err
	}
	return encodeKey(key)
}

func newECDSA() (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	return encodeKey(key)
}

func encodeKey(key crypto.Signer) (keyPair, error) {
	private, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return keyPair{}, err
	}
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{pem.EncodeToMemory(private), ssh.MarshalAuthorizedKey(public)}, nil
}
