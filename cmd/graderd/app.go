package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"graderd/internal/config"
	"graderd/internal/host"
	"graderd/metering"
	"graderd/sandbox"
)

// app is what every command has: the settings and the log.
type app struct {
	configPath string
	overrides  []string

	started bool // the command line was understood
	config  config.Config
	log     *zap.Logger
}

// command loads the settings and then runs an action.
func (a *app) command(use, short, example string, args cobra.PositionalArgs, action func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  " + strings.ReplaceAll(example, "\n", "\n  "), Args: cobra.MatchAll(args, noEmptyArgs),
		RunE: func(command *cobra.Command, args []string) (err error) {
			a.started = true
			if a.config, err = config.Load(a.configPath, os.Environ(), a.overrides); err != nil {
				return err
			}
			if own, err := os.UserCacheDir(); err == nil && os.Geteuid() != 0 && a.config.CacheDir == config.Default().CacheDir && command.Name() != "serve" {
				a.config.CacheDir = filepath.Join(own, "graderd")
			}
			a.log = newLog(a.config.LogLevel)
			return action(command.Context(), args)
		},
	}
}

func require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}

// newLog writes lines for people to a terminal, and JSON anywhere else.
func newLog(levelName string) *zap.Logger {
	level, _ := zapcore.ParseLevel(levelName) // the config has checked it
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime, format.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level))
}

// withHost runs an action with the sandbox ready, and builds the runtime image first if there is no sound one.
func (a *app) withHost(ctx context.Context, action func(*host.Host) error) error {
	if err := a.ensureImage(ctx); err != nil {
		return err
	}
	h, err := host.Open(ctx, a.config, a.log)
	if err != nil {
		return err
	}
	defer func() {
		if err := h.Close(); err != nil {
			a.log.Warn("could not clean up; the next start will", zap.Error(err))
		}
	}()
	return action(h)
}

func (a *app) ensureImage(ctx context.Context) error {
	if err := host.RequireRoot(); err != nil {
		return err
	}
	return host.EnsureImage(ctx, a.config, func(image sandbox.Image, why error) error {
		if errors.Is(why, sandbox.ErrDamagedImage) {
			say("graderd: %s", why)
		}
		say("Building the runtime image. This takes about a minute, once.")
		if err := image.Build(ctx, metering.Recipe()); err != nil {
			return fmt.Errorf("%w; it needs mmdebstrap, python3-pip and a network", err)
		}
		return nil
	})
}
