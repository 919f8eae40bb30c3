package store

import (
	"bufio"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver.
)

// postgres is the server that all tests share. The first to need it starts it.
var postgres postgresServer

func TestMain(m *testing.M) {
	defer postgres.stop()
	m.Run()
}

var (
	errNoPostgres = errors.New("PostgreSQL's server programs are not installed: `make postgres` installs them")
	startPostgres = sync.OnceValue(postgres.start)
)

// newPostgresDatabase creates an empty database and returns its connection string.
func newPostgresDatabase(t *testing.T) string {
	t.Helper()
	if err := startPostgres(); errors.Is(err, errNoPostgres) && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	admin, err := sql.Open("pgx", postgres.source("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return postgres.source(name)
}

// postgresServer listens only on a Unix socket in dir.
type postgresServer struct {
	dir     string
	process *exec.Cmd
}

func (p *postgresServer) source(database string) string {
	return fmt.Sprintf("host='%s' port=5432 user=slipway dbname=%s sslmode=disable", p.dir, database)
}

func (p *postgresServer) start() error {
	programs, err := postgresPrograms()
	if err != nil {
		return err
	}
	// Not under TMPDIR, which may be closed to other users, or too long for a socket's path.
	if p.dir, err = os.MkdirTemp("/tmp", "slipway-postgres-"); err != nil {
		return err
	}
	owner, err := unprivileged(p.dir)
	if err != nil {
		return err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if output, err := command("initdb", "--username=slipway", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}

	server := command("postgres", "-k", p.dir, "-p", "5432", "--listen_addresses=", "--fsync=off")
	log, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	p.process = server
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return nil
		}
	}
	return fmt.Errorf("postgres did not start:\n%s", &said)
}

func (p *postgresServer) stop() {
	if p.process != nil {
		_ = p.process.Process.Signal(syscall.SIGQUIT) // Immediate shutdown: the data is thrown away.
		_ = p.process.Wait()
	}
	_ = os.RemoveAll(p.dir)
}

// postgresPrograms returns the directory of initdb and postgres, which Debian keeps off the PATH.
func postgresPrograms() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	for _, name := range append(debian, "postgres") {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Dir(path), nil
		}
	}
	return "", errNoPostgres
}

// unprivileged gives dir to a user that PostgreSQL agrees to run as. Nil means the current one.
func unprivileged(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}
