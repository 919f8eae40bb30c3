package render

import (
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

const (
	conflistPath     = "/etc/cni/net.d/10-slipway.conflist"
	networkPath      = ConfigDir + "/network"
	routesPath       = ConfigDir + "/network.settings"
	networkUnitPath  = unitDir + "/" + NetworkUnit
	networkTimerPath = unitDir + "/" + NetworkTimer
)

type conflist struct {
	CNIVersion string      `json:"cniVersion"`
	Name       string      `json:"name"`
	Plugins    []cniPlugin `json:"plugins"`
}

type cniPlugin struct {
	Type             string          `json:"type"`
	Bridge           string          `json:"bridge,omitempty"`
	IsDefaultGateway bool            `json:"isDefaultGateway,omitempty"`
	HairpinMode      bool            `json:"hairpinMode,omitempty"`
	MTU              int             `json:"mtu,omitempty"`
	IPAM             *cniIPAM        `json:"ipam,omitempty"`
	Capabilities     map[string]bool `json:"capabilities,omitempty"`
}

type cniIPAM struct {
	Type    string       `json:"type"`
	DataDir string       `json:"dataDir"`
	Ranges  [][]cniRange `json:"ranges"`
}

type cniRange struct {
	Subnet netip.Prefix `json:"subnet"`
}

// Bridge returns the files of the built-in network: pods on a bridge, and a route to each other node's pods.
//
// The plugin's own ipMasq is not used, because it would also hide a pod's address from pods on other nodes.
func (n Node) Bridge() ([]remote.File, error) {
	// Leases are kept in /run, so that those of pods which died with the host are not lost for good.
	ipam := &cniIPAM{Type: "host-local", DataDir: "/run/slipway-cni"}
	var settings []string
	for i, own := range n.Self.PodCIDRs {
		ipam.Ranges = append(ipam.Ranges, []cniRange{{Subnet: own}})
		settings = append(settings, fmt.Sprintf("pods %d %s %s", family(own.Addr()), own, n.Spec.Network.PodCIDR[i].CIDR))
		for _, peer := range n.Members {
			// A peer that was left out while the cluster gained a family has no address in it yet.
			if peer.Name != n.Self.Name && i < len(peer.IPs) {
				settings = append(settings, fmt.Sprintf("route %d %s %s", family(own.Addr()), peer.PodCIDRs[i], peer.IPs[i]))
			}
		}
	}
	address, _ := n.Facts.Lookup(n.Self.IPs[0])
	config, err := json.MarshalIndent(conflist{CNIVersion: "1.0.0", Name: "slipway", Plugins: []cniPlugin{
		{Type: "bridge", Bridge: "slipway0", IsDefaultGateway: true, HairpinMode: true, MTU: address.MTU, IPAM: ipam},
		{Type: "portmap", Capabilities: map[string]bool{"portMappings": true}},
	}}, "", "  ")
	return []remote.File{
		lines(routesPath, settings...),
		static("network.sh", networkPath, 0o755),
		static(NetworkUnit, networkUnitPath, 0o644),
		static(NetworkTimer, networkTimerPath, 0o644),
		remote.FileOf(conflistPath, 0o644, append(config, '\n')),
	}, err
}
