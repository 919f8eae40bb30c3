package portcheck

import (
	"fmt"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Port is a port of one protocol.
type Port struct {
	Number   int    `json:"port"`
	Protocol string `json:"protocol"`
}

func (p Port) String() string { return fmt.Sprint(p.Number, "/", p.Protocol) }

func tcp(number int) Port { return Port{number, "tcp"} }
func udp(number int) Port { return Port{number, "udp"} }

// service is something that listens on a port of some hosts.
type service struct {
	Port
	purpose string
	// holders are the programs that may already have the port. If there are none, any may.
	holders []string
}

var (
	apiServer  = service{tcp(6443), "the Kubernetes API", []string{"kube-apiserver"}}
	etcdClient = service{tcp(2379), "etcd's clients", []string{"etcd"}}
	etcdPeer   = service{tcp(2380), "etcd's peers", []string{"etcd"}}
	kubelet    = service{tcp(10250), "the kubelet", []string{"kubelet"}}
	// gauge carries the MTU probes of a plugin that has no UDP port. A firewall need not let it through.
	gauge = service{udp(10250), "the path MTU", nil}
)

// Kernel is the holder of a socket that belongs to no process, such as that of a VXLAN device.
const Kernel = "the kernel"

// network is what a plugin needs between nodes. Its first service carries the pods' packets.
type network struct {
	services []service
	// overhead is what it adds to each packet, in IPv4.
	overhead int
}

func vxlan(port int) service { return service{udp(port), "VXLAN", []string{Kernel}} }

var networks = map[spec.Plugin]network{
	spec.Flannel: {[]service{vxlan(8472)}, 50},
	spec.Canal:   {[]service{vxlan(8472)}, 50},
	spec.Calico:  {[]service{vxlan(4789), {tcp(179), "BGP", []string{"bird", "bird6"}}}, 50},
	spec.Cilium:  {[]service{vxlan(8472), {tcp(4240), "Cilium's health checks", []string{"cilium-agent"}}}, 50},
	spec.Weave: {[]service{
		vxlan(6784), {tcp(6783), "Weave's control plane", []string{"weaver"}}, {udp(6783), "Weave's fallback", []string{"weaver"}},
	}, 50},
}

func servicesOf(role spec.Role, plugin spec.Plugin, stackedEtcd bool) []service {
	services := []service{kubelet}
	if role == spec.ControlPlane {
		if services = append(services, apiServer); stackedEtcd {
			services = append(services, etcdClient, etcdPeer)
		}
	}
	return append(services, networks[plugin].services...)
}

// PortsOf returns the ports that Kubernetes and a network plugin open to other hosts on a node.
func PortsOf(role spec.Role, plugin spec.Plugin, stackedEtcd bool) []Port {
	var ports []Port
	for _, s := range servicesOf(role, plugin, stackedEtcd) {
		ports = append(ports, s.Port)
	}
	return ports
}

// Expected reports whether the program that holds a port is the one that Kubernetes or the plugin would run there.
// Any program may hold a port that is neither's.
func Expected(port Port, holder string, role spec.Role, c *spec.Cluster) bool {
	for _, s := range servicesOf(role, c.Network.Plugin, c.Etcd.External == nil) {
		if s.Port == port {
			return slices.Contains(s.holders, holder)
		}
	}
	return true
}
