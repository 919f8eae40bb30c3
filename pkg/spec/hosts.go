package spec

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// ID names the host in steps, logs and flags: its name if it has one, else its address, with the
// SSH port unless that is 22.
func (h Host) ID() string {
	switch {
	case h.Name != "":
		return h.Name
	case h.SSH.Port == 0 || h.SSH.Port == sshPort:
		return h.Address
	}
	return net.JoinHostPort(h.Address, strconv.Itoa(h.SSH.Port))
}

// String spells the taint as kubectl does: key=value:Effect, or key:Effect.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect
	}
	return t.Key + "=" + t.Value + ":" + t.Effect
}

func (c *Cluster) completeHosts(at, shared *place, dir string) {
	if len(c.Hosts) == 0 {
		at.fault(`is required; list at least one host, as in "- address: 192.0.2.11"`)
		return
	}
	role := Worker
	if len(c.Hosts) == 1 {
		role = ControlPlane
	}
	mayControl := false
	for i := range c.Hosts {
		h, at := &c.Hosts[i], at.index(i)
		h.Role = cmp.Or(h.Role, role)
		h.complete(at)
		h.SSH.complete(at.key("ssh"), dir)
		h.SSH.inherit(c.SSH)
		if shared.key("keyFile").sound() {
			h.SSH.checkPassphraseHasKey(at.key("ssh"))
		}
		mayControl = mayControl || h.Role == ControlPlane || !at.key("role").sound()
	}
	checkDuplicates(at, c.Hosts, shared)
	if !mayControl {
		at.fault(`no host is a control plane; give at least one "role: control-plane"`)
	}
}

func (h *Host) complete(at *place) {
	h.Address = checkAddress(at.key("address"), h.Address, "ssh")
	if internal := at.key("internalAddress"); internal.sound() && !onePerFamily(h.InternalAddress) {
		internal.fault("give at most one IPv4 and one IPv6 address")
	}
	if h.Name = strings.ToLower(h.Name); h.Name != "" && !isDNSName(h.Name) {
		at.key("name").fault("%s is not a valid node name; %s", quote(h.Name), dnsNameRule)
	}
	if strings.EqualFold(string(h.Role), "master") {
		h.Role = ControlPlane
	}
	h.Role = choose(at.key("role"), h.Role, ControlPlane, Worker)
	h.HostKey = checkHostKey(at.key("hostKey"), h.HostKey)
	checkLabels(at.key("labels"), h.Labels)
	checkTaints(at.key("taints"), h.Taints)
	checkSettings(at.key("kubelet"))
}

func onePerFamily(ips []netip.Addr) bool {
	return len(ips) < 2 || len(ips) == 2 && ips[0].Is4() != ips[1].Is4()
}

// ips returns the host's addresses that are known without asking DNS.
func (h *Host) ips() []netip.Addr {
	if ip, ok := parseIP(h.Address); ok {
		return append(slices.Clone(h.InternalAddress), ip)
	}
	return h.InternalAddress
}

func checkTaints(list *place, taints []Taint) {
	seen := firsts[Taint]{}
	for i := range taints {
		t, at := &taints[i], list.index(i)
		if t.Key == "" {
			at.key("key").fault("is required; name the taint")
		}
		checkLabelKey(at.key("key"), t.Key)
		checkLabelValue(at.key("value"), t.Value)
		t.Effect = choose(at.key("effect"), t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		if first := seen.before(Taint{Key: t.Key, Effect: t.Effect}, at); first != nil && at.sound() {
			at.fault("has the same key and effect as %s; keep one of them", first)
		}
	}
}

// firsts remembers where each value first appeared.
type firsts[K comparable] map[K]*place

// before returns the place that had the value before this one, or nil.
func (f firsts[K]) before(value K, at *place) *place {
	first := f[value]
	if first == nil {
		f[value] = at
	}
	return first
}

// route tells machines apart: private addresses repeat behind different bastions.
type route struct {
	address, bastion  string
	port, bastionPort int
}

func (h *Host) route() route {
	r := route{address: h.Address, port: h.SSH.Port}
	if b := h.SSH.Bastion; b != nil {
		r.bastion, r.bastionPort = b.Address, b.Port
	}
	return r
}

func checkDuplicates(list *place, hosts []Host, shared *place) {
	routes, ids, internals := firsts[route]{}, firsts[string]{}, firsts[netip.Addr]{}
	for i := range hosts {
		h, at := &hosts[i], list.index(i)
		routed := at.key("address").sound()
		for _, ssh := range []*place{shared, at.key("ssh")} {
			routed = routed && ssh.key("port").sound() && ssh.key("bastion").sound()
		}
		identified := at.key("name").sound() && (routed || h.Name != "")
		internalsSound := at.key("internalAddress").sound()

		if routed {
			if first := routes.before(h.route(), at); first != nil {
				at.fault("duplicate host: %s is also %s; list each machine once", h.Address, first)
			}
		}
		if identified {
			if first := ids.before(h.ID(), at); first != nil {
				at.fault("duplicate host: %s also names %s; give each host its own name", quote(h.ID()), first)
			}
		}
		if internalsSound {
			for _, ip := range h.InternalAddress {
				if first := internals.before(ip, at); first != nil {
					at.fault("duplicate host: internalAddress %s also belongs to %s; give each host its own", ip, first)
				}
			}
		}
	}
}
