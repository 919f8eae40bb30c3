package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The parts of kubeadm's v1beta4 configuration that Slipway sets. Upstream's types cannot be imported
// without all of Kubernetes.

func kubeadmKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "kubeadm.k8s.io/v1beta4", Kind: kind}
}

type clusterConfiguration struct {
	metav1.TypeMeta
	ClusterName          string     `json:"clusterName"`
	KubernetesVersion    string     `json:"kubernetesVersion"`
	ControlPlaneEndpoint string     `json:"controlPlaneEndpoint"`
	ImageRepository      string     `json:"imageRepository"`
	Networking           networking `json:"networking"`
	APIServer            apiServer  `json:"apiServer"`
	Etcd                 etcd       `json:"etcd,omitzero"`
	DNS                  imageMeta  `json:"dns,omitzero"`
}

type networking struct {
	PodSubnet     string `json:"podSubnet"`
	ServiceSubnet string `json:"serviceSubnet"`
	DNSDomain     string `json:"dnsDomain"`
}

type apiServer struct {
	CertSANs []string `json:"certSANs"`
}

type controllerManagerArgs struct {
	ControllerManager struct {
		ExtraArgs []arg `json:"extraArgs,omitempty"`
	} `json:"controllerManager,omitzero"`
}

type arg struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type etcd struct {
	Local imageMeta `json:"local"`
}

type imageMeta struct {
	ImageRepository string `json:"imageRepository"`
	ImageTag        string `json:"imageTag"`
}

type initConfiguration struct {
	metav1.TypeMeta
	BootstrapTokens  []tokenRequest   `json:"bootstrapTokens"`
	LocalAPIEndpoint apiEndpoint      `json:"localAPIEndpoint"`
	NodeRegistration nodeRegistration `json:"nodeRegistration"`
	Patches          patches          `json:"patches,omitzero"`
	SkipPhases       []string         `json:"skipPhases"`
}

type tokenRequest struct {
	TTL string `json:"ttl"`
}

type apiEndpoint struct {
	AdvertiseAddress string `json:"advertiseAddress"`
	BindPort         int    `json:"bindPort"`
}

type nodeRegistration struct {
	Name      string `json:"name"`
	CRISocket string `json:"criSocket"`
	// Taints is never null, which to kubeadm would mean the control plane's taint.
	Taints                []corev1.Taint `json:"taints"`
	KubeletExtraArgs      []arg          `json:"kubeletExtraArgs"`
	IgnorePreflightErrors []string       `json:"ignorePreflightErrors,omitempty"`
	ImagePullPolicy       string         `json:"imagePullPolicy"`
}

type patches struct {
	Directory string `json:"directory"`
}

type joinConfiguration struct {
	metav1.TypeMeta
	Discovery        discovery        `json:"discovery"`
	NodeRegistration nodeRegistration `json:"nodeRegistration"`
	ControlPlane     joinControlPlane `json:"controlPlane,omitzero"`
	Patches          patches          `json:"patches,omitzero"`
}

type discovery struct {
	File              fileDiscovery `json:"file"`
	TLSBootstrapToken string        `json:"tlsBootstrapToken"`
}

type fileDiscovery struct {
	KubeConfigPath string `json:"kubeConfigPath"`
}

type joinControlPlane struct {
	LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
}

type kubeletConfiguration struct {
	metav1.TypeMeta
	CgroupDriver string `json:"cgroupDriver"`
}
