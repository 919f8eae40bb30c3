package starter

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/slipway-k8s/slipway/internal/buildinfo"
	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/internal/home"
	"github.com/slipway-k8s/slipway/internal/logging"
	"github.com/slipway-k8s/slipway/starter/internal/view"
	"github.com/slipway-k8s/slipway/worker"
)

// inHome returns a command that takes no argument, and works on the state directory.
func (a *app) inHome(use, short string, body func(context.Context, home.Dir) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: a.run(func(ctx context.Context, _ []string) error {
		dir, err := home.Find()
		if err != nil {
			return err
		}
		return body(ctx, dir)
	})}
}

func (a *app) engineCommand() *cobra.Command {
	return parent("engine", "Start, stop or show the local Temporal server and worker",
		a.reporting(a.inHome("start", "Start the engine, as any command that needs it does", func(ctx context.Context, dir home.Dir) error {
			if err := a.startEngine(ctx); err != nil {
				return err
			}
			return a.reportEngine(dir)
		})),
		a.inHome("stop", "Stop the engine; open operations go on when it next starts", engine.Stop),
		a.reporting(a.inHome("status", "Show the engine's processes and addresses", func(_ context.Context, dir home.Dir) error {
			return a.reportEngine(dir)
		})),
	)
}

func (a *app) reportEngine(dir home.Dir) error {
	status, err := engine.Inspect(dir)
	if err != nil {
		return err
	}
	process := func(name string) string {
		if pid, alive := status.PIDs[name]; alive {
			return fmt.Sprint("process ", pid)
		}
		return "stopped"
	}
	return a.report(status, func() string {
		return view.Facts("Temporal:", process("temporal"), "Worker:", process("worker"),
			"Address:", status.Address, "Web UI:", status.UI, "Home:", status.Home, "Logs:", status.Logs)
	})
}

func (a *app) workerCommand() *cobra.Command {
	return a.inHome("worker", "Run the engine's worker in the foreground", func(ctx context.Context, dir home.Dir) error {
		s, err := a.openStore(ctx)
		if err != nil {
			return err
		}
		return engine.ServeWorker(ctx, dir, logging.New(a.stderr), func(ctx context.Context, c client.Client, ready func()) error {
			return worker.Run(ctx, worker.Config{Client: c, Store: s, CacheDir: dir.Cache(), Ready: ready})
		})
	})
}

func (a *app) uiCommand() *cobra.Command {
	return a.reporting(a.inHome("ui", "Print the address of Temporal's Web UI", func(ctx context.Context, _ home.Dir) error {
		if err := a.startEngine(ctx); err != nil {
			return err
		}
		return a.report(struct {
			URL string `json:"url"`
		}{a.engine.UI}, func() string { return a.engine.UI + "\n" })
	}))
}

func (a *app) versionCommand() *cobra.Command {
	return a.reporting(&cobra.Command{Use: "version", Short: "Print Slipway's version", Args: cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{buildinfo.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return a.report(v, func() string { return fmt.Sprintf("slipway %s (%s, %s)\n", v.Version, v.Go, v.Platform) })
		}),
	})
}
