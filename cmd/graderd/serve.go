package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/daemon"
	"graderd/internal/host"
	"graderd/internal/intake"
	"graderd/internal/web"
	"graderd/metering"
	"graderd/queue"
	"graderd/sandbox"
	"graderd/store"
)

func (a *app) serveCommand() *cobra.Command {
	return a.command("serve", "Run the daemon: take submissions in, grade them and serve the results",
		"graderd serve\ngraderd serve --config ./graderd.toml", cobra.NoArgs, func(ctx context.Context, _ []string) error {
			if err := a.serve(ctx); ctx.Err() == nil {
				return err
			}
			return nil // a signal is the usual way to stop
		})
}

func (a *app) serve(ctx context.Context) (err error) {
	c := a.config
	if !c.Grading.Enabled && !c.Serving.Enabled {
		return contest.Refuse("grading.enabled and serving.enabled are both false, which leaves nothing to do")
	}
	if c.Grading.Enabled {
		if err := host.RequireRoot(); err != nil {
			return err
		}
	}
	if c.Grading.Enabled && c.Grading.Delegated {
		own, err := sandbox.Delegated()
		if err != nil {
			return err
		}
		c.Grading.Cgroup = filepath.Join(own, c.Grading.Cgroup)
	}
	return a.withOwnServices(ctx, func(s *store.Store, q *queue.Queue) error {
		cache, err := a.openCache()
		if err != nil {
			return err
		}
		return a.runDaemon(ctx, daemon.Options{Config: c, Version: version(), Log: a.log, Store: s, Queue: q, Files: cache})
	})
}

func (a *app) runDaemon(ctx context.Context, options daemon.Options) error {
	c := &options.Config
	// Links need an address in any case, but `whest submit` is better served by the one that it has reached.
	given := c.HTTP
	var pages net.Listener
	if c.Serving.Enabled {
		var err error
		if pages, err = listen("http.listen", c.HTTP.Listen); err != nil {
			return err
		}
		c.HTTP.PublicURL = cmp.Or(c.HTTP.PublicURL, "http://"+pages.Addr().String())
	}
	monitor, err := listen("http.monitor_listen", c.HTTP.MonitorListen)
	if err != nil {
		return err
	}
	d := daemon.New(options)
	defer a.serveHTTP(monitor, d.Monitor())()
	addresses := []zap.Field{zap.String("version", options.Version), zap.String("monitor", "http://"+monitor.Addr().String())}
	if pages != nil {
		defer a.serveHTTP(pages, web.New(web.Options{
			Store: options.Store, Intake: d.Intake(), Inbox: intake.Inbox(options.Queue), Config: given, Log: a.log, Version: options.Version, BuiltIn: metering.BuiltIn(),
			PromisedWait: c.Serving.PromisedWait,
		}))()
		addresses = append(addresses, zap.String("pages", c.HTTP.PublicURL))
	}
	a.log.Info("listening", addresses...)
	return d.Run(ctx)
}

func listen(key, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err) // no refusal: the port may be free at the next start
	}
	return listener, nil
}

// serveHTTP returns the function that stops the server.
func (a *app) serveHTTP(listener net.Listener, handler http.Handler) func() {
	server := &http.Server{
		Handler: handler, ErrorLog: zap.NewStdLog(a.log), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ReadTimeout: 10 * time.Minute, WriteTimeout: 11 * time.Minute, // the largest archive, on a slow line
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.log.Error(fmt.Sprint("stopped listening at ", listener.Addr()), zap.Error(err))
		}
	}()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}
}
