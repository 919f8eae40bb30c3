package netindex

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

var (
	prefix = netip.MustParsePrefix
	addr   = netip.MustParseAddr
)

// memory is an Index in maps.
type memory struct {
	pools    []Pool
	leases   map[leaseID]Lease
	pages    map[string][]byte
	requests int
	reads    int
}

func newMemory(pools ...Pool) *memory {
	return &memory{pools: pools, leases: map[leaseID]Lease{}, pages: map[string][]byte{}}
}

func (m *memory) Pools() ([]Pool, error) { return m.pools, nil }

func (m *memory) Lease(owner Owner, name string) (*Lease, error) {
	if lease, ok := m.leases[leaseID{owner, name}]; ok {
		return new(lease), nil
	}
	return nil, nil
}

func (m *memory) Leases(f Filter) ([]Lease, error) {
	return m.where(func(l Lease) bool { return matches(f, l) }), nil
}

func matches(f Filter, l Lease) bool {
	return (f.Owner == "" || strings.HasPrefix(string(l.Owner+"/"), string(f.Owner+"/"))) &&
		cmp.Or(f.Name, l.Name) == l.Name && cmp.Or(f.Kind, l.Kind) == l.Kind && cmp.Or(f.Pool, l.Pool) == l.Pool
}

func (m *memory) Tenants(place string) ([]Lease, error) {
	return m.where(func(l Lease) bool { return l.Place() == place }), nil
}

func (m *memory) Page(key string) ([]byte, error) {
	m.reads++
	return m.pages[key], nil
}

func (m *memory) where(match func(Lease) bool) []Lease {
	leases := slices.SortedFunc(maps.Values(m.leases), func(a, b Lease) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
	})
	return slices.DeleteFunc(leases, func(l Lease) bool { return !match(l) })
}

// send gives a request a new ID, and makes its change.
func (m *memory) send(request Request) (Change, error) {
	m.requests++
	request.ID = strconv.Itoa(m.requests)
	change, err := Choose(m, request)
	for _, lease := range change.Delete {
		delete(m.leases, lease.id())
	}
	for _, lease := range change.Insert {
		m.leases[lease.id()] = lease
	}
	for _, page := range change.Pages {
		if m.pages[page.Key] = page.Data; len(page.Data) == 0 {
			delete(m.pages, page.Key)
		}
	}
	return change, err
}

// grants checks the leases that asks get, given as text and joined by "; ".
func (m *memory) grants(t testing.TB, want string, asks ...Ask) {
	t.Helper()
	change, err := m.send(Request{Asks: asks})
	if err != nil {
		t.Fatalf("want %s, got %v", want, err)
	}
	var got []string
	for _, lease := range change.Grant.Leases {
		got = append(got, lease.String())
	}
	if got := strings.Join(got, "; "); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func (m *memory) refuses(t *testing.T, cause error, text string, asks ...Ask) {
	t.Helper()
	_, err := m.send(Request{Asks: asks})
	wantInvalid(t, err, text)
	if cause != nil && !errors.Is(err, cause) {
		t.Errorf("%q is not %q", err, cause)
	}
}

func wantInvalid(t *testing.T, err error, text string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Error](err); !ok || f.Kind != fault.Invalid || f.Remedy == "" || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an Invalid error with a remedy that says %q", err, text)
	}
}

// by completes an ask with "CLUSTER/NAME".
func by(who string, ask Ask) Ask {
	cluster, name, _ := strings.Cut(who, "/")
	ask.Owner, ask.Name = ClusterOwner(cluster), name
	return ask
}

func typed(who, cidr string) Ask { return by(who, Ask{Range: &RangeAsk{CIDR: prefix(cidr)}}) }

func drawn(who, pool string, size int) Ask {
	return by(who, Ask{Range: &RangeAsk{Pool: pool, Size: size}})
}

func fixed(ask Ask) Ask {
	ask.Fixed = true
	return ask
}

func scoped(scope string, ask Ask) Ask {
	ask.Scope = scope
	return ask
}

func avoiding(cidr string, ask Ask) Ask {
	ask.Avoid = append(ask.Avoid, prefix(cidr))
	return ask
}

func hostAt(ips ...string) (host Host) {
	for _, ip := range ips {
		host.Addresses = append(host.Addresses, HostAddress{IP: addr(ip)})
	}
	return host
}

func portsOn(who string, where PortsAsk, ports string) Ask {
	var err error
	if where.Ports, err = ParsePorts(ports); err != nil {
		panic(err)
	}
	return by(who, Ask{Ports: &where})
}
