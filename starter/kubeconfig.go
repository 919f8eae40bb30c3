package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/store"
)

type kubeconfigOptions struct {
	server string
	life   time.Duration
	merge  bool
}

func (a *app) kubeconfigCommand() *cobra.Command {
	var o kubeconfigOptions
	cmd := a.onCluster("kubeconfig", "Print an administrator's kubeconfig", func(ctx context.Context, name string) error {
		config, err := a.kubeconfig(ctx, name, o)
		if err != nil {
			return err
		}
		if o.merge {
			return a.mergeKubeconfig(config)
		}
		text, err := clientcmd.Write(*config)
		if err == nil {
			_, err = a.stdout.Write(text)
		}
		return err
	})
	cmd.Flags().StringVar(&o.server, "server", "", "the API's `URL`, if not the first control plane's SSH address")
	cmd.Flags().DurationVar(&o.life, "ttl", 365*24*time.Hour, "how long the certificate lasts")
	cmd.Flags().BoolVar(&o.merge, "merge", false, "add it to $KUBECONFIG or ~/.kube/config instead of printing it")
	return cmd
}

// contextName cannot clash with an entry that another tool has made.
func contextName(cluster string) string { return "slipway-" + cluster }

func (a *app) kubeconfig(ctx context.Context, name string, o kubeconfigOptions) (*clientcmdapi.Config, error) {
	if server, err := url.Parse(o.server); o.server != "" && (err != nil || server.Scheme != "https" || server.Host == "") {
		return nil, exit(exitInvalid, "--server %q is not a URL such as https://192.0.2.11:6443.", o.server)
	}
	if o.life <= 0 {
		return nil, exit(exitInvalid, "--ttl must be more than zero.")
	}
	if _, err := a.lastOperation(ctx, name); err != nil {
		return nil, err
	}
	cluster, err := a.store.Cluster(ctx, name)
	if errors.Is(err, store.ErrNotFound) || (err == nil && !cluster.Phase.HoldsData()) {
		return nil, exit(exitFailed, "%s has no API yet. See: slipway status %[1]s", name)
	} else if err != nil {
		return nil, err
	}
	members, err := a.store.Members(ctx, name)
	if err != nil {
		return nil, err
	}
	secret, err := a.store.Secret(ctx, name, pki.SecretName)
	if err != nil {
		return nil, err
	}
	ca, err := pki.Decode(secret)
	if err != nil {
		return nil, err
	}
	// Unlike system:masters, this group's rights can be taken away again.
	admin, err := ca.Client(requester(), "kubeadm:cluster-admins", o.life)
	if err != nil {
		return nil, err
	}
	submission, err := a.store.Submission(ctx, cluster.Submission)
	if err != nil {
		return nil, err
	}
	server := cmp.Or(o.server, apiURL(&submission.Cluster, members))
	if bastion := submission.Targets[node.ControlPlanes(members)[0].Host].Bastion; bastion != nil && o.server == "" {
		a.sayf("The cluster is behind a bastion. If you have no route to it, add --server https://127.0.0.1:6443 and keep this running:\n"+
			"  ssh -N -L 6443:%s -p %d %s@%s", strings.TrimPrefix(server, "https://"), bastion.Port, bastion.User, bastion.Address)
	}

	id := contextName(name)
	return &clientcmdapi.Config{
		CurrentContext: id,
		Contexts:       map[string]*clientcmdapi.Context{id: {Cluster: id, AuthInfo: id}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{id: {ClientCertificateData: admin.Public, ClientKeyData: admin.Private}},
		// Every API server's certificate has the endpoint's name, so any route to any of them verifies.
		Clusters: map[string]*clientcmdapi.Cluster{id: {
			Server: server, TLSServerName: render.Endpoint(name), CertificateAuthorityData: ca.Cluster.Public,
		}},
	}, nil
}

// mergeKubeconfig leaves the current context alone: the next kubectl must not reach another cluster by surprise.
func (a *app) mergeKubeconfig(config *clientcmdapi.Config) error {
	files := clientcmd.NewDefaultPathOptions()
	merged, err := files.GetStartingConfig()
	if err != nil {
		return fmt.Errorf("read your kubeconfig, which was left as it is: %w", err)
	}
	maps.Copy(merged.Clusters, config.Clusters)
	maps.Copy(merged.AuthInfos, config.AuthInfos)
	maps.Copy(merged.Contexts, config.Contexts)
	merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
	if err := clientcmd.ModifyConfig(files, *merged, false); err != nil {
		return err
	}
	a.sayf("Added the context %s to %s.", config.CurrentContext, files.GetDefaultFilename())
	return nil
}
