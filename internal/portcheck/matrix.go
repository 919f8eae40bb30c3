// Package portcheck works out which paths a cluster needs open, and judges what probes of them have shown.
// It is pure: the listening and probing are done by its caller.
package portcheck

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	// MeshLimit is the number of hosts above which a path from every node to every other is sampled.
	MeshLimit = 20
	// Partners is how many others each host then sends to, and hears from.
	Partners = 3
	// largestMTU is that of the largest jumbo frames. Only virtual devices claim more.
	largestMTU = 9216
	// Operator names the machine that Slipway's worker runs on. No node can have this name.
	Operator = "(operator)"
)

// ruled is the purpose of a path that the cluster file asks for.
const ruled = "a rule in checks.ports"

// Site is what is to be checked.
type Site struct {
	Cluster *spec.Cluster
	Hosts   []Host
	// Only, if not empty, limits the check to paths that touch these hosts, by ID.
	Only []string
	// Full checks every pair, however many hosts there are.
	Full bool
}

// Host is one end of paths.
type Host struct {
	ID, Name string
	Role     spec.Role
	// IPs and MTUs have an entry for each IP family of the cluster, unless the host has a Fault.
	IPs  []netip.Addr
	MTUs []int
	// Public is the address by which the operator reaches the host. It is empty behind a bastion.
	Public string
	// Live hosts run Kubernetes, or may start it at any moment. Its ports, and the plugin's, must not be taken.
	Live bool
	// Fault says why the host cannot take part.
	Fault string
}

// Path is a way that must be open. From and To are names.
type Path struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Address string `json:"address,omitempty"`
	Port
	Purpose string `json:"purpose"`
	// Source is the sender's address, for the rule that would open the path.
	Source netip.Addr `json:"source,omitzero"`
	// MTU, if set, is the size of packet that the path must carry. Gauge marks a path that is there for that alone.
	MTU   int  `json:"mtu,omitempty"`
	Gauge bool `json:"gauge,omitempty"`
}

// Matrix returns the paths to check, and notes on what was left out.
func (s *Site) Matrix() (paths []Path, notes []string) {
	m := &matrix{Site: s, seen: map[Path]bool{}}
	all, planes := s.Hosts, s.chosen(string(spec.ControlPlane))

	m.connect(all, planes, apiServer, primary)
	m.connect(planes, all, kubelet, primary)
	if external := s.Cluster.Etcd.External; external == nil {
		m.connect(planes, planes, etcdClient, primary)
		m.connect(planes, planes, etcdPeer, primary)
	} else {
		m.reachEtcd(planes, external.Endpoints)
	}
	plugin := s.Cluster.Network.Plugin
	for i, service := range networks[plugin].services {
		how := everyFamily
		if i == 0 {
			how = carrier
		}
		m.connect(all, all, service, how)
	}
	for _, rule := range s.Cluster.Checks.Ports {
		m.connect(s.chosen(rule.From), s.chosen(rule.To), service{Port{rule.Port, rule.Protocol}, ruled, nil}, everyFamily)
	}
	if plugin == spec.Bridge {
		m.connect(all, all, gauge, carrier)
	}
	m.reachAPI(planes)

	if m.sampled {
		m.notes = append(m.notes, fmt.Sprintf("With more than %d hosts, paths between all nodes were sampled: each host sent to %d others, and heard from %[2]d. "+
			"slipway check ports --full checks every pair.", MeshLimit, Partners))
	}
	if len(s.Only) > 0 && len(s.Only) < len(s.Hosts) {
		m.notes = append(m.notes, fmt.Sprintf("Only the paths of %d of the %d hosts were checked.", len(s.Only), len(s.Hosts)))
	}
	return m.paths, m.notes
}

// chosen returns the hosts that a spec.PortRule's From or To means.
func (s *Site) chosen(word string) []Host {
	return slices.DeleteFunc(slices.Clone(s.Hosts), func(h Host) bool {
		return word != spec.AllHosts && word != string(h.Role) && word != h.ID
	})
}

func (s *Site) concerns(h Host) bool { return len(s.Only) == 0 || slices.Contains(s.Only, h.ID) }

// reach says how a service is reached.
type reach int

const (
	primary     reach = iota // Kubernetes's own parts use a node's first address only.
	everyFamily              // Pods use them all.
	carrier                  // So does what carries their packets, at full size.
)

type matrix struct {
	*Site
	paths   []Path
	seen    map[Path]bool
	notes   []string
	sampled bool
}

func (m *matrix) add(p Path) {
	if key := (Path{From: p.From, To: p.To, Address: p.Address, Port: p.Port}); !m.seen[key] {
		m.seen[key] = true
		m.paths = append(m.paths, p)
	}
}

func (m *matrix) connect(sources, targets []Host, s service, how reach) {
	for from, to := range m.pairs(sources, targets) {
		if from.ID == to.ID || (!m.concerns(from) && !m.concerns(to)) {
			continue
		}
		path := Path{From: from.Name, To: to.Name, Port: s.Port, Purpose: s.purpose, Gauge: s.Port == gauge.Port && how == carrier}
		if from.Fault != "" || to.Fault != "" {
			m.add(path)
			continue
		}
		for family, ip := range to.IPs {
			if path.Address, path.Source = ip.String(), from.IPs[family]; how == carrier {
				path.MTU = max(min(from.MTUs[family], largestMTU), m.leastMTU(ip))
			}
			if m.add(path); how == primary {
				break
			}
		}
	}
}

// leastMTU is the smallest that leaves pods what their IP family requires. Plugins size pods' packets by
// the host's device, so a path must carry that device's MTU too.
func (m *matrix) leastMTU(ip netip.Addr) int {
	overhead := networks[m.Cluster.Network.Plugin].overhead
	switch {
	case ip.Is4():
		return 576 + overhead
	case overhead == 0:
		return 1280
	default:
		return 1280 + overhead + 20
	}
}

// pairs yields every pair, or in a large mesh a sample in which each host is a source and a target Partners times.
func (m *matrix) pairs(sources, targets []Host) func(func(Host, Host) bool) {
	return func(yield func(Host, Host) bool) {
		if m.Full || len(sources) <= MeshLimit || len(targets) <= MeshLimit {
			for _, from := range sources {
				for _, to := range targets {
					if !yield(from, to) {
						return
					}
				}
			}
			return
		}
		m.sampled = true
		// Hosts that are listed together often share a rack, so partners are spread over the list.
		for i := range max(len(sources), len(targets)) {
			for partner := range Partners {
				if !yield(sources[i%len(sources)], targets[(i+1+partner*len(targets)/Partners)%len(targets)]) {
					return
				}
			}
		}
	}
}

func (m *matrix) reachEtcd(planes []Host, endpoints []string) {
	for _, plane := range planes {
		for _, endpoint := range endpoints {
			u, err := url.Parse(endpoint)
			if err != nil || !m.concerns(plane) {
				continue // The cluster file's checks have parsed it.
			}
			number, _ := strconv.Atoi(u.Port())
			path := Path{From: plane.Name, To: "etcd:" + u.Hostname(), Address: u.Hostname(), Port: tcp(number), Purpose: "the external etcd"}
			if plane.Fault == "" {
				path.Source = plane.IPs[0]
			}
			m.add(path)
		}
	}
}

func (m *matrix) reachAPI(planes []Host) {
	for _, plane := range planes {
		switch {
		case !m.concerns(plane):
		case plane.Public == "":
			m.notes = append(m.notes, fmt.Sprintf("The path from this machine to the API on %s was skipped, since that host is behind a bastion.", plane.Name))
		default:
			m.add(Path{From: Operator, To: plane.Name, Address: plane.Public, Port: apiServer.Port, Purpose: apiServer.purpose})
		}
	}
}
