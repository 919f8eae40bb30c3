package server

import (
	"net"

	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS answers every question with NXDOMAIN, so that no lookup waits for a time-out.
func serveDNS(conn net.PacketConn) error {
	packet := make([]byte, 4096)
	for {
		n, client, err := conn.ReadFrom(packet)
		if err != nil {
			return err
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || query.Response {
			continue
		}
		reply := dnsmessage.Message{Questions: query.Questions, Header: dnsmessage.Header{
			ID: query.ID, Response: true, RCode: dnsmessage.RCodeNameError,
			RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
		}}
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.WriteTo(packed, client) // the client asks again
		}
	}
}
