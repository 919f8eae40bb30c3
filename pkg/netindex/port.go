package netindex

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Protocol is a transport protocol. Each has ports of its own.
type Protocol string

// The protocols that Kubernetes knows.
const (
	TCP  Protocol = "tcp"
	UDP  Protocol = "udp"
	SCTP Protocol = "sctp"
)

// SamePort is the [Port.To] that maps a port to the number that it is granted.
const SamePort = -1

// Port is one port of an ask or a lease.
type Port struct {
	Label string `json:"label,omitempty"`
	// Protocol is TCP by default.
	Protocol Protocol `json:"protocol,omitempty"`
	// Dynamic leaves Number to the allocator.
	Dynamic bool `json:"dynamic,omitempty"`
	Number  int  `json:"number,omitempty"`
	// To is the port that this one is mapped to, if any. It is recorded, and takes nothing.
	To int `json:"to,omitempty"`
}

type socket struct {
	number   int
	protocol Protocol
}

func (s socket) String() string { return fmt.Sprintf("%d/%s", s.number, s.protocol) }

func (s socket) compare(t socket) int {
	return cmp.Or(cmp.Compare(s.number, t.number), cmp.Compare(s.protocol, t.protocol))
}

func (p Port) socket() socket { return socket{p.Number, cmp.Or(p.Protocol, TCP)} }

func (p Port) static() bool { return !p.Dynamic }

// settled returns a port that has its number as it stands in a lease.
func (p Port) settled() Port {
	p.Protocol = p.socket().protocol
	if p.To == SamePort {
		p.To = p.Number
	}
	return p
}

func checkPorts(ports []Port) error {
	if len(ports) == 0 {
		return invalid("it lists no ports").Fix("Give at least one.")
	}
	seen := map[socket]bool{}
	for _, port := range ports {
		if err := port.validate(); err != nil {
			return err
		}
		if port.static() {
			if seen[port.socket()] {
				return invalid("port %s is listed twice", port.socket()).Fix("List it once.")
			}
			seen[port.socket()] = true
		}
	}
	return nil
}

func (p Port) validate() error {
	switch protocol := p.socket().protocol; {
	case protocol != TCP && protocol != UDP && protocol != SCTP:
		return invalid("%q is not a protocol", protocol).Fix("Use tcp, udp or sctp.")
	case p.Dynamic && p.Number != 0:
		return invalid("port %d is dynamic and has a number", p.Number).Fix("Give only one of the two.")
	case p.static() && !allPorts.contains(p.Number):
		return errNotAPort(strconv.Itoa(p.Number))
	case p.To != 0 && p.To != SamePort && !allPorts.contains(p.To):
		return errNotAPort(strconv.Itoa(p.To))
	}
	return checkOptionalWord("label", p.Label)
}

// ParsePorts reads a list such as "80,8000-8100,53/udp,web=dynamic:8080,peer=dynamic:same".
// An item is [LABEL=]PORTS[:TO][/PROTOCOL], where PORTS is a number, a range or "dynamic".
func ParsePorts(text string) ([]Port, error) {
	var ports []Port
	for item := range strings.SplitSeq(text, ",") {
		more, err := parsePortItem(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		ports = append(ports, more...)
	}
	if err := checkPorts(ports); err != nil {
		return nil, err
	}
	return ports, nil
}

func parsePortItem(item string) (ports []Port, err error) {
	var port Port
	if label, rest, ok := strings.Cut(item, "="); ok {
		port.Label, item = label, rest
	}
	item, protocol, _ := strings.Cut(item, "/")
	port.Protocol = Protocol(strings.ToLower(protocol))
	item, to, mapped := strings.Cut(item, ":")
	if to == "same" {
		port.To = SamePort
	} else if mapped {
		if port.To, err = parsePort(to); err != nil {
			return nil, err
		}
	}
	if port.Dynamic = item == "dynamic"; port.Dynamic {
		return []Port{port}, nil
	}
	span, err := ParsePortRange(item)
	if err != nil {
		return nil, err
	}
	for port.Number = span.First; port.Number <= span.Last; port.Number++ {
		ports = append(ports, port)
	}
	return ports, nil
}

// formatPorts writes the ports of a lease as ParsePorts reads them, with runs as ranges.
func formatPorts(ports []Port) string {
	var items []string
	for len(ports) > 0 {
		port, run := ports[0], 1
		for next := port; run < len(ports); run++ {
			if next.Number++; ports[run] != next {
				break
			}
		}
		item := PortRange{port.Number, port.Number + run - 1}.String()
		if port.Label != "" {
			item = port.Label + "=" + item
		}
		if port.To != 0 {
			item += ":" + strconv.Itoa(port.To)
		}
		items, ports = append(items, item+"/"+string(port.socket().protocol)), ports[run:]
	}
	return strings.Join(items, ",")
}
