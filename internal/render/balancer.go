package render

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	// BalancerPort is where each node's own balancer listens, on loopback. On a control plane the API server has APIPort.
	BalancerPort = 7445

	balancerPath     = ConfigDir + "/balancer/haproxy.cfg"
	balancerUnitPath = unitDir + "/" + BalancerUnit
	// BalancerLoadedPath is a copy of the configuration that the balancer was last told to load.
	BalancerLoadedPath = remote.StateDir + "/balancer.loaded"
)

// ControlPlaneEndpoint is the host and port by which nodes reach the API.
func ControlPlaneEndpoint(c *spec.Cluster) string {
	if c.API.LoadBalancer != "" {
		return c.API.LoadBalancer
	}
	return fmt.Sprint(Endpoint(c.Name), ":", BalancerPort)
}

// Balancer returns the configuration and the unit of the HAProxy through which a node reaches the API servers.
func (n Node) Balancer() (config, unit remote.File) {
	var servers []string
	for _, plane := range node.ControlPlanes(n.Members) {
		servers = append(servers, fmt.Sprintf("  server %s %s", plane.Name, netip.AddrPortFrom(plane.IPs[0], APIPort)))
	}
	text := []string{
		"# For the image " + n.Spec.Images.HAProxy,
		"global",
		"  maxconn 2000",
		"  nbthread 1",
		"  hard-stop-after 5m",
		"defaults",
		"  mode tcp",
		"  retries 3",
		"  option redispatch 1",
		"  timeout connect 3s",
		"  timeout check 5s",
		// As long as the kubelet lets an idle exec or log stream stand.
		"  timeout client 4h",
		"  timeout server 4h",
		"frontend api",
		fmt.Sprint("  bind 127.0.0.1:", BalancerPort),
		// An API server that is not ready is better than none.
		"  use_backend any if { nbsrv(ready) eq 0 }",
		"  default_backend ready",
		"backend ready",
		"  option httpchk GET /readyz",
		// A server that allows no anonymous request is at least up.
		"  http-check expect status 200,401,403",
		// Clients verify the server themselves. Cutting their connections to a dead one saves them a long time-out.
		"  default-server check check-ssl verify none inter 3s fastinter 1s fall 3 rise 1 on-marked-down shutdown-sessions",
	}
	text = slices.Concat(text, servers, []string{"backend any"}, servers)
	return lines(balancerPath, text...), static(BalancerUnit, balancerUnitPath, 0o644)
}
