package portcheck

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Round is one pass of listening, probing and collecting.
type Round struct {
	// Nonce is eight hexadecimal digits that tell this round's listeners and probes from all others.
	Nonce string
	// Hosts are the names of the site's hosts, in order.
	Hosts []string
	Paths []Path
	Notes []string
	// Tasks is keyed by name, and has the hosts that take part, and the Operator.
	Tasks map[string]*Task
	// Faults says, by name, why a host cannot take part.
	Faults map[string]string
}

// Task is one host's part in a round.
type Task struct {
	ID, Name string
	Role     spec.Role
	// Life is how long its listeners last if nobody stops them.
	Life      time.Duration
	Listeners []Listener
	Probes    []Probe
}

// Listener is a port on which probes are awaited.
type Listener struct {
	Port
	// Spare is false for a port that Kubernetes may want back at any moment, and that is left as it is.
	Spare bool
	// Tokens are the beginnings of the datagrams that may come.
	Tokens []string
}

// Probe is a try at one of the round's paths.
type Probe struct {
	Index int
	// To is the target's ID, if it is a host.
	To      string
	Address string
	Port
	// Anyone may answer: on a live node, a hostPort or a NodePort takes a connection past any listener.
	Anyone bool
	// Datagrams are for UDP. The first is small.
	Datagrams []Datagram
}

// Datagram is a token, padded until the IP packet has Size bytes.
type Datagram struct {
	Token         string
	Size, Payload int
}

// TokenLength is the length of every token, so that a packet filter can match it at a fixed place.
const TokenLength = 16

// commonMTUs are tried, to tell how large a packet a path does carry.
var commonMTUs = []int{9000, 1500, 1492, 1450, 1420, 1400, 1350, 1280, 1200, 1000, 576}

// NewRound divides a site's paths among its hosts. With measure, it also tries smaller packets than paths must carry.
func NewRound(site *Site, nonce string, measure bool) *Round {
	r := &Round{Nonce: nonce, Tasks: map[string]*Task{}, Faults: map[string]string{}}
	r.Paths, r.Notes = site.Matrix()
	hosts := map[string]Host{Operator: {Name: Operator}}
	for _, host := range site.Hosts {
		r.Hosts = append(r.Hosts, host.Name)
		if hosts[host.Name] = host; host.Fault != "" {
			r.Faults[host.Name] = host.Fault
		}
	}
	task := func(h Host) *Task {
		if r.Tasks[h.Name] == nil {
			r.Tasks[h.Name] = &Task{ID: h.ID, Name: h.Name, Role: h.Role, Life: time.Minute + time.Duration(len(site.Hosts))*time.Second}
		}
		return r.Tasks[h.Name]
	}

	for i, path := range r.Paths {
		from, to := hosts[path.From], hosts[path.To]
		if from.Fault != "" || to.Fault != "" {
			continue
		}
		probe := Probe{Index: i, To: to.ID, Address: path.Address, Port: path.Port, Anyone: to.Live}
		if path.Protocol == "udp" {
			probe.Datagrams = r.datagrams(i, from, to, measure)
		}
		task(from).Probes = append(task(from).Probes, probe)
		if to.Name != "" {
			task(to).await(probe, !to.Live || !slices.Contains(PortsOf(to.Role, site.Cluster.Network.Plugin, true), path.Port))
		}
	}
	return r
}

func (t *Task) await(probe Probe, spare bool) {
	i := slices.IndexFunc(t.Listeners, func(l Listener) bool { return l.Port == probe.Port })
	if i < 0 {
		i, t.Listeners = len(t.Listeners), append(t.Listeners, Listener{Port: probe.Port, Spare: spare})
	}
	for _, datagram := range probe.Datagrams {
		t.Listeners[i].Tokens = append(t.Listeners[i].Tokens, datagram.Token)
	}
}

func (r *Round) datagrams(index int, from, to Host, measure bool) []Datagram {
	path := r.Paths[index]
	family := slices.Index(from.IPs, path.Source)
	headers := 28
	if ip, _ := netip.ParseAddr(path.Address); ip.Is6() {
		headers = 48
	}
	sizes := []int{headers + TokenLength}
	if path.MTU > 0 {
		// The sender would fragment anything larger than its device takes, and that would prove nothing.
		full := min(from.MTUs[family], largestMTU)
		if sizes = append(sizes, full); measure {
			smaller := slices.DeleteFunc(append([]int{to.MTUs[family]}, commonMTUs...), func(size int) bool { return size >= full })
			sizes = append(sizes, smaller...)
		}
	}
	datagrams := make([]Datagram, len(sizes))
	for i, size := range sizes {
		datagrams[i] = Datagram{Token: fmt.Sprintf("%s%07x%x", r.Nonce, index, i), Size: size, Payload: size - headers}
	}
	return datagrams
}

// Greeting is what a host's TCP listeners answer, which shows that a probe has reached that very host.
func Greeting(nonce, id string) string { return nonce + "@" + id }
