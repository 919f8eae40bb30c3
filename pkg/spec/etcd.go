package spec

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
)

// Etcd describes an etcd that Slipway does not run.
type Etcd struct {
	External *ExternalEtcd `json:"external,omitempty"`
}

// ExternalEtcd is an etcd cluster outside the control planes.
type ExternalEtcd struct {
	// Endpoints are client URLs, each with its port.
	Endpoints []string `json:"endpoints"`
}

func (e *Etcd) complete(at *place) {
	if e.External == nil {
		return
	}
	at = at.dotted("external.endpoints")
	if len(e.External.Endpoints) == 0 {
		at.fault("is required; list etcd's client URLs, such as https://192.0.2.31:2379")
	}
	for i, endpoint := range e.External.Endpoints {
		u, err := url.Parse(endpoint)
		if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.User != nil {
			at.index(i).fault("is not a URL such as https://192.0.2.31:2379")
			continue
		}
		host, ok := canonicalHost(u.Hostname())
		port, err := strconv.ParseUint(cmp.Or(u.Port(), "2379"), 10, 16)
		if !ok || err != nil || port == 0 {
			at.index(i).fault("has no valid host and port; write it as https://192.0.2.31:2379")
		}
		e.External.Endpoints[i] = u.Scheme + "://" + net.JoinHostPort(host, strconv.FormatUint(port, 10))
	}
}
