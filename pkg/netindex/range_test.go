package netindex

import (
	"errors"
	"fmt"
	"testing"
)

var podsPool = Pool{"pods", prefix("10.0.0.0/14")}

func carved(who, from string, services int) Ask {
	return by(who, Ask{Range: &RangeAsk{CarveFrom: from, MaxServices: services}})
}

func TestTypedAndDrawnRanges(t *testing.T) {
	m := newMemory(podsPool)
	m.grants(t, "10.0.7.0/24; 10.0.7.0/24", typed("a/pods", "10.0.7.0/24"), typed("b/pods", "10.0.7.0/24"))
	m.grants(t, "10.2.0.0/16", avoiding("10.1.2.0/24", drawn("c/pods", "pods", 16)))
	m.refuses(t, ErrTaken, "10.2.0.0/16 was drawn from a pool by cluster/c (pods)", typed("d/pods", "10.2.3.0/24"))
	m.refuses(t, ErrTaken, "cluster/c (pods)", typed("d/pods", "10.0.0.0/8"))
	m.refuses(t, ErrTaken, "overlaps 10.1.2.0/24", avoiding("10.1.2.0/24", typed("d/pods", "10.1.0.0/16")))
	m.refuses(t, ErrExhausted, "pool pods (10.0.0.0/14) is exhausted", drawn("d/pods", "pods", 15))
	m.refuses(t, nil, "Use a size from 14 to 32.", drawn("d/pods", "pods", 12))
	m.refuses(t, nil, "or use one of pods.", drawn("d/pods", "pod", 16))
}

func TestDrawingYieldsToATypedRangeOfTheSameRequest(t *testing.T) {
	m := newMemory(podsPool)
	m.grants(t, "10.1.0.0/16; 10.0.0.0/24", drawn("a/pods", "pods", 16), typed("a/services", "10.0.0.0/24"))
	m.refuses(t, ErrFixed, "would become 10.0.0.0/16", fixed(drawn("a/pods", "pods", 16)), typed("a/services", "10.1.0.0/24"))
	m.grants(t, "10.0.0.0/16; 10.1.0.0/24", drawn("a/pods", "pods", 16), typed("a/services", "10.1.0.0/24"))
}

func TestAFixedRangeMayChangeHowItIsAskedFor(t *testing.T) {
	m := newMemory(podsPool)
	m.grants(t, "10.2.0.0/16", fixed(typed("a/pods", "10.2.0.0/16")))
	m.grants(t, "10.2.0.0/16", fixed(drawn("a/pods", "pods", 16)))
	m.refuses(t, ErrTaken, "cluster/a", typed("b/pods", "10.2.0.0/16"))
	m.refuses(t, ErrFixed, "it is 10.2.0.0/16 and must not change", fixed(drawn("a/pods", "pods", 17)))
	m.grants(t, "10.2.0.0/16", fixed(typed("a/pods", "10.2.0.0/16")))
	m.grants(t, "10.2.0.0/16", typed("b/pods", "10.2.0.0/16"))
}

func TestACarvedRangeFollowsItsSource(t *testing.T) {
	m := newMemory(podsPool)
	services := carved("a/services", "pods", 1000)
	m.grants(t, "10.0.252.0/22; 10.0.0.0/16", services, drawn("a/pods", "pods", 16))
	m.grants(t, "10.0.0.0/16", fixed(drawn("a/pods", "pods", 16)))
	m.grants(t, "10.0.252.0/22; 10.0.0.0/16", fixed(services), fixed(drawn("a/pods", "pods", 16)))
	m.refuses(t, ErrFixed, "would become 10.1.252.0/22", fixed(services), drawn("a/pods", "pods", 15))
	m.grants(t, "fd00::ff:ffff:ffff:ffff:fc00/118; fd00::/56", services, typed("a/pods", "fd00::/56"))
	m.refuses(t, nil, "too small to spare a /22", services, typed("a/pods", "10.0.0.0/22"))
}

func TestAddresses(t *testing.T) {
	m := newMemory(Pool{"vips", prefix("198.51.100.0/30")})
	next := Ask{Address: &AddressAsk{Subnet: prefix("192.0.2.0/29")}}
	exact := Ask{Address: &AddressAsk{IP: addr("192.0.2.3")}}
	pooled := Ask{Address: &AddressAsk{Pool: "vips"}}
	m.grants(t, "22/tcp on 192.0.2.2", portsOn("a/ssh", PortsAsk{Host: hostAt("192.0.2.2")}, "22"))
	m.grants(t, "192.0.2.4; 192.0.2.3", by("a/vip", next), by("b/vip", exact))
	m.refuses(t, ErrTaken, "held by cluster/b (vip)", by("c/vip", exact))
	m.grants(t, "192.0.2.3 in lab", scoped("lab", by("c/vip", exact)))
	m.grants(t, "192.0.2.5; 192.0.2.6", by("d/vip", next), by("e/vip", next))
	m.refuses(t, ErrExhausted, "192.0.2.0/29 is exhausted", by("f/vip", next))
	m.grants(t, "198.51.100.2", by("f/vip", pooled))
	m.refuses(t, ErrExhausted, "pool vips", scoped("lab", by("g/vip", pooled)))
	m.refuses(t, ErrTaken, "198.51.100.2 was drawn from a pool by cluster/f (vip)", typed("g/pods", "198.51.100.0/24"))
}

func TestAChoiceReadsFewPagesHoweverLargeOrFullTheSpace(t *testing.T) {
	huge := prefix("fd00::/8")
	for name, ask := range map[string]Ask{
		"range":          avoiding("fd00::/9", drawn("", "huge", 112)),
		"pool address":   {Address: &AddressAsk{Pool: "huge"}},
		"subnet address": {Address: &AddressAsk{Subnet: huge}},
		"subnet ports":   portsOn("", PortsAsk{Subnet: huge}, "80,dynamic"),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMemory(Pool{"huge", huge})
			for i := range 300 {
				m.reads = 0
				if _, err := m.send(Request{Asks: []Ask{by(fmt.Sprint("a/", i), ask)}}); err != nil {
					t.Fatal(err)
				}
				// Four trees, each sixteen pages deep, and a few neighbours.
				if m.reads > 70 {
					t.Fatalf("choice %d read %d pages", i, m.reads)
				}
			}
		})
	}
}

func TestWhatFitsNowhereIsRefusedWithoutASearch(t *testing.T) {
	huge := prefix("fd00::/8")
	m := newMemory(Pool{"huge", huge})
	m.refuses(t, ErrExhausted, "pool huge", avoiding("fd00::/9", avoiding("fd80::/9", drawn("a/pods", "huge", 128))))
	where := PortsAsk{Subnet: huge, Host: Host{Reserved: PortSet{{22, 22}}, Dynamic: PortRange{9, 9}}}
	m.refuses(t, ErrTaken, "22/tcp on every address of fd00::/8", portsOn("a/x", where, "22"))
	m.refuses(t, ErrExhausted, "every address of fd00::/8", portsOn("a/x", where, "dynamic,dynamic"))
}

type unreadable struct{ *memory }

var errOutage = errors.New("outage")

func (unreadable) Page(string) ([]byte, error) { return nil, errOutage }

func TestAnOutageIsNeitherAGrantNorARefusal(t *testing.T) {
	for _, ask := range []Ask{drawn("a/pods", "pods", 16), avoiding("10.0.0.0/8", drawn("a/pods", "pods", 16))} {
		if _, err := Choose(unreadable{newMemory(podsPool)}, Request{ID: "1", Asks: []Ask{ask}}); !errors.Is(err, errOutage) {
			t.Errorf("got %v, want the outage", err)
		}
	}
}
