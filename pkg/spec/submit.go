package spec

import (
	"cmp"
	"os"
	"reflect"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

// Submission is a cluster with all that it takes to log in to its hosts, so that a worker needs none of
// the submitter's files or environment. It holds secrets, so it is only ever stored sealed.
type Submission struct {
	Cluster Cluster `json:"cluster"`
	// Targets is keyed by Host.ID.
	Targets map[string]remote.Target `json:"targets"`
}

// Submit reads the keys and secrets that the file refers to, each once, and checks that they are usable.
// It makes no connection. Any error is a Faults, and holds no secret.
func (c *Cluster) Submit() (*Submission, error) {
	origin := cmp.Or(c.origin, &place{report: &report{}})
	root := origin.reopen(&report{file: origin.report.file}, nil)
	keys := newKeyring(os.Getenv("SSH_AUTH_SOCK"))

	s := &Submission{Cluster: *c, Targets: make(map[string]remote.Target, len(c.Hosts))}
	s.Cluster.origin = nil
	for i, h := range c.Hosts {
		own, shared := root.key("hosts").index(i).key("ssh"), root.key("ssh")
		s.Targets[h.ID()] = keys.target(h, blame(h.SSH, own, c.SSH, shared))
	}
	if err := root.report.err(); err != nil {
		return nil, err
	}
	return s, nil
}

// locator finds the place of one of a login's keys.
type locator func(key string) *place

// blame locates a host's SSH settings. One that it shares is blamed on the cluster's block, so that it
// is reported once and not for every host.
func blame(own SSH, ownAt *place, shared SSH, sharedAt *place) locator {
	return func(key string) *place {
		f, _ := findField(reflect.TypeFor[SSH](), key)
		value := func(s SSH) any { return reflect.ValueOf(s).FieldByIndex(f.Index).Interface() }
		if !ownAt.key(key).given() && reflect.DeepEqual(value(own), value(shared)) {
			return sharedAt.key(key)
		}
		return ownAt.key(key)
	}
}

func (k *keyring) target(h Host, at locator) remote.Target {
	t := k.login(h.SSH.Login, at)
	t.Address, t.HostKey = h.Address, h.HostKey
	t.SudoPassword = cmp.Or(k.secret(h.SSH.SudoPassword, at("sudoPassword")), t.Password)
	if b := h.SSH.Bastion; b != nil {
		jump := remote.Target{Keys: t.Keys, AgentSocket: t.AgentSocket, Password: t.Password}
		if b.KeyFile != "" || b.Password != nil || b.Agent != nil {
			jump = k.login(b.Login, at("bastion").key)
		}
		jump.Address, jump.Port, jump.HostKey = b.Address, b.Port, b.HostKey
		jump.User = cmp.Or(b.User, t.User)
		t.Bastion = &jump
	}
	return t
}

// login returns a target with no address yet.
func (k *keyring) login(l Login, at locator) remote.Target {
	t := remote.Target{User: l.User, Port: l.Port, Password: k.secret(l.Password, at("password"))}
	wantsAgent := l.Agent != nil && *l.Agent
	agent := k.agentSocket
	if l.Agent != nil && !wantsAgent {
		agent = ""
	}
	if wantsAgent {
		if t.AgentSocket = agent; agent == "" {
			at("agent").fault("$SSH_AUTH_SOCK is not set; start ssh-agent and add a key with ssh-add")
		}
	}

	switch {
	case l.KeyFile != "":
		key, locked := k.key(l, at)
		switch {
		case !locked:
			t.Keys = []remote.Key{key}
		case agent != "":
			t.AgentSocket = agent
		case !wantsAgent:
			at("keyFile").fault("%s is encrypted; give its passphrase as {file: PATH} or {env: VARIABLE}, or add it to ssh-agent", quote(l.KeyFile))
		}
	case l.Password == nil && !wantsAgent:
		t.Keys, t.AgentSocket = k.defaultKeys(), agent
		if len(t.Keys) == 0 && agent == "" {
			at("keyFile").fault("there is no way to log in: no agent, and no key in ~/.ssh that opens without a passphrase; " +
				"give keyFile or password, or start ssh-agent")
		}
	}
	return t
}
