// Command slipway-temporal runs the Temporal server and its Web UI on one
// SQLite file, on loopback only. slipway starts it on demand.
//
// It is a module of its own because the server does not compile against the
// dependencies that Slipway's SDK and Helm versions need.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"go.uber.org/zap"
)

type options struct {
	db, state    string
	port, uiPort int
}

func main() {
	var opts options
	flag.StringVar(&opts.db, "db", "", "SQLite `file`, created when missing (required)")
	flag.StringVar(&opts.state, "state", "", "`file` to lock while running, and to write the addresses to (required)")
	flag.IntVar(&opts.port, "port", 7233, "gRPC `port`; a free one is used when it is taken")
	flag.IntVar(&opts.uiPort, "ui-port", 8233, "Web UI `port`; a free one is used when it is taken")
	flag.Parse()
	if opts.db == "" || opts.state == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	// SQLite and its side files must be the owner's alone.
	syscall.Umask(0o077)

	if err := run(opts, newLogger()); err != nil {
		fmt.Fprintln(os.Stderr, "slipway-temporal:", err)
		os.Exit(1)
	}
}

func run(opts options, log *zap.Logger) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	state, err := claim(opts.state)
	if err != nil {
		return err
	}
	defer state.release()

	if err := prepareDatabase(opts.db); err != nil {
		return err
	}
	ports, err := choosePorts(opts.port, opts.uiPort)
	if err != nil {
		return err
	}
	stopServer, err := startServer(opts.db, ports, log)
	if err != nil {
		return err
	}
	defer stopServer()
	stopUI := startUI(ports)
	defer stopUI()

	if err := awaitReady(ctx, ports); err != nil {
		return err
	}
	addresses := record{Address: address(ports.frontend), UI: "http://" + address(ports.ui)}
	if err := state.announce(addresses); err != nil {
		return err
	}
	log.Info("ready", zap.String("address", addresses.Address), zap.String("ui", addresses.UI), zap.Int("pid", os.Getpid()))

	log.Info("stopping", zap.NamedError("cause", state.wait(ctx)))
	return state.withdraw()
}
