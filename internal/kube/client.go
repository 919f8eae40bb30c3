package kube

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway-k8s/slipway/internal/pki"
)

// Dial opens a connection to some API server of the cluster.
type Dial func(ctx context.Context) (net.Conn, error)

// Connect returns an administrator's client, and a function that closes its connections. However dial
// gets there, the server must prove to be endpoint under the cluster's CA.
func Connect(endpoint string, ca *pki.Authorities, dial Dial) (kubernetes.Interface, func(), error) {
	// system:masters works before kubeadm has bound any role. The key never leaves memory.
	identity, err := ca.Client("slipway", "system:masters", 24*time.Hour)
	if err != nil {
		return nil, nil, err
	}
	config := &rest.Config{
		Host:            "https://" + endpoint,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca.Cluster.Public, CertData: identity.Public, KeyData: identity.Private},
		UserAgent:       "slipway",
		Timeout:         15 * time.Second,
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, nil, err
	}
	transport := utilnet.SetTransportDefaults(&http.Transport{
		TLSClientConfig: tlsConfig,
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		Proxy:           func(*http.Request) (*url.URL, error) { return nil, nil },
	})
	client, err := kubernetes.NewForConfigAndClient(config, &http.Client{Transport: transport, Timeout: config.Timeout})
	return client, transport.CloseIdleConnections, err
}
