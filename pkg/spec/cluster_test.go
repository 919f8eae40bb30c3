package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"

	"github.com/slipway-k8s/slipway/internal/release"
)

func mustParse(t *testing.T, text string) *Cluster {
	t.Helper()
	c, err := Parse("/etc/a b/cluster.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\ngot  %s\nwant %s", toJSON(t, got), toJSON(t, want))
	}
}

func checkRoundTrip(t *testing.T, c *Cluster) {
	t.Helper()
	back := &Cluster{origin: c.origin}
	if err := json.Unmarshal([]byte(toJSON(t, c)), back); err != nil {
		t.Fatal(err)
	}
	equal(t, back, c)
}

func manyHosts(n int) string {
	var b strings.Builder
	b.WriteString("name: a\nkubernetes: {version: 1.34.3}\nhosts:\n")
	for i := range n {
		fmt.Fprintf(&b, "  - {address: h%d.example, name: n%[1]d, role: master, labels: {a: b, c: d}, ssh: {user: u}}\n", i)
	}
	return b.String()
}

func TestDefaults(t *testing.T) {
	line, _ := release.For("1.34.3")
	login := SSH{Login: Login{User: "root", Port: 22}}
	c := mustParse(t, minimal)
	equal(t, c, &Cluster{
		APIVersion: "slipway/v1", Kind: "Cluster", Name: "a",
		Kubernetes: Kubernetes{Version: "1.34.3"},
		SSH:        login,
		Hosts:      []Host{{Address: "192.0.2.1", Role: ControlPlane, SSH: login}},
		Network:    Network{Plugin: Bridge, PodCIDR: Ranges{{CIDR: defaultPods}}, ServiceCIDR: Ranges{{CIDR: defaultServices}}, DNSDomain: "cluster.local"},
		Containerd: Containerd{Version: line.Containerd, RuncVersion: line.Runc, CNIPluginsVersion: line.CNIPlugins},
		Sources: Sources{
			Kubernetes: "https://dl.k8s.io/release",
			Containerd: "https://github.com/containerd/containerd/releases/download",
			Runc:       "https://github.com/opencontainers/runc/releases/download",
			CNIPlugins: "https://github.com/containernetworking/plugins/releases/download",
		},
		Images: Images{Registry: "registry.k8s.io", HAProxy: "docker.io/library/haproxy:3.2.4-alpine"},
		origin: c.origin,
	})
	equal(t, fmt.Sprint(c.Network.PodCIDR.Prefixes(), c.Network.ServiceCIDR.Prefixes()), "[10.244.0.0/16] [10.96.0.0/12]")
}

func TestSchedulesOnControlPlanes(t *testing.T) {
	for _, tt := range []struct {
		option, role string
		want         bool
	}{{"", "master", true}, {"", "worker", false}, {"false", "master", false}, {"true", "worker", true}} {
		c := mustParse(t, fmt.Sprintf("name: a\nkubernetes: {version: 1.34.3, scheduleOnControlPlanes: %s}\n"+
			"hosts: [{address: a, role: master}, {address: b, role: %s}]", tt.option, tt.role))
		equal(t, c.SchedulesOnControlPlanes(), tt.want)
	}
}

func TestHosts(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	c := mustParse(t, `
name: a
kubernetes: {version: 1.34.3}
ssh: {user: u, keyFile: ~/my key, passphrase: {file: ../p}}
hosts:
  - {address: A.Example., role: master, labels: {a: on, b: 010, c: 1.30, d: null, e: }}
  - {address: "[2001:DB8:0::1]", ssh: {port: 2222, keyFile: k}, taints: ["a=b:noschedule", "c:NoExecute"]}
  - {address: "::ffff:192.0.2.1", name: NUC-1}
`)
	equal(t, []string{c.Hosts[0].ID(), c.Hosts[1].ID(), c.Hosts[2].ID(), c.Hosts[2].Address},
		[]string{"a.example", "[2001:db8::1]:2222", "nuc-1", "192.0.2.1"})
	equal(t, c.Hosts[0].Labels, map[string]string{"a": "on", "b": "010", "c": "1.30", "d": "null", "e": ""})
	equal(t, c.Hosts[0].SSH.Login, Login{User: "u", Port: 22, KeyFile: "/home/me/my key", Passphrase: &Secret{File: "/etc/p"}})
	equal(t, c.Hosts[1].SSH.Login, Login{User: "u", Port: 2222, KeyFile: "/etc/a b/k"})
	equal(t, fmt.Sprint(c.Hosts[1].Taints), "[a=b:NoSchedule c:NoExecute]")
}

func TestSettingsAreCanonical(t *testing.T) {
	for input, want := range map[string]string{
		`{b: 0x10, a: [True, ~, 0.50, "no", 1e3]}`:   `{"a":[true,null,0.5,"no",1000],"b":16}`,
		`{mode: 0644, day: 2024-01-02, q: "<&>"}`:    `{"day":"2024-01-02","mode":420,"q":"\u003c\u0026\u003e"}`,
		`{labels: {a: on, b: 010, c: null}, 1: x}`:   `{"1":"x","labels":{"a":"on","b":"010","c":null}}`,
		`{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 3}`:   `{"a":3,"b":1,"c":2}`,
		`{big: 9007199254740993, empty: {}, no: []}`: `{"big":9007199254740993,"empty":{},"no":[]}`,
		`{}`: ``,
	} {
		c := mustParse(t, "name: a\nhosts: [{address: a}]\nkubernetes: {version: 1.34.3, kubelet: "+input+"}")
		equal(t, string(c.Kubernetes.Kubelet), want)
		checkRoundTrip(t, c)
	}
}

const (
	hostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
	clean   = `name: a
kubernetes:
  version: 1.34.3
  scheduleOnControlPlanes: true
hosts:
  - address: 192.0.2.1
    role: control-plane
    internalAddress: [10.0.0.1, "fd00::1"]
    hostKey: ` + hostKey + `
    taints: ["a=b:NoSchedule"]
    ssh: {user: u, port: 2222}
  - address: 192.0.2.2
    ssh: {user: u, port: 2222}
network:
  podCIDR: 10.1.0.0/16
sources:
  runc: https://a.example/runc
images:
  etcd: a.example:5000/k8s/etcd:3.6.5-0
  pause: localhost/pause:3.10
containerd:
  version: 2.1.4
  config: |
    version = 3
`
)

func TestAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order encoding.Endianness, bom encoding.BOMPolicy) string {
		s, _ := encoding.UTF16(order, bom).NewEncoder().String(swap("\n", "\r\n"))
		return s
	}
	want := toJSON(t, mustParse(t, clean))
	indented, _ := json.MarshalIndent(mustParse(t, clean), "", "\t")
	const login = "{user: u, port: 2222}"
	for name, text := range map[string]string{
		"CRLF":             swap("\n", "\r\n"),
		"CR":               swap("\n", "\r"),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         utf16(encoding.LittleEndian, encoding.UseBOM),
		"UTF-16BE":         utf16(encoding.BigEndian, encoding.UseBOM),
		"UTF-16, no BOM":   utf16(encoding.LittleEndian, encoding.IgnoreBOM),
		"Latin-1 comment":  "# caf\xe9\n" + clean,
		"no final newline": strings.TrimSpace(clean),
		"document marks":   "---\n" + clean + "---\n# end\n",
		"JSON":             want,
		"JSON with tabs":   string(indented),
		"anchor":           swap(login+"\n  -", "&s "+login+"\n  -", login, "*s"),
		"merge key":        swap(login+"\n  -", "&s "+login+"\n  -", login, "{<<: *s, user: u}"),
		"port as a string": swap("2222", `"2222"`),
		"leading v":        swap("1.34.3", "v1.34.3", "2.1.4", "v2.1.4"),
		"role's case":      swap("control-plane", "Control-Plane"),
		"master":           swap("control-plane", "MASTER"),
		"yes":              swap("true", "Yes"),
		"commas":           swap(`[10.0.0.1, "fd00::1"]`, "10.0.0.1, FD00:0::1"),
		"list of ranges":   swap("10.1.0.0/16", "[10.1.0.0/16]"),
		"taint mapping":    swap(`"a=b:NoSchedule"`, "{key: a, value: b, effect: NoSchedule}"),
		"known_hosts line": swap(hostKey, "192.0.2.1 "+hostKey+" root@a"),
		"trailing slash":   swap("/runc", "/runc/"),
		"empty blocks":     clean + "labels: {}\nregistries: []\nssh:\n",
	} {
		t.Run(name, func(t *testing.T) {
			if text == clean {
				t.Fatal("the variant changes nothing")
			}
			c := mustParse(t, text)
			equal(t, toJSON(t, c), want)
			checkRoundTrip(t, c)
		})
	}
}

func TestExamples(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		c, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, c)
	}
}

func TestStarter(t *testing.T) {
	for _, name := range []string{"prod", "null", "010", "no"} {
		equal(t, mustParse(t, string(Starter(name))).Name, name)
	}
	uncommented := regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(string(Starter("a")), "$1")
	if c := mustParse(t, uncommented); c.SSH.Bastion == nil || c.Registries == nil {
		t.Error("the optional settings stayed comments")
	}
}

// The reference names every key, which catches a field added without its line there.
func TestEveryKeyIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/cluster-file.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		if typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		for _, f := range fieldsOf(typ) {
			if !regexp.MustCompile("[`.{]" + f.key + "[`.:[]").Match(doc) {
				t.Errorf("%s of %s is not documented", f.key, typ)
			}
			check(f.Type)
		}
	}
	check(reflect.TypeFor[Cluster]())
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add(string(Starter("a")))
	for _, table := range faultTables(f) {
		for _, c := range table {
			f.Add(c.input)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse("f", []byte(text))
		if err == nil {
			checkRoundTrip(t, c)
			return
		}
		faults, _ := errors.AsType[Faults](err)
		if len(faults) == 0 {
			t.Fatalf("got %v, want Faults", err)
		}
		for _, f := range faults {
			if strings.ContainsFunc(f.Path+f.Message, unicode.IsControl) || strings.Contains(f.Message, "%!") && !strings.Contains(text, "%") {
				t.Errorf("garbled fault %q", f.Message)
			}
		}
	})
}
