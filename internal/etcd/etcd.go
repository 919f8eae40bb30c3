// Package etcd changes the membership of a cluster's etcd.
package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

const (
	clientPort, peerPort = 2379, 2380
	callTimeout          = 10 * time.Second
)

// Dial opens a connection to the client port of the member at an address.
type Dial func(ctx context.Context, to netip.AddrPort) (net.Conn, error)

// Cluster is the members of etcd on the control planes.
type Cluster struct {
	clients map[netip.Addr]*clientv3.Client
}

// Connect makes a client for the member at each address. It does not wait for them.
func Connect(ca *pki.Authorities, members []netip.Addr, dial Dial) (*Cluster, error) {
	identity, err := ca.EtcdClient("slipway", time.Hour)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(identity.Public, identity.Private)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca.Etcd.Public)

	c := &Cluster{clients: map[netip.Addr]*clientv3.Client{}}
	for _, ip := range members {
		to := netip.AddrPortFrom(ip, clientPort)
		client, err := clientv3.New(clientv3.Config{
			Endpoints: []string{"https://" + to.String()},
			TLS:       &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
			Logger:    zap.NewNop(),
			DialOptions: []grpc.DialOption{
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx, to) }),
			},
		})
		if err != nil {
			c.Close()
			return nil, err
		}
		c.clients[ip] = client
	}
	return c, nil
}

// Close closes the connections.
func (c *Cluster) Close() {
	for _, client := range c.clients {
		_ = client.Close()
	}
}

// healthy returns the clients of the members that serve a read which needs the quorum.
func (c *Cluster) healthy(ctx context.Context) map[netip.Addr]*clientv3.Client {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	healthy := map[netip.Addr]*clientv3.Client{}
	var mu sync.Mutex
	var all sync.WaitGroup
	for ip, client := range c.clients {
		all.Go(func() {
			if _, err := client.Get(ctx, "health"); err == nil {
				mu.Lock()
				defer mu.Unlock()
				healthy[ip] = client
			}
		})
	}
	all.Wait()
	return healthy
}

// Remove takes out the member at an address, which must not be one of the Cluster's own, unless the others would
// have no quorum. It does nothing if there is no such member.
func (c *Cluster) Remove(ctx context.Context, ip netip.Addr) error {
	healthy := c.healthy(ctx)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, client := range healthy {
		list, err := client.MemberList(ctx)
		if err != nil {
			return fmt.Errorf("list the members of etcd: %w", err)
		}
		id, err := removable(list.Members, ip, slices.Collect(maps.Keys(healthy)))
		if id == 0 {
			return err
		}
		if _, err := client.MemberRemove(ctx, id); err != nil && !errors.Is(err, rpctypes.ErrMemberNotFound) {
			return fmt.Errorf("remove the member of etcd: %w", err)
		}
		return nil
	}
	return errors.New("no other member of etcd is healthy")
}

// removable returns the ID of the member at an address, or 0 if there is none or it must stay.
func removable(members []*etcdserverpb.Member, ip netip.Addr, healthy []netip.Addr) (uint64, error) {
	i := slices.IndexFunc(members, at(ip))
	if i < 0 {
		return 0, nil
	}
	voters, up := 0, 0
	for _, m := range members {
		if m != members[i] && !m.IsLearner {
			if voters++; slices.ContainsFunc(healthy, func(ip netip.Addr) bool { return at(ip)(m) }) {
				up++
			}
		}
	}
	if up < plan.Majority(voters) {
		return 0, fmt.Errorf("only %d of the other %d members of etcd are healthy, so it would lose its quorum", up, voters)
	}
	return members[i].ID, nil
}

// at tells members by their peer URL, since one that has never started has no name.
func at(ip netip.Addr) func(*etcdserverpb.Member) bool {
	url := "https://" + netip.AddrPortFrom(ip, peerPort).String()
	return func(m *etcdserverpb.Member) bool { return slices.Contains(m.PeerURLs, url) }
}
