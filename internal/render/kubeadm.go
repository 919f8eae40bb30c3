package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	// PatchDir holds kubeadm's patches.
	PatchDir      = ConfigDir + "/patches"
	discoveryPath = ConfigDir + "/discovery.conf"
)

// InitConfig returns the configuration for "kubeadm init". It holds no token.
func (n Node) InitConfig() ([]byte, error) {
	k := n.Spec.Kubernetes
	args, err := n.controllerManagerArgs()
	if err != nil {
		return nil, err
	}
	return documents(
		document{base: initConfiguration{
			TypeMeta: kubeadmKind("InitConfiguration"),
			// kubeadm insists on making a token. Nobody sees this one, and each join gets its own.
			BootstrapTokens:  []tokenRequest{{TTL: "1m0s"}},
			SkipPhases:       []string{"show-join-command"},
			LocalAPIEndpoint: n.apiEndpoint(),
			NodeRegistration: n.registration(),
			Patches:          n.patchDir(),
		}},
		document{n.clusterConfiguration(), []spec.Settings{k.Kubeadm, args}},
		document{kubeletConfiguration{
			TypeMeta:     metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"},
			CgroupDriver: "systemd",
		}, []spec.Settings{k.Kubelet}},
		document{
			metav1.TypeMeta{APIVersion: "kubeproxy.config.k8s.io/v1alpha1", Kind: "KubeProxyConfiguration"},
			[]spec.Settings{k.KubeProxy},
		},
	)
}

// ClusterConfig returns the part of InitConfig that names the cluster's images.
func (n Node) ClusterConfig() ([]byte, error) {
	return documents(document{n.clusterConfiguration(), []spec.Settings{n.Spec.Kubernetes.Kubeadm}})
}

// InitDigest identifies everything that "kubeadm init" is given.
func (n Node) InitDigest() (string, error) {
	config, err := n.InitConfig()
	for _, patch := range n.Patches() {
		config = fmt.Append(config, patch.Path, patch.SHA256)
	}
	sum := sha256.Sum256(config)
	return hex.EncodeToString(sum[:]), err
}

// JoinConfig returns the configuration for "kubeadm join". It holds the token, and needs the file from Discovery.
func (n Node) JoinConfig(token string) ([]byte, error) {
	join := joinConfiguration{
		TypeMeta:         kubeadmKind("JoinConfiguration"),
		Discovery:        discovery{File: fileDiscovery{KubeConfigPath: discoveryPath}, TLSBootstrapToken: token},
		NodeRegistration: n.registration(),
		Patches:          n.patchDir(),
	}
	if n.Self.IsControlPlane() {
		join.ControlPlane.LocalAPIEndpoint = n.apiEndpoint()
	}
	return documents(document{base: join})
}

// Discovery returns the file from which a joining node learns the API's name and the CA to verify it with.
func (n Node) Discovery(ca []byte) (remote.File, error) {
	data, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
		"": {Server: "https://" + ControlPlaneEndpoint(n.Spec), CertificateAuthorityData: ca},
	}})
	return remote.FileOf(discoveryPath, 0o600, data), err
}

// Patches returns the cluster's patches, and then the host's own kubelet settings, named so that
// kubeadm applies them in that order.
func (n Node) Patches() []remote.File {
	list := slices.Clone(n.Spec.Kubernetes.Patches)
	if own := n.Host().Kubelet; len(own) > 0 {
		list = append(list, spec.Patch{Target: "kubeletconfiguration", Type: "merge", Patch: own})
	}
	files := make([]remote.File, len(list))
	for i, patch := range list {
		files[i] = remote.FileOf(fmt.Sprintf("%s/%s%04d+%s.json", PatchDir, patch.Target, i, patch.Type), 0o600, patch.Patch)
	}
	return files
}

func (n Node) patchDir() patches {
	if len(n.Patches()) == 0 {
		return patches{}
	}
	return patches{Directory: PatchDir}
}

func (n Node) apiEndpoint() apiEndpoint {
	return apiEndpoint{AdvertiseAddress: n.Self.IPs[0].String(), BindPort: APIPort}
}

func (n Node) registration() nodeRegistration {
	return nodeRegistration{
		Name:                  n.Self.Name,
		CRISocket:             "unix:///run/containerd/containerd.sock",
		Taints:                n.taints(),
		KubeletExtraArgs:      []arg{{"node-ip", commaList(n.Self.IPs)}},
		IgnorePreflightErrors: n.Spec.IgnoredByKubeadm(),
		// An earlier step has pulled the images. kubeadm would add its own pause image, also where another is set.
		ImagePullPolicy: "Never",
	}
}

func (n Node) clusterConfiguration() clusterConfiguration {
	c := n.Spec
	// localhost serves people who reach the API through an SSH tunnel.
	sans := append([]string{"localhost", "127.0.0.1", Endpoint(c.Name)}, c.Kubernetes.ExtraSANs...)
	for _, plane := range node.ControlPlanes(n.Members) {
		sans = append(sans, plane.Address)
		for _, ip := range plane.IPs {
			sans = append(sans, ip.String())
		}
	}
	slices.Sort(sans)
	return clusterConfiguration{
		TypeMeta:             kubeadmKind("ClusterConfiguration"),
		ClusterName:          c.Name,
		KubernetesVersion:    "v" + c.Kubernetes.Version,
		ControlPlaneEndpoint: ControlPlaneEndpoint(n.Spec),
		ImageRepository:      c.Images.Registry,
		Networking: networking{
			PodSubnet:     commaList(c.Network.PodCIDR.Prefixes()),
			ServiceSubnet: commaList(c.Network.ServiceCIDR.Prefixes()),
			DNSDomain:     c.Network.DNSDomain,
		},
		APIServer: apiServer{CertSANs: slices.Compact(sans)},
		Etcd:      etcd{Local: splitImage(c.Images.Etcd)},
		DNS:       splitImage(c.Images.CoreDNS),
	}
}

// controllerManagerArgs puts Slipway's arguments before the user's, because a merge replaces a list whole.
func (n Node) controllerManagerArgs() (spec.Settings, error) {
	var settings controllerManagerArgs
	if user := n.Spec.Kubernetes.Kubeadm; len(user) > 0 {
		if err := json.Unmarshal(user, &settings); err != nil {
			return nil, fmt.Errorf("kubernetes.kubeadm: %w", err)
		}
	}
	own, err := nodeMaskArgs(n.Spec)
	if err != nil {
		return nil, err
	}
	if n.Spec.Network.Plugin == spec.Bridge {
		// Each node's range is fixed in the plan, so that routes can be laid before the node exists.
		own = append(own, arg{"allocate-node-cidrs", "false"})
	}
	settings.ControllerManager.ExtraArgs = append(own, settings.ControllerManager.ExtraArgs...)
	return json.Marshal(settings)
}

// APIServerArg returns the value that the cluster file gives one of the API server's flags, if any.
func APIServerArg(c *spec.Cluster, name string) (value string) {
	var settings struct {
		APIServer struct {
			ExtraArgs []arg `json:"extraArgs"`
		} `json:"apiServer"`
	}
	_ = json.Unmarshal(c.Kubernetes.Kubeadm, &settings) // The file's checks have seen to its form.
	for _, a := range settings.APIServer.ExtraArgs {
		if a.Name == name {
			value = a.Value
		}
	}
	return value
}

// splitImage turns REPOSITORY/NAME:TAG into the two parts that kubeadm puts around a name of its own.
func splitImage(reference string) imageMeta {
	if reference == "" {
		return imageMeta{}
	}
	repository, name := path.Split(reference)
	_, tag, _ := strings.Cut(name, ":")
	return imageMeta{ImageRepository: strings.TrimSuffix(repository, "/"), ImageTag: tag}
}

// document is a value with JSON merge patches to lay over it.
type document struct {
	base any
	over []spec.Settings
}

func documents(list ...document) ([]byte, error) {
	texts := make([][]byte, len(list))
	for i, doc := range list {
		data, err := json.Marshal(doc.base)
		for _, patch := range doc.over {
			if err == nil && len(patch) > 0 {
				data, err = jsonpatch.MergePatch(data, patch)
			}
		}
		if err != nil {
			return nil, err
		}
		if texts[i], err = yaml.JSONToYAML(data); err != nil {
			return nil, err
		}
	}
	return bytes.Join(texts, []byte("---\n")), nil
}
