package render

import (
	"fmt"
	"net/netip"
	"strconv"

	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// MaxPods returns the kubelet's maxPods under layers of settings, of which later ones win.
func MaxPods(layers ...spec.Settings) int {
	kubelet := struct {
		MaxPods int `json:"maxPods"`
	}{}
	spec.Overlay(&kubelet, layers...)
	if kubelet.MaxPods <= 0 {
		return 110
	}
	return kubelet.MaxPods
}

// NodeMask returns the prefix length of each node's part of one of the cluster's pod ranges.
func NodeMask(c *spec.Cluster, pods netip.Prefix) (int, error) {
	return netindex.NodeMask(pods, MaxPods(c.Kubernetes.Kubelet))
}

// nodeMaskArgs tells the controller manager the masks that are not its defaults. kubeadm checks the pod range by them.
func nodeMaskArgs(c *spec.Cluster) (args []arg, err error) {
	for _, pods := range c.Network.PodCIDR.Prefixes() {
		mask, err := NodeMask(c, pods)
		if err != nil {
			return nil, err
		}
		name := "node-cidr-mask-size"
		if len(c.Network.PodCIDR) > 1 {
			name += fmt.Sprint("-ipv", family(pods.Addr()))
		}
		if (pods.Addr().Is4() && mask != 24) || (pods.Addr().Is6() && mask != 64) {
			args = append(args, arg{name, strconv.Itoa(mask)})
		}
	}
	return args, nil
}
