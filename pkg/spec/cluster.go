package spec

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	apiVersion = "slipway/v1"
	kind       = "Cluster"
)

// Load reads and parses a cluster file. Any error is a Faults.
func Load(path string) (*Cluster, error) {
	data, err := readFile(path, maxFileSize)
	if err != nil {
		return nil, Faults{{File: path, Message: "the cluster file " + err.Error()}}
	}
	return Parse(path, data)
}

// Parse decodes a cluster file, fills in its defaults and checks it. It opens no files: path names the
// file in faults and anchors its relative paths. Any error is a Faults, with every mistake found.
func Parse(path string, data []byte) (*Cluster, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, Faults{{File: path, Message: "cannot tell the file's directory: " + err.Error()}}
	}
	r := &report{file: path}
	doc := r.document(data)
	if doc == nil {
		return nil, r.err()
	}
	root := (&place{report: r}).holds(doc, doc)
	c := &Cluster{origin: root}
	decode(root, reflect.ValueOf(c).Elem())
	if c.checkKind(root) {
		c.complete(root, dir)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return c, nil
}

// SchedulesOnControlPlanes reports whether ordinary pods may run on control planes: as the file says,
// or else when there is nowhere else for them.
func (c *Cluster) SchedulesOnControlPlanes() bool {
	if choice := c.Kubernetes.ScheduleOnControlPlanes; choice != nil {
		return *choice
	}
	return !slices.ContainsFunc(c.Hosts, func(h Host) bool { return h.Role == Worker })
}

// WithRanges returns a copy of the cluster with the ranges that the allocator has chosen, one for each of its own.
// It makes the checks that had to wait for them. Any error is a Faults.
func (c *Cluster) WithRanges(pods, services []netip.Prefix) (*Cluster, error) {
	resolved := *c
	n := &resolved.Network
	n.PodCIDR, n.ServiceCIDR = n.PodCIDR.with(pods), n.ServiceCIDR.with(services)
	at := (&place{report: &report{}}).key("network")
	if n.PodCIDR.families() != n.ServiceCIDR.families() {
		at.fault("podCIDR is %v and serviceCIDR is %v; they need the same IP families in the same order", pods, services)
	}
	n.complete(at)
	return &resolved, at.report.err()
}

// checkKind reports whether this is a cluster file at all. If it is another program's, that is its only fault.
func (c *Cluster) checkKind(at *place) bool {
	c.APIVersion, c.Kind = cmp.Or(c.APIVersion, apiVersion), cmp.Or(c.Kind, kind)
	foreign := c.APIVersion != apiVersion && c.Hosts == nil
	if foreign {
		at.report.faults = nil
	}
	if c.APIVersion != apiVersion {
		at.key("apiVersion").fault("%s is not a format that Slipway reads; a cluster file has %s", quote(c.APIVersion), apiVersion)
	}
	if !foreign {
		c.Kind = choose(at.key("kind"), c.Kind, kind)
	}
	return !foreign
}

// complete fills in defaults, settles on one spelling of each value, and checks it. Every section has
// such a method, which takes the section's place in the file.
func (c *Cluster) complete(at *place, dir string) {
	if c.Name == "" {
		at.key("name").fault(`is required; name the cluster, as in "name: prod"`)
	} else if len(validation.IsDNS1123Label(c.Name)) > 0 {
		at.key("name").fault(`%s is not a DNS label; use at most 63 lower-case letters, digits and "-", with a letter or digit at both ends`, quote(c.Name))
	}
	checkLabels(at.key("labels"), c.Labels)
	line := c.Kubernetes.complete(at.key("kubernetes"))

	c.API.complete(at.key("api"))

	c.SSH.complete(at.key("ssh"), dir)
	c.SSH.checkPassphraseHasKey(at.key("ssh"))
	c.SSH.inherit(SSH{Login: Login{User: "root", Port: sshPort}})
	c.completeHosts(at.key("hosts"), at.key("ssh"), dir)

	c.Network.complete(at.key("network"))
	c.Network.PodCIDR.checkClearOf(at.dotted("network.podCIDR"), c.Hosts, at.key("hosts"))
	c.Network.ServiceCIDR.checkClearOf(at.dotted("network.serviceCIDR"), c.Hosts, at.key("hosts"))

	c.Containerd.complete(at.key("containerd"), line)
	c.Sources.complete(at.key("sources"))
	c.Images.complete(at.key("images"))
	completeRegistries(at.key("registries"), c.Registries)
	c.Etcd.complete(at.key("etcd"))
	c.Checks.complete(at.key("checks"), c.Hosts)
}
