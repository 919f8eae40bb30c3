package main

import (
	"fmt"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	temporallog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
)

const clusterName = "active"

// settings are the ones that differ from Temporal's defaults.
var settings = dynamicconfig.StaticClient{
	// It would call out.
	dynamicconfig.EnableServerVersionCheck.Key(): false,

	// The default of 20 polls a second is most of an activity's latency.
	dynamicconfig.TransferProcessorMaxPollRPS.Key(): 1000,

	// Partitions spread load over machines. On one, they only keep tasks from pollers.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

	// A search attribute can be used as soon as it is registered.
	dynamicconfig.ForceSearchAttributesCacheRefreshOnRead.Key(): true,
}

// startServer runs all of Temporal's services in this process.
func startServer(db string, p ports, log *zap.Logger) (stop func(), err error) {
	services := map[string]config.Service{}
	// With static hosts there is no membership ring, in which the addresses of
	// a killed server would linger and hold up the next one.
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, port := range map[primitives.ServiceName]int{
		primitives.FrontendService: p.frontend,
		primitives.HistoryService:  p.history,
		primitives.MatchingService: p.matching,
		primitives.WorkerService:   p.worker,
	} {
		services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[name] = static.SingleLocalHost(address(port))
	}

	// At Info, Temporal logs every queue that it loads.
	quiet := log.WithOptions(zap.IncreaseLevel(zap.WarnLevel))
	server, err := temporal.NewServer(
		temporal.WithConfig(serverConfig(db, address(p.frontend), services)),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(settings),
		temporal.WithLogger(temporallog.NewZapLogger(quiet)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)
	if err != nil {
		return nil, fmt.Errorf("set up Temporal: %w", err)
	}
	if err := server.Start(); err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	return func() {
		if err := server.Stop(); err != nil {
			log.Warn("unclean stop", zap.Error(err))
		}
	}, nil
}

func serverConfig(db, frontend string, services map[string]config.Service) *config.Config {
	const store = "sqlite"
	return &config.Config{
		Global: config.Global{
			Membership: config.Membership{MaxJoinDuration: 30 * time.Second, BroadcastAddress: loopback},
		},
		Persistence: config.Persistence{
			DefaultStore:     store,
			VisibilityStore:  store,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{store: {SQL: sqlConfig(db)}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		PublicClient:        config.PublicClient{HostPort: frontend},
		Services:            services,
	}
}
