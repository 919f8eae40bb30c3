package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/slipway-k8s/slipway/internal/home"
	"github.com/slipway-k8s/slipway/internal/logging"
)

// Namespace is the Temporal namespace of the local engine.
const Namespace = "default"

var errNoServer = errors.New("the engine's server is not running; start it with `slipway engine start`")

// Dial connects to the server of the engine that s describes. The client
// outlasts a restart of that server, also on another port.
func Dial(ctx context.Context, s Status, log *zap.Logger) (client.Client, error) {
	if s.Address == "" {
		return nil, errNoServer
	}
	c, err := client.DialContext(ctx, client.Options{
		HostPort:  "passthrough:///" + s.Address,
		Namespace: Namespace,
		Logger:    logging.SDK(log),
		ConnectionOptions: client.ConnectionOptions{
			GetSystemInfoTimeout: 30 * time.Second,
			DialOptions: []grpc.DialOption{
				grpc.WithNoProxy(),
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
					return dialServer(ctx, home.Dir(s.Home))
				}),
				grpc.WithConnectParams(grpc.ConnectParams{
					Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
					MinConnectTimeout: 10 * time.Second,
				}),
				// Calls wait for the connection. If they failed instead, the
				// SDK's own, longer back-off would set the pace.
				grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
			},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("connect to the engine at %s (its logs are in %s): %w", s.Address, s.Logs, err)
	}
	return c, nil
}

// dialServer looks the address up for every connection. Once our server has
// died, its port may go to another engine, whose work we must never take.
func dialServer(ctx context.Context, dir home.Dir) (net.Conn, error) {
	server, err := serverOf(dir).observe()
	if err != nil {
		return nil, err
	}
	if !server.ready {
		return nil, errNoServer
	}
	return new(net.Dialer).DialContext(ctx, "tcp", server.Address)
}
