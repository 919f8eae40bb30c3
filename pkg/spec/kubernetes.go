package spec

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway-k8s/slipway/internal/release"
)

// complete returns the version's release line, which is zero if the version is at fault.
func (k *Kubernetes) complete(at *place) release.Line {
	for i := range k.ExtraSANs {
		k.ExtraSANs[i] = checkSAN(at.key("extraSANs").index(i), k.ExtraSANs[i])
	}
	checkKubeadm(at.key("kubeadm"))
	checkSettings(at.key("kubelet"))
	checkSettings(at.key("kubeProxy"))
	for i := range k.Patches {
		k.Patches[i].complete(at.key("patches").index(i))
	}
	checkPreflightNames(at.key("ignorePreflightErrors"), k.IgnorePreflightErrors)
	k.Version = bareVersion(k.Version)
	return checkKubernetesVersion(at.key("version"), k.Version)
}

var (
	// Versions end up in URLs and file names, so the forms are only those that upstream releases have.
	fullVersion  = regexp.MustCompile(`^(0|[1-9]\d{0,3})(\.(0|[1-9]\d{0,3})){2}(-(alpha|beta|rc)\.\d{1,3})?$`)
	minorVersion = regexp.MustCompile(`^\d\.[1-9]\d?$`)
	checkName    = regexp.MustCompile(`^[\w./-]+$`)
)

func bareVersion(v string) string {
	if strings.HasPrefix(v, "v") || strings.HasPrefix(v, "V") {
		return v[1:]
	}
	return v
}

func checkKubernetesVersion(at *place, version string) release.Line {
	switch {
	case version == "":
		at.fault("is required; give a full version such as 1.34.3")
	case minorVersion.MatchString(version):
		if _, err := release.For(version + ".0"); err != nil {
			at.fault("%s, with its patch number", strings.Replace(err.Error(), version+".0", version, 1))
		} else {
			at.fault("%s has no patch number; give it too, as in %s.0", version, version)
		}
	case !fullVersion.MatchString(version):
		at.fault("%s is not a full upstream version such as 1.34.3", quote(version))
	default:
		line, err := release.For(version)
		if err != nil {
			at.fault("%v", err)
		}
		return line
	}
	return release.Line{}
}

func checkPreflightNames(at *place, names []string) {
	for i, name := range names {
		if !checkName.MatchString(name) {
			at.index(i).fault("%s is not the name of one kubeadm check, such as NumCPU", quote(name))
		} else if strings.EqualFold(name, "all") && len(names) > 1 {
			at.index(i).fault(`kubeadm refuses "all" beside other checks; keep one or the other`)
		}
	}
}

func (p *Patch) complete(at *place) {
	p.Target = choose(at.key("target"), p.Target, "etcd", "kube-apiserver", "kube-controller-manager",
		"kube-scheduler", "kubeletconfiguration", "corednsdeployment")
	p.Type = choose(at.key("type"), cmp.Or(p.Type, "strategic"), "strategic", "merge", "json")

	switch body := at.key("patch"); {
	case !body.sound() || !at.key("type").sound():
	case p.Patch == nil || string(p.Patch) == "[]":
		body.fault("is required; give the changes to make")
	case p.Type != "json":
		if !body.is(yaml.MappingNode) {
			body.fault(`a %s patch must be a mapping, not %s; a list of operations needs "type: json"`, p.Type, describe(body.node))
		}
	case body.expect(yaml.SequenceNode, "a list of operations in a json patch"):
		for i := range body.node.Content {
			if op := body.index(i); !op.key("op").given() || !op.key("path").given() {
				op.fault("an operation needs op and path, as in {op: remove, path: /spec/priority}")
			}
		}
	}
}
