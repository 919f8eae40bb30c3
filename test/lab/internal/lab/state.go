//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// Names in the state directory.
const (
	stateFile    = "lab.json"
	keyFile      = "id_ed25519"
	passwordFile = "password"
	hubDir       = "hub"
)

// state is what Up decided. It does not change while the lab is up.
type state struct {
	Hosts    int
	HostRoot string
	Cgroups  cgroups
	// Link is the machine's interface to the lab, if it has one.
	Link string
}

// running returns the hub of a lab that is up.
func (l Lab) running() (hub, error) {
	server, err := loadProcess(l.path(hubDir))
	if err == nil && !server.alive() {
		err = errors.New(`no lab is up: start one with "lab up"`)
	}
	return hub{server}, err
}

// find returns a host of a lab that is up.
func (l Lab) find(name string) (host, hub, error) {
	hub, err := l.running()
	if err != nil {
		return host{}, hub, err
	}
	var s state
	if err := load(l.path(stateFile), &s); err != nil {
		return host{}, hub, err
	}
	for _, h := range l.hosts(s) {
		if h.name == name {
			return h, hub, nil
		}
	}
	return host{}, hub, fmt.Errorf("there is no host %q: the lab has n1 to n%d", name, s.Hosts)
}

// save replaces the file atomically, since a command may be killed at any point.
func save(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func load(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
