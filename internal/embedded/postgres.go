package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"graderd/internal/contest"
)

const (
	// postgresPatience covers recovery after a crash.
	postgresPatience = 2 * time.Minute
	maxPostgresLog   = 4 << 20
)

// Postgres is a private PostgreSQL. It listens only on a socket that other users cannot reach.
type Postgres struct {
	*process
	URL string
}

func socketDir(runDir string) string { return filepath.Join(runDir, "postgres") }

// PostgresURL is where the private PostgreSQL of a run folder listens.
func PostgresURL(runDir string) string {
	return "postgres://graderd@/postgres?" + url.Values{"host": {socketDir(runDir)}}.Encode()
}

// StartPostgres starts the database in stateDir, which it makes if there is none, and waits for it to answer.
func StartPostgres(ctx context.Context, stateDir, runDir string, log *zap.Logger) (_ *Postgres, err error) {
	defer contest.Doing(&err, "start the private PostgreSQL")
	data := filepath.Join(stateDir, "postgres")
	programs, err := postgresPrograms(data)
	if err != nil {
		return nil, err
	}
	account, err := postgresAccount()
	if err != nil {
		return nil, err
	}
	if err := initDatabase(ctx, programs, data, account); err != nil {
		return nil, err
	}
	if err := makePrivate(socketDir(runDir), account); err != nil {
		return nil, err
	}
	p, err := supervise(log, logFile{filepath.Join(stateDir, "postgres.log"), maxPostgresLog}, account, syscall.SIGINT,
		filepath.Join(programs, "postgres"), "-D", data, "-k", socketDir(runDir), "-c", "listen_addresses=")
	if err != nil {
		return nil, err
	}
	server := &Postgres{p, PostgresURL(runDir)}
	_, err = backoff.Retry(ctx, func() (any, error) {
		conn, err := pgconn.Connect(ctx, server.URL)
		if err != nil {
			return nil, err
		}
		return nil, conn.Close(ctx)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(postgresPatience))
	if err != nil {
		p.Stop()
		return nil, p.Explain(fmt.Errorf("the private PostgreSQL did not start: %w", err))
	}
	return server, nil
}

// postgresPrograms finds the major version that made the data, which no other can open, or else the latest.
func postgresPrograms(data string) (string, error) {
	made, _ := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	version := strings.TrimSpace(string(made))
	found, _ := filepath.Glob("/usr/lib/postgresql/" + cmp.Or(version, "[1-9][0-9]") + "/bin/initdb")
	if len(found) == 0 {
		return "", fmt.Errorf("there is no PostgreSQL server here; install the package %s, or set postgres.url",
			strings.TrimSuffix("postgresql-"+version, "-"))
	}
	return filepath.Dir(slices.Max(found)), nil
}

// postgresAccount is nil unless we are root, as whom PostgreSQL does not run.
func postgresAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, fmt.Errorf("%w; install the package postgresql, or set postgres.url", err)
	}
	uid, _ := strconv.ParseUint(account.Uid, 10, 32) // decimal on every Unix
	gid, _ := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// initDatabase works in a draft, so that an interruption leaves no half of a database.
func initDatabase(ctx context.Context, programs, data string, account *syscall.Credential) error {
	if _, err := os.Stat(data); err == nil {
		return nil
	}
	draft := data + ".draft"
	if err := errors.Join(os.RemoveAll(draft), makePrivate(draft, account)); err != nil {
		return err
	}
	initdb := exec.CommandContext(ctx, filepath.Join(programs, "initdb"), "--pgdata", draft,
		"--username=graderd", "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums")
	initdb.Dir, initdb.SysProcAttr = "/", &syscall.SysProcAttr{Credential: account}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("make the database, whose user must be able to pass through every folder above %s: %w\n%s", data, err, output)
	}
	return os.Rename(draft, data)
}

func makePrivate(dir string, account *syscall.Credential) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o700)); err != nil || account == nil {
		return err
	}
	return os.Chown(dir, int(account.Uid), int(account.Gid))
}
