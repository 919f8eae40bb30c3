package netindex

import (
	"slices"
	"strings"
)

// Owner is who holds a lease: cluster/NAME, cluster/NAME/host/HOST, cluster/NAME/addon/ADDON or
// reservation/NAME. A cluster includes its hosts and add-ons.
type Owner string

// ClusterOwner returns the owner that stands for a cluster.
func ClusterOwner(cluster string) Owner { return Owner("cluster/" + cluster) }

// HostOwner returns the owner that stands for a host of a cluster.
func HostOwner(cluster, host string) Owner { return ClusterOwner(cluster) + Owner("/host/"+host) }

// AddonOwner returns the owner that stands for an add-on of a cluster.
func AddonOwner(cluster, addon string) Owner { return ClusterOwner(cluster) + Owner("/addon/"+addon) }

// ReservationOwner returns the owner that stands for something a person has reserved.
func ReservationOwner(name string) Owner { return Owner("reservation/" + name) }

// ParseOwner checks the text of an owner.
func ParseOwner(text string) (Owner, error) {
	parts := strings.Split(text, "/")
	root := len(parts) == 2 && (parts[0] == "cluster" || parts[0] == "reservation")
	nested := len(parts) == 4 && parts[0] == "cluster" && (parts[2] == "host" || parts[2] == "addon")
	if (!root && !nested) || slices.Contains(parts, "") || !isWord(text) {
		return "", invalid("%q is not an owner", text).
			Fix("Write cluster/NAME, cluster/NAME/host/HOST, cluster/NAME/addon/ADDON or reservation/NAME.")
	}
	return Owner(text), nil
}

// Root returns the cluster of a host or an add-on, and any other owner itself.
func (o Owner) Root() Owner {
	if parts := strings.SplitN(string(o), "/", 3); len(parts) == 3 {
		return Owner(parts[0] + "/" + parts[1])
	}
	return o
}

// cluster returns the name of the owner's cluster, or "" for a reservation.
func (o Owner) cluster() string {
	if name, ok := strings.CutPrefix(string(o.Root()), "cluster/"); ok {
		return name
	}
	return ""
}
