package starter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/workflows"
)

// clusterReport is what status, list and the end of an operation print as JSON. Until a plan has been
// accepted, and after a reset, it has only the name, the operation and the conditions.
type clusterReport struct {
	Name       string             `json:"name"`
	Labels     map[string]string  `json:"labels,omitempty"`
	Phase      node.Phase         `json:"phase,omitempty"`
	Version    string             `json:"version,omitempty"`
	API        string             `json:"api,omitempty"`
	Hosts      []hostReport       `json:"hosts"`
	Operation  progress.Operation `json:"operation"`
	Conditions []metav1.Condition `json:"conditions"`
	// UI is the operation's page in the Web UI, if the engine was asked.
	UI string `json:"ui,omitempty"`
}

type hostReport struct {
	Name     string         `json:"name"`
	Role     spec.Role      `json:"role"`
	Address  string         `json:"address"`
	IPs      []netip.Addr   `json:"ips"`
	PodCIDRs []netip.Prefix `json:"podCIDRs,omitempty"`
}

func (a *app) reportCluster(ctx context.Context, s *sighting, text func(*clusterReport) string) error {
	r, err := a.newReport(ctx, s)
	if err != nil {
		return err
	}
	return a.report(r, func() string { return text(r) })
}

func (a *app) newReport(ctx context.Context, s *sighting) (*clusterReport, error) {
	r := &clusterReport{
		Name: s.cluster, Hosts: []hostReport{}, Operation: s.Operation, Conditions: []metav1.Condition{progressing(&s.Operation)}, UI: a.runURL(s),
	}
	cluster, err := a.store.Cluster(ctx, s.cluster)
	if errors.Is(err, store.ErrNotFound) {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	submission, err := a.store.Submission(ctx, cluster.Submission)
	if err != nil {
		return nil, err
	}
	members, err := a.store.Members(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	r.Labels, r.Phase, r.Version, r.API = submission.Cluster.Labels, cluster.Phase, submission.Cluster.Kubernetes.Version, apiURL(&submission.Cluster, members)
	for _, m := range members {
		r.Hosts = append(r.Hosts, hostReport{Name: m.Name, Role: m.Role, Address: m.Address, IPs: m.IPs, PodCIDRs: m.PodCIDRs})
	}
	return r, nil
}

func progressing(op *progress.Operation) metav1.Condition {
	reasons := map[progress.State]string{
		progress.Running: "Running", progress.Paused: "Paused", progress.Parked: "Parked",
		progress.Succeeded: "Succeeded", progress.Failed: "Failed", progress.Aborted: "Aborted",
	}
	condition := metav1.Condition{
		Type: "Progressing", Status: metav1.ConditionTrue, Reason: reasons[op.State],
		Message: fmt.Sprintf("%s by %s: %s", op.Kind, op.Requester, op.State), LastTransitionTime: metav1.NewTime(op.Started),
	}
	if op.State.Ended() {
		condition.Status, condition.LastTransitionTime = metav1.ConditionFalse, metav1.NewTime(op.Ended)
	}
	return condition
}

// apiURL uses the user's load balancer, or else the address by which the operator reaches the first control plane over SSH.
func apiURL(c *spec.Cluster, members []node.Member) string {
	if c.API.LoadBalancer != "" {
		return "https://" + c.API.LoadBalancer
	}
	planes := node.ControlPlanes(members)
	if len(planes) == 0 {
		return ""
	}
	address := planes[0].Address
	// Loopback means that Slipway runs on this host, and a kubeconfig should work from others too.
	if ip, _ := netip.ParseAddr(address); ip.IsLoopback() || address == "localhost" {
		address = planes[0].IPs[0].String()
	}
	return "https://" + net.JoinHostPort(address, strconv.Itoa(render.APIPort))
}

func (a *app) runURL(s *sighting) string {
	if a.engine.UI == "" {
		return ""
	}
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history", a.engine.UI, engine.Namespace, url.PathEscape(workflows.ID(s.cluster)), s.run)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
