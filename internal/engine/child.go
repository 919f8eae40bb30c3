package engine

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/slipway-k8s/slipway/internal/home"
)

// inherited are the only variables that the engine gets from the command that
// happens to start it. The others may hold secrets, and it runs for weeks.
var inherited = []string{
	"PATH", "HOME", "TMPDIR", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy",
}

// child is a process that this one started. A nil child has not been started.
type child struct {
	cmd       *exec.Cmd
	done      chan struct{}
	log       string
	logOffset int64 // where its own output begins
}

// spawn starts the process so that it outlives its caller, and holds on to
// none of the caller's terminal, directory or pipes.
func (p process) spawn(command func(last record) ([]string, error), last record) (*child, error) {
	argv, err := command(last)
	if err != nil {
		return nil, err
	}
	log, offset, err := openLog(p.logPath())
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Env = environment(p.dir)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	withholdDescriptors()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, done: make(chan struct{}), log: log.Name(), logOffset: offset}
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(c.done)
	}()
	return c, nil
}

func environment(dir home.Dir) []string {
	env := []string{home.Env + "=" + string(dir)}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// withholdDescriptors keeps from children what a shell or make passed to this
// process beyond stdio. Whoever reads such a pipe would never see its end.
func withholdDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func (c *child) is(pid int) bool { return c != nil && c.cmd.Process.Pid == pid }

func (c *child) exited() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *child) output() string { return tailLog(c.log, c.logOffset) }

// failure describes a child that has exited.
func (c *child) failure() error {
	output := c.output()
	if output == "" {
		return fmt.Errorf("it ended (%s) and wrote nothing to %s", c.cmd.ProcessState, c.log)
	}
	return fmt.Errorf("it ended (%s); the end of %s:\n%s", c.cmd.ProcessState, c.log, output)
}
