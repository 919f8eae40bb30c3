package spec

import "net"

func (a *API) complete(at *place) {
	if a.LoadBalancer == "" {
		return
	}
	host, port, err := net.SplitHostPort(a.LoadBalancer)
	if err != nil {
		host, port = a.LoadBalancer, "6443"
	}
	host, ok := canonicalHost(host)
	if !ok || !isPort(port) {
		at.key("loadBalancer").fault("must be a host and perhaps a port, such as k8s.example.com:6443, with no https://")
	}
	a.LoadBalancer = net.JoinHostPort(host, port)
}
