package alloc

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// NodePorts is the activity that completes a netindex.NodePortAsk with its cluster's range and the ports in use there.
const NodePorts plan.Action = "node-ports"

func nodePorts(ctx context.Context, c *activities.Call, ask netindex.NodePortAsk) (netindex.NodePortAsk, error) {
	record, err := c.Record(ctx)
	if err != nil {
		return ask, err
	}
	if record.Spec == nil {
		return ask, fault.New(fault.Invalid, "the cluster %s does not exist", c.Cluster).Fix("See: slipway list")
	}
	if text := render.APIServerArg(record.Spec, "service-node-port-range"); text != "" {
		if ask.Range, err = netindex.ParsePortRange(text); err != nil {
			return ask, err
		}
	}
	if !record.Phase.HoldsData() {
		return ask, nil
	}
	api, err := c.API(ctx, record.Members)
	if err != nil {
		return ask, err
	}
	services, err := api.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return ask, fmt.Errorf("list the NodePorts in use in %s: %w", c.Cluster, err)
	}
	use := func(port int32) {
		if port != 0 {
			ask.InUse = append(ask.InUse, netindex.PortRange{First: int(port), Last: int(port)})
		}
	}
	for _, service := range services.Items {
		use(service.Spec.HealthCheckNodePort)
		for _, port := range service.Spec.Ports {
			use(port.NodePort)
		}
	}
	return ask, nil
}
