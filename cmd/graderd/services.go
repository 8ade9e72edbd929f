package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"graderd/internal/blob"
	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/internal/filecache"
	"graderd/internal/sharing"
	"graderd/queue"
	"graderd/store"
)

// startPatience is how long a command waits for a daemon that may be just starting.
const startPatience = 10 * time.Second

// storeCommand is a command that works on the contest's database.
func (a *app) storeCommand(use, short, example string, args cobra.PositionalArgs, action func(context.Context, *store.Store, []string) error) *cobra.Command {
	return a.command(use, short, example, args, func(ctx context.Context, args []string) error {
		return a.withStore(ctx, func(s *store.Store) error { return action(ctx, s, args) })
	})
}

// withStore uses the configured database, or else that of this host's daemon.
func (a *app) withStore(ctx context.Context, action func(*store.Store) error) error {
	s, err := a.openStore(cmp.Or(string(a.config.Postgres.URL), embedded.PostgresURL(a.config.RunDir)))
	if err != nil {
		return err
	}
	defer s.Close()
	switch err := patiently(ctx, s.Ping); {
	case err == nil:
	case a.config.Postgres.URL != "":
		return err
	case errors.Is(err, fs.ErrPermission):
		return contest.Refuse("only root can reach this host's daemon; use sudo, or --url and a token where the command takes them")
	default:
		return errors.New("no daemon runs on this host; start `graderd serve`, or name one with --config or --url")
	}
	if err := s.Migrate(ctx); err != nil {
		return err
	}
	return action(s)
}

func (a *app) openStore(url string) (*store.Store, error) {
	s, err := store.Open(url)
	if err != nil || a.config.Storage.URL == "" {
		return s, err
	}
	bucket, err := blob.OpenBucket(a.config.Storage)
	if err != nil {
		s.Close()
		return nil, err
	}
	s.UseBucket(bucket)
	return s, nil
}

// withOwnServices takes the state folder for itself, and runs the private NATS and PostgreSQL unless the settings name others.
func (a *app) withOwnServices(ctx context.Context, action func(*store.Store, *queue.Queue) error) error {
	c := a.config
	if err := os.MkdirAll(c.StateDir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.StateDir, "lock"))
	if free, err := lock.TryLock(); !free {
		return cmp.Or(err, contest.Refuse("another daemon uses %s; stop it, or set another state_dir", c.StateDir))
	}
	defer lock.Close()

	postgresURL, natsURL := string(c.Postgres.URL), string(c.NATS.URL)
	if natsURL == "" {
		server, err := embedded.StartNATS(ctx, c.StateDir, c.NATS.Listen, a.log)
		if err != nil {
			return err
		}
		defer server.Stop()
		natsURL = server.URL
	}
	if postgresURL == "" {
		server, err := embedded.StartPostgres(ctx, c.StateDir, c.RunDir, a.log)
		if err != nil {
			return err
		}
		defer server.Stop()
		postgresURL = server.URL
	}
	s, err := a.openStore(postgresURL)
	if err != nil {
		return err
	}
	defer s.Close()
	q, err := a.connect(natsURL)
	if err != nil {
		return err
	}
	defer q.Close()
	return action(s, q)
}

func (a *app) openCache() (*filecache.Cache, error) {
	return filecache.Open(a.config.CacheDir, a.config.Grading.CacheMB<<20)
}

// withFiles reaches the weights, which takes NATS too.
func (a *app) withFiles(ctx context.Context, s *store.Store, action func(sharing.Files) error) error {
	cache, err := a.openCache()
	if err != nil {
		return err
	}
	return a.withQueue(ctx, func(q *queue.Queue) error {
		return action(sharing.Files{Cache: cache, Shared: blob.Shared{Store: s, Queue: q}, Config: a.config, Log: a.log})
	})
}

// withStoreIfAny does nothing on a host that has neither a configured database nor a daemon that we may reach.
func (a *app) withStoreIfAny(ctx context.Context, action func(*store.Store) error) error {
	if a.config.Postgres.URL == "" {
		s, err := store.Open(embedded.PostgresURL(a.config.RunDir))
		if err != nil {
			return err
		}
		defer s.Close()
		if s.Ping(ctx) != nil {
			return ctx.Err()
		}
	}
	return a.withStore(ctx, action)
}

// withQueue uses the configured NATS, or else that of this host's daemon.
func (a *app) withQueue(ctx context.Context, action func(*queue.Queue) error) error {
	url := string(a.config.NATS.URL)
	if url == "" {
		err := patiently(ctx, func(context.Context) error {
			saved, err := os.ReadFile(embedded.NATSURLFile(a.config.StateDir, "graderd"))
			url = string(saved)
			return err
		})
		if err != nil {
			return fmt.Errorf("find the NATS of this host's daemon: %w", err)
		}
	}
	q, err := a.connect(url)
	if err != nil {
		return err
	}
	defer q.Close()
	if err := patiently(ctx, q.Prepare); err != nil {
		return err
	}
	return action(q)
}

func (a *app) connect(url string) (*queue.Queue, error) {
	c := a.config.NATS
	return queue.Connect(queue.Options{
		URL: url, CredentialsFile: c.CredentialsFile, CAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile, Replicas: c.Replicas, StorageBytes: c.StorageMB << 20,
	}, a.log)
}

func patiently(ctx context.Context, step func(context.Context) error) error {
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := step(ctx)
		if errors.Is(err, fs.ErrPermission) || contest.IsRefusal(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(startPatience))
	return err
}

// audited gives a command the --why of the audit log, and fills in who runs it.
func audited(command *cobra.Command, act *store.Act) *cobra.Command {
	act.Who = userName()
	command.Flags().StringVar(&act.Why, "why", "", "the `REASON`, for the audit log")
	return command
}

func userName() string {
	if account, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("SUDO_USER"), account.Username)
	}
	return fmt.Sprint("uid ", os.Getuid())
}
