package spec

import (
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Kubernetes decides what is valid. These say it without its regular expressions.
const (
	dnsNameRule    = `use at most 253 letters, digits, "-" and ".", with a letter or digit at both ends of each part`
	labelValueRule = `use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at both ends`
	labelKeyRule   = labelValueRule + `, after an optional prefix such as "example.com/"`
)

// numericEnd catches mistyped IP addresses such as 192.0.2.256, which pass for DNS names.
var numericEnd = regexp.MustCompile(`(^|\.)\d+$`)

func isDNSName(s string) bool { return len(validation.IsDNS1123Subdomain(s)) == 0 }

func checkLabels(at *place, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		checkLabelKey(at.key(key), key)
		checkLabelValue(at.key(key), labels[key])
	}
}

func checkLabelKey(at *place, key string) {
	if len(content.IsLabelKey(key)) > 0 {
		at.fault("%s is not a valid key; %s", quote(key), labelKeyRule)
	}
}

func checkLabelValue(at *place, value string) {
	if len(content.IsLabelValue(value)) > 0 {
		at.fault("%s is not a valid value; %s", quote(value), labelValueRule)
	}
}

// parseIP takes an address with or without brackets, and gives IPv4 its one form.
func parseIP(s string) (netip.Addr, bool) {
	if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		s = s[1 : len(s)-1]
	}
	ip, err := netip.ParseAddr(s)
	return ip.Unmap(), err == nil && ip.Zone() == ""
}

// canonicalHost returns the one spelling of an IP address or a DNS name.
func canonicalHost(s string) (string, bool) {
	if ip, ok := parseIP(s); ok {
		return ip.String(), true
	}
	s = strings.TrimSuffix(strings.ToLower(s), ".")
	return s, len(validation.IsDNS1123SubdomainWithUnderscore(s)) == 0 && !numericEnd.MatchString(s)
}

// checkAddress returns the canonical form of an address for SSH, whose user and port go in the named block.
func checkAddress(at *place, address, block string) string {
	canonical, ok := canonicalHost(address)
	ip, _ := parseIP(canonical)
	host, port, _ := net.SplitHostPort(address)
	_, hostOK := canonicalHost(host)
	switch {
	case address == "":
		at.fault("is required; give the IP address or DNS name that SSH connects to")
	case ok && (ip.IsUnspecified() || ip.IsMulticast()):
		at.fault("%s is not the address of one machine", canonical)
	case ok:
	case strings.Contains(address, "@"): // not shown: there may be a password before the @
		at.fault(`must not hold a user; give the address alone, and what is before the "@" as %s.user`, block)
	case hostOK && isPort(port):
		at.fault("must not hold a port; give the address alone, and %s as %s.port", port, block)
	default:
		at.fault("%s is not an IP address or a DNS name", quote(address))
	}
	return canonical
}

func checkSAN(at *place, san string) string {
	if ip, ok := parseIP(san); ok {
		return ip.String()
	}
	name := strings.ToLower(san)
	if !isDNSName(strings.TrimPrefix(name, "*.")) || numericEnd.MatchString(name) {
		at.fault("%s is not an IP address, a DNS name or a wildcard such as *.example.com", quote(san))
	}
	return name
}

func decodeAddr(at *place) netip.Addr {
	s, _ := at.text("an IP address")
	ip, ok := parseIP(s)
	if !ok {
		at.fault("%s is not an IP address; give one such as 10.0.0.5, with no prefix length", quote(s))
	} else if !ip.IsGlobalUnicast() {
		at.fault("other nodes cannot reach %s; give the address of one of the host's interfaces", ip)
	}
	return ip
}
