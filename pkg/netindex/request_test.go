package netindex

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
)

func TestMalformedRequests(t *testing.T) {
	one := func(ask Ask) Request { return Request{ID: "1", Asks: []Ask{by("a/x", ask)}} }
	ports := func(host Host, ports ...Port) Request { return one(Ask{Ports: &PortsAsk{Host: host, Ports: ports}}) }
	host, http := hostAt("192.0.2.1"), Port{Number: 80}
	for want, request := range map[string]Request{
		`"" is not a valid request ID`:   {},
		`"" is not an owner`:             {ID: "1", Drop: []Filter{{Name: "x"}}},
		`"vip" is not a kind`:            {ID: "1", Drop: []Filter{{Owner: "cluster/a", Kind: "vip"}}},
		`"cluster/" is not an owner`:     {ID: "1", Asks: []Ask{typed("/x", "10.0.0.0/8")}},
		`"x y" is not a valid name`:      {ID: "1", Asks: []Ask{typed("a/x y", "10.0.0.0/8")}},
		"asked for twice":                {ID: "1", Asks: []Ask{typed("a/x", "10.0.0.0/8"), drawn("a/x", "pods", 16)}},
		"exactly one thing":              one(Ask{}),
		"exactly one way which range":    one(Ask{Range: &RangeAsk{CIDR: prefix("10.0.0.0/8"), Size: 16}}),
		"exactly one way which address":  one(Ask{Address: &AddressAsk{}}),
		"Write 10.0.0.0/8.":              one(typed("", "10.0.0.1/8")),
		`"::/0" is not a usable range`:   one(typed("", "::/0")),
		"0 is not a size":                one(drawn("", "pods", 0)),
		"a range has no scope":           one(scoped("lab", drawn("", "pods", 16))),
		`no range "x" to carve it from`:  one(carved("", "x", 10)),
		"0 is not a maximum of services": one(carved("", "pods", 0)),
		"not a range to avoid":           one(Ask{RouterID: &RouterIDAsk{}, Avoid: []netip.Prefix{{}}}),
		"without a zone":                 one(Ask{Address: &AddressAsk{IP: addr("fe80::1%eth0")}}),
		"256 is not a router ID":         one(Ask{RouterID: &RouterIDAsk{Number: 256}}),
		"80 is not a NodePort":           one(Ask{NodePort: &NodePortAsk{Number: 80}}),
		"cluster for a NodePort":         {ID: "1", Asks: []Ask{{Owner: ReservationOwner("r"), Name: "x", NodePort: &NodePortAsk{}}}},
		"not a share":                    one(Ask{Bandwidth: &BandwidthAsk{Device: "eth0", Mbits: 1}}),
		"lists no ports":                 ports(host),
		`"65536" is not a port`:          ports(host, Port{Number: 65536}),
		"is dynamic and has a number":    ports(host, Port{Number: 80, Dynamic: true}),
		"no address to put the ports on": ports(Host{}, http),
		`"0.0.0.0" is not a usable`:      ports(hostAt("0.0.0.0"), http),
		"9-1 is not a range of ports":    ports(Host{Dynamic: PortRange{9, 1}}, http),
		"which addresses it has":         ports(Host{Networks: []Network{{Name: "n"}}}, http),
		"two networks named n":           ports(Host{Networks: []Network{{Name: "n", Interface: "a"}, {Name: "n", Interface: "b"}}}, http),
		"has a subnet as well":           one(portsOn("", PortsAsk{Host: host, Subnet: prefix("10.0.0.0/8")}, "80")),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Choose(newMemory(), request)
			wantInvalid(t, err, want)
		})
	}
}

func TestRequestJSON(t *testing.T) {
	host := hostAt("192.0.2.1")
	host.Reserved, host.Dynamic = PortSet{{22, 22}, {8000, 8100}}, PortRange{100, 200}
	request := Request{ID: "1", Asks: []Ask{drawn("a/pods", "pods", 16), portsOn("a/web", PortsAsk{Host: host}, "dynamic:same/udp")}}
	const want = `{"id":"1","asks":[{"owner":"cluster/a","name":"pods","range":{"pool":"pods","size":16}},` +
		`{"owner":"cluster/a","name":"web","ports":{"host":{"addresses":[{"ip":"192.0.2.1"}],"reserved":"22,8000-8100","dynamic":"100-200"},` +
		`"ports":[{"protocol":"udp","dynamic":true,"to":-1}]}}]}`
	if text, err := json.Marshal(request); err != nil || string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
	var back Request
	if err := json.Unmarshal([]byte(want), &back); err != nil || !reflect.DeepEqual(back, request) {
		t.Errorf("got back %+v, %v", back, err)
	}
}

func TestParsePortSet(t *testing.T) {
	for text, want := range map[string]string{"": "", "22,80,8000-8100": "22,80,8000-8100", "9 - 9, 1-65535": "9,1-65535"} {
		if set, err := ParsePortSet(text); err != nil || set.String() != want {
			t.Errorf("%q: got %s, %v", text, set, err)
		}
	}
	for _, text := range []string{"0", "65536", "22,", "-1", "1-", "9-1", "1-2-3", "+1", "ssh"} {
		_, err := ParsePortSet(text)
		wantInvalid(t, err, "is not a")
	}
}

func TestParsePorts(t *testing.T) {
	got, err := ParsePorts("80, dns=53-54/UDP,web=dynamic:8080,dynamic:same/sctp")
	want := []Port{
		{Number: 80},
		{Label: "dns", Protocol: UDP, Number: 53},
		{Label: "dns", Protocol: UDP, Number: 54},
		{Label: "web", Dynamic: true, To: 8080},
		{Protocol: SCTP, Dynamic: true, To: SamePort},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{"": "not a port", "80:": "not a port", "80/icmp": "not a protocol", "80,79-81/tcp": "80/tcp is listed twice"} {
		_, err := ParsePorts(text)
		wantInvalid(t, err, want)
	}
}

func TestOwners(t *testing.T) {
	for owner, root := range map[Owner]Owner{
		ClusterOwner("a"): "cluster/a", HostOwner("a", "n1"): "cluster/a", AddonOwner("a", "web"): "cluster/a", ReservationOwner("r"): "reservation/r",
	} {
		if got, err := ParseOwner(string(owner)); err != nil || got.Root() != root {
			t.Errorf("%s: got the root %s, %v", owner, got.Root(), err)
		}
	}
	for _, text := range []string{"a", "cluster/a/host", "cluster/a/pod/p", "reservation/r/host/n1", "cluster/a\x00"} {
		_, err := ParseOwner(text)
		wantInvalid(t, err, "not an owner")
	}
}
