// Package server stands in for the internet: release sites, an image registry and DNS.
package server

import (
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// The ports that Serve listens on.
const (
	DNSPort      = 53
	RegistryPort = 5000
	MirrorPort   = 8080
)

// Content is what there is to serve. All of it stays on disk.
type Content struct {
	// Files are directories that the mirror shows as one.
	Files []string
	// Images maps a reference without a registry, such as coredns/coredns:v1.12.0, to an OCI layout.
	Images map[string]string
}

// Serve serves content on addr until something fails. The mirror's port is the last to open, so
// once it answers, all do.
func Serve(addr netip.Addr, content Content) error {
	images, err := newRegistry(content.Images)
	if err != nil {
		return err
	}
	failed := make(chan error, 3)

	dns, err := net.ListenPacket("udp", netip.AddrPortFrom(addr, DNSPort).String())
	if err != nil {
		return err
	}
	go func() { failed <- serveDNS(dns) }()

	for _, site := range []struct {
		port    uint16
		handler http.Handler
	}{{RegistryPort, images}, {MirrorPort, newMirror(content.Files)}} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(addr, site.port).String())
		if err != nil {
			return err
		}
		srv := &http.Server{Handler: logged(site.handler), ReadHeaderTimeout: time.Minute}
		go func() { failed <- srv.Serve(listener) }()
	}
	return <-failed
}

// logged lets a test see what was downloaded, by whom, and how often.
func logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log.Println(r.RemoteAddr, r.Method, r.URL)
		next.ServeHTTP(w, r)
	})
}
