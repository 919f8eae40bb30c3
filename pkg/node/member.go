package node

import (
	"net/netip"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Member is a host's place in a cluster. It stays on record when the host is left out of the file.
type Member struct {
	// Name is the name of its Kubernetes Node.
	Name string    `json:"name"`
	Role spec.Role `json:"role"`
	// Host is its spec.Host.ID in Submission, which is the last one that listed it.
	Host       string `json:"host"`
	Submission string `json:"submission"`
	// Address is what SSH connects to.
	Address string `json:"address"`
	// IPs and PodCIDRs have one entry for each IP family of the cluster, the primary family first.
	IPs      []netip.Addr   `json:"ips"`
	PodCIDRs []netip.Prefix `json:"podCIDRs,omitempty"`
}

// IsControlPlane reports whether the member runs an API server.
func (m Member) IsControlPlane() bool { return m.Role == spec.ControlPlane }

// ControlPlanes returns the members that run an API server, in order.
func ControlPlanes(members []Member) []Member {
	var planes []Member
	for _, m := range members {
		if m.IsControlPlane() {
			planes = append(planes, m)
		}
	}
	return planes
}

// Phase says how far a cluster's creation has come. It only moves forward.
type Phase string

// The phases, in order.
const (
	// Planned clusters have members, and no API server is known to have run.
	Planned Phase = "planned"
	// Initialized clusters hold data: "kubeadm init" has succeeded.
	Initialized Phase = "initialized"
	// Created clusters have been seen to work.
	Created Phase = "created"
)

// HoldsData reports whether a cluster in this phase has ever had a working control plane.
func (p Phase) HoldsData() bool { return p == Initialized || p == Created }
