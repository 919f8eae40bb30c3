package kube

import (
	"bytes"
	"context"
	_ "embed" // for the script
	"encoding/binary"
	"fmt"
	"net"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

//go:embed scripts/probe.sh
var probeScript string

// connect opens a TCP connection from a host.
func connect(ctx context.Context, host *remote.Writer, ip, port string) error {
	if _, err := host.Run(ctx, remote.Command{Script: probeScript, Args: []string{"connect", ip, port}}); err != nil {
		return fmt.Errorf("reach the Service at %s: %w", net.JoinHostPort(ip, port), err)
	}
	return nil
}

// lookUp asks a DNS server for a name from a host, which need not have any DNS tool.
func lookUp(ctx context.Context, host *remote.Writer, server, name string) error {
	question := dnsmessage.Question{Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	if strings.Contains(server, ":") {
		question.Type = dnsmessage.TypeAAAA
	}
	var err error
	if question.Name, err = dnsmessage.NewName(name); err != nil {
		return err
	}
	query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
	if err != nil {
		return err
	}
	framed := append(binary.BigEndian.AppendUint16(nil, uint16(len(query))), query...)
	reply, err := host.Run(ctx, remote.Command{Script: probeScript, Args: []string{"exchange", server, "53"}, Stdin: bytes.NewReader(framed)})
	var answer dnsmessage.Message
	if err == nil {
		err = answer.Unpack(reply)
	}
	if err == nil && len(answer.Answers) == 0 {
		err = fmt.Errorf("it has no address for that name (%s)", answer.RCode)
	}
	if err != nil {
		return fmt.Errorf("ask the cluster's DNS at %s for %s: %w", server, name, err)
	}
	return nil
}
