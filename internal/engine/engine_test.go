package engine

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/internal/home"
)

func TestStartAndStop(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	first := start(t, dir)
	for _, again := range []Status{start(t, dir), inspect(t, dir)} {
		if !reflect.DeepEqual(again, first) {
			t.Errorf("got %+v, want %+v", again, first)
		}
	}
	c := dial(t, first)
	id := beginEcho(t, c)

	must(t, filepath.Walk(string(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))

	must(t, Stop(t.Context(), dir))
	must(t, Stop(t.Context(), dir))
	for name, pid := range first.PIDs {
		awaitExit(t, pid)
		if log, _ := os.ReadFile(process{dir, name}.logPath()); !bytes.Contains(log, []byte("stopping")) {
			t.Errorf("%s did not stop by itself:\n%s", name, log)
		}
	}
	stopped := inspect(t, dir)
	if want := (Status{PIDs: map[string]int{}, Home: string(dir), Logs: dir.Logs()}); !reflect.DeepEqual(stopped, want) {
		t.Errorf("got %+v, want %+v", stopped, want)
	}
	_, err := Dial(t.Context(), stopped, zap.NewNop())
	wantError(t, err, "slipway engine start")

	start(t, dir)
	finishEcho(t, c, id)
}

func TestWebUI(t *testing.T) {
	t.Parallel()
	ui := start(t, newHome(t)).UI
	for path, wants := range map[string][]string{
		"/":                          {"<html"},
		"/api/v1/settings":           {`"WorkflowTerminateDisabled":true`, `"WorkflowResetDisabled":true`, `"WorkflowSignalDisabled":false`, `"DisableNewsFetch":true`},
		"/api/v1/namespaces/default": {`"315360000s"`}, // the retention
	} {
		resp, err := http.Get(ui + path)
		must(t, err)
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		must(t, err)
		for _, want := range wants {
			if !bytes.Contains(body, []byte(want)) {
				t.Errorf("%s lacks %s: %s\n%s", path, want, resp.Status, body)
			}
		}
	}
}

func TestRacingCommandsShareOneEngine(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	outputs := make([][]byte, 6)
	var wg sync.WaitGroup
	for i := range outputs {
		cmd := command(t, dir, "start")
		wg.Go(func() { outputs[i], _ = cmd.CombinedOutput() })
	}
	wg.Wait()

	want := inspect(t, dir)
	for _, output := range outputs {
		var got Status
		if json.Unmarshal(output, &got) != nil || !got.Running || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %+v", output, want)
		}
	}
}

func TestEnginesRacingForAPortBothStart(t *testing.T) {
	t.Parallel()
	dirs := []home.Dir{newHome(t), newHome(t)}
	start(t, dirs[0])
	must(t, Stop(t.Context(), dirs[0]))
	ports, err := os.ReadFile(serverOf(dirs[0]).statePath())
	must(t, err)
	must(t, os.WriteFile(serverOf(dirs[1]).statePath(), ports, 0o600))

	var wg sync.WaitGroup
	for _, dir := range dirs {
		wg.Go(func() {
			if _, err := Start(t.Context(), dir); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if a, b := inspect(t, dirs[0]), inspect(t, dirs[1]); a.Address == b.Address || a.UI == b.UI {
		t.Errorf("the engines share a port: %+v and %+v", a, b)
	}
}

func TestWorkflowSurvivesKill(t *testing.T) {
	t.Parallel()
	for _, victims := range [][]string{{serverName}, {workerName}, {serverName, workerName}} {
		t.Run(strings.Join(victims, "+"), func(t *testing.T) {
			t.Parallel()
			dir := newHome(t)
			before := start(t, dir)
			c := dial(t, before)
			id := beginEcho(t, c)

			kill(t, before, victims...)
			after := start(t, dir)
			// Now and then, another test's connection has just taken the port.
			moved := after.Address != before.Address
			for name, pid := range after.PIDs {
				if got, want := pid != before.PIDs[name], moved || slices.Contains(victims, name); got != want {
					t.Errorf("%s was replaced: got %t, want %t", name, got, want)
				}
			}
			finishEcho(t, c, id)
		})
	}
}

// It is not parallel, so that no other test takes a port in between.
func TestServerKeepsItsPortsUnlessTaken(t *testing.T) {
	dir := newHome(t)
	first := start(t, dir)
	c := dial(t, first)
	id := beginEcho(t, c)

	kill(t, first, serverName)
	second := start(t, dir)
	if second.Address != first.Address || second.UI != first.UI {
		t.Errorf("the server moved from %+v to %+v", first, second)
	}

	kill(t, second, serverName)
	awaitExit(t, second.PIDs[serverName])
	occupy(t, second.Address)
	occupy(t, second.UI)
	third := start(t, dir)
	if third.Address == second.Address || third.UI == second.UI || third.PIDs[workerName] == second.PIDs[workerName] {
		t.Errorf("want new ports and a new worker, but went from %+v to %+v", second, third)
	}
	finishEcho(t, c, id)
}

func TestKillDuringTheFirstStart(t *testing.T) {
	t.Parallel()
	for name, victims := range map[string][]string{"command": nil, "command and server": {serverName}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newHome(t)
			cmd := command(t, dir, "start")
			must(t, cmd.Start())
			eventually(t, "the server is alive", func() bool { return inspect(t, dir).PIDs[serverName] != 0 })
			must(t, cmd.Process.Kill())
			_ = cmd.Wait()
			kill(t, inspect(t, dir), victims...)

			c := dial(t, start(t, dir))
			finishEcho(t, c, beginEcho(t, c))
		})
	}
}

func TestWorkerOfAnotherBuildIsReplaced(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	before := start(t, dir)
	must(t, os.WriteFile(workerOf(dir).statePath(), fmt.Appendf(nil, `{"address": %q, "build": "v0.0.1"}`, before.Address), 0o600))

	after := start(t, dir)
	if after.PIDs[workerName] == before.PIDs[workerName] || after.PIDs[serverName] != before.PIDs[serverName] {
		t.Errorf("want a new worker and the same server, but went from %v to %v", before.PIDs, after.PIDs)
	}
}

func TestStaleStateNamesNobody(t *testing.T) {
	t.Parallel()
	bystander := exec.CommandContext(t.Context(), "sleep", "3600")
	must(t, bystander.Start())
	dir := newHome(t)
	stale := fmt.Appendf(nil, `{"pid": %d, "address": "127.0.0.1:0", "ui": "http://127.0.0.1:0"}`, bystander.Process.Pid)
	must(t, os.WriteFile(serverOf(dir).statePath(), stale, 0o600))
	must(t, os.WriteFile(workerOf(dir).statePath(), stale[:len(stale)/2], 0o600))

	if s := inspect(t, dir); s.Running || len(s.PIDs) > 0 || s.Address != "" {
		t.Errorf("got %+v, want a stopped engine", s)
	}
	must(t, Stop(t.Context(), dir))
	start(t, dir)

	must(t, bystander.Process.Signal(syscall.SIGUSR1))
	wantError(t, bystander.Wait(), syscall.SIGUSR1.String())
}

func TestStopKillsAWorkerThatHangs(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	pid := start(t, dir).PIDs[workerName]
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	must(t, Stop(t.Context(), dir))
	awaitExit(t, pid)
}

func TestEngineEndsWithItsDirectory(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	s := start(t, dir)
	must(t, os.RemoveAll(string(dir)))
	for _, pid := range s.PIDs {
		awaitExit(t, pid)
	}
}

func TestNewerFileIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	start(t, dir)
	must(t, Stop(t.Context(), dir))
	newer, err := os.ReadFile(dir.Temporal())
	must(t, err)
	binary.BigEndian.PutUint32(newer[60:], 1000) // SQLite's user_version
	must(t, os.WriteFile(dir.Temporal(), newer, 0o600))

	_, err = Start(t.Context(), dir)
	wantError(t, err, "from a newer release")
	if after, err := os.ReadFile(dir.Temporal()); err != nil || !bytes.Equal(after, newer) {
		t.Errorf("the file changed (%v)", err)
	}
}

func TestWorkerThatDiesShowsItsLog(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	must(t, os.WriteFile(filepath.Join(string(dir), "problem"), []byte("wrong key"), 0o600))
	_, err := Start(t.Context(), dir)
	wantError(t, err, "worker.log")
	wantError(t, err, "cannot work: wrong key")
}

func TestMissingServerProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Start(t.Context(), newHome(t))
	wantError(t, err, "slipway-temporal is neither beside")
}

func TestForegroundWorker(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	worker := command(t, dir, "worker")
	must(t, worker.Start())
	eventually(t, "the worker is alive", func() bool { return inspect(t, dir).PIDs[workerName] != 0 })
	if s := start(t, dir); s.PIDs[workerName] != worker.Process.Pid {
		t.Errorf("got %v, want worker %d", s.PIDs, worker.Process.Pid)
	}

	output, err := command(t, dir, "worker").CombinedOutput()
	if want := fmt.Sprintf("already has its worker (process %d)", worker.Process.Pid); err == nil || !bytes.Contains(output, []byte(want)) {
		t.Errorf("a second worker said %q (%v), want %q", output, err, want)
	}
	must(t, Stop(t.Context(), dir))
	must(t, worker.Wait())
}

func TestEngineIsDetachedFromItsCaller(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	t.Parallel()
	dir := newHome(t)
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	defer w.Close()
	pipe, err := w.Stat()
	must(t, err)
	const proxy = "HTTPS_PROXY=http://127.0.0.1:0"
	cmd := command(t, dir, "start")
	cmd.Env = append(cmd.Env, "SSH_PASSWORD=hunter2", proxy)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = r, w, w, []*os.File{w}
	must(t, cmd.Run())

	for name, pid := range inspect(t, dir).PIDs {
		proc := fmt.Sprintf("/proc/%d/", pid)
		if env, err := os.ReadFile(proc + "environ"); err != nil || bytes.Contains(env, []byte("hunter2")) || !bytes.Contains(env, []byte(proxy)) {
			t.Errorf("%s must have the caller's proxy and not its password (%v)", name, err)
		}
		if cwd, err := os.Readlink(proc + "cwd"); cwd != "/" {
			t.Errorf("%s runs in %q (%v)", name, cwd, err)
		}
		if group, err := syscall.Getpgid(pid); group != pid {
			t.Errorf("%s is in process group %d (%v)", name, group, err)
		}
		fds, err := filepath.Glob(proc + "fd/*")
		must(t, err)
		for _, fd := range fds {
			if info, err := os.Stat(fd); err == nil && os.SameFile(info, pipe) {
				t.Errorf("%s holds the caller's pipe as %s", name, fd)
			}
		}
	}
}
