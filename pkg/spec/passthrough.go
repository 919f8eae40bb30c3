package spec

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// ownedByKubeadm lists the keys of kubeadm's ClusterConfiguration that Slipway must set itself.
var ownedByKubeadm = []struct{ path, remedy string }{
	{"kubernetesVersion", "use kubernetes.version"},
	{"clusterName", "use name, at the top level"},
	{"controlPlaneEndpoint", "remove it, and list other names for the API in kubernetes.extraSANs"},
	{"certificatesDir", "remove it"},
	{"imageRepository", "use images.registry"},
	{"networking", "use network.podCIDR, network.serviceCIDR and network.dnsDomain"},
	{"apiServer.certSANs", "use kubernetes.extraSANs"},
	{"etcd.external", "use etcd.external, at the top level"},
	{"etcd.local.dataDir", "remove it, and mount the disk at /var/lib/etcd"},
}

// checkSettings checks what all pass-through blocks have in common.
func checkSettings(at *place) {
	if at.given() && at.expect(yaml.MappingNode, "a mapping of settings") {
		refuseOwned(at.key("apiVersion"), "remove it")
		refuseOwned(at.key("kind"), "remove it")
	}
}

// refuseOwned refuses null too, which in a merge patch would delete Slipway's value.
func refuseOwned(at *place, remedy string) {
	if at.node != nil {
		at.fault("Slipway sets this itself; %s", remedy)
	}
}

func checkKubeadm(at *place) {
	checkSettings(at)
	for _, owned := range ownedByKubeadm {
		refuseOwned(at.dotted(owned.path), owned.remedy)
	}
	for _, path := range []string{"apiServer", "controllerManager", "scheduler", "etcd", "etcd.local"} {
		if component := at.dotted(path); component.node != nil && component.expect(yaml.MappingNode, "a mapping of settings") {
			checkExtraArgs(component.key("extraArgs"))
		}
	}
}

func checkExtraArgs(at *place) {
	if at.node == nil {
		return
	}
	if !at.is(yaml.SequenceNode) {
		at.fault(`kubeadm v1beta4 takes a list here, not %s; write each flag as "- {name: FLAG, value: TEXT}"`, describe(at.node))
		return
	}
	for i, n := range at.node.Content {
		arg := at.index(i)
		name, value := arg.key("name"), arg.key("value")
		switch {
		case !name.given() || value.node == nil || len(resolve(n).Content) > 4:
			arg.fault("must have a name and a value, as in {name: FLAG, value: TEXT}")
		case !isString(name.node) || name.node.Value == "" || name.node.Value[0] == '-':
			name.fault("must be a flag's name without the leading dashes")
		case !value.is(yaml.ScalarNode):
			value.fault("must be text, not %s; join several values with commas", describe(value.node))
		case !isString(value.node):
			value.fault("kubeadm takes only text here; put it in quotes: %s", quote(value.node.Value))
		}
	}
}

func isString(n *yaml.Node) bool { return n.Tag == "!!str" || n.Tag == "!!timestamp" }

// Overlay reads layers of settings into the struct that into points to, so that later ones win.
// A value of the wrong type is passed over: it is for the program that owns it to report.
func Overlay(into any, layers ...Settings) {
	for _, settings := range layers {
		_ = json.Unmarshal(settings, into)
	}
}
