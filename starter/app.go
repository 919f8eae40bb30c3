package starter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"golang.org/x/term"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/internal/home"
	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/starter/internal/view"
)

// app is one run of the program. It opens the store and the engine only when a command needs them.
type app struct {
	stdin, stdout, stderr *os.File
	format                format
	// understood is set once the command line has been parsed.
	understood bool

	store    *store.Store
	temporal client.Client
	engine   engine.Status
}

func (a *app) close() {
	if a.temporal != nil {
		a.temporal.Close()
	}
	if a.store != nil {
		_ = a.store.Close()
	}
}

func (a *app) openStore(ctx context.Context) (*store.Store, error) {
	if a.store != nil {
		return a.store, nil
	}
	dir, err := home.Find()
	if err == nil {
		a.store, err = store.OpenSQLite(ctx, dir.Store(), dir.Key())
	}
	return a.store, err
}

// startEngine starts whatever part of the engine is not running.
func (a *app) startEngine(ctx context.Context) error {
	// A fault of the store is told better here than in the log of a worker that will not start.
	if _, err := a.openStore(ctx); err != nil {
		return err
	}
	dir, err := home.Find()
	if err == nil {
		a.engine, err = engine.Start(ctx, dir)
	}
	return err
}

func (a *app) connect(ctx context.Context) (err error) {
	if a.temporal != nil {
		return nil
	}
	if err = a.startEngine(ctx); err == nil {
		a.temporal, err = engine.Dial(ctx, a.engine, zap.NewNop())
	}
	return err
}

// format is the value of the flag --output.
type format string

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("choose text or json")
	}
	*f = format(value)
	return nil
}

// reporting gives a command the flag --output.
func (a *app) reporting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().VarP(&a.format, "output", "o", "text or json")
	return cmd
}

// report prints a command's result, as JSON or as text.
func (a *app) report(result any, text func() string) error {
	if a.format == "json" {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	_, err := fmt.Fprint(a.stdout, view.Text(text()))
	return err
}

// sayf tells the person something that is not the command's result.
func (a *app) sayf(format string, args ...any) {
	fmt.Fprintln(a.stderr, view.Text(fmt.Sprintf(format, args...)))
}

// needTerminal says which flag answers instead, if there is no terminal to ask on.
func (a *app) needTerminal(flag string) error {
	if term.IsTerminal(int(a.stdin.Fd())) {
		return nil
	}
	return exit(exitInvalid, "There is no terminal to ask on, so nothing was changed. To go ahead, add %s.", flag)
}

// ask returns the line that a person types.
func (a *app) ask(ctx context.Context, question, flag string) (string, error) {
	if err := a.needTerminal(flag); err != nil {
		return "", err
	}
	fmt.Fprint(a.stderr, view.Text(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", exit(exitInterrupted, "\nNothing was changed.")
	}
}

// requester names the person for the operation's record.
func requester() string {
	name := fmt.Sprint(os.Getuid())
	if self, err := user.Current(); err == nil {
		name = self.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}
