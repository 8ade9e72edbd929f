package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/input"
)

const (
	// DefaultPath is read if it exists and no other file is named.
	DefaultPath = "/etc/graderd/graderd.toml"
	prefix      = "GRADERD_"
	maxFileSize = 1 << 20
)

// otherVariables have the prefix but are no settings.
var otherVariables = []string{"GRADERD_CONFIG", "GRADERD_URL", "GRADERD_TOKEN", "GRADERD_NATS_PASSWORD", "GRADERD_PIPELINE_PASSWORD"}

// Load applies the file, then the GRADERD_* variables of environ, then key=value overrides.
func Load(path string, environ, overrides []string) (Config, error) {
	c := Default()
	settings := input.SettingsOf(&c)
	data, err := input.ReadFile(cmp.Or(path, DefaultPath), maxFileSize)
	// A participant's commands need no file, and may not be allowed to read the host's.
	if path == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
		err = nil
	}
	if err == nil {
		_, err = settings.ReadTOML(data)
	}
	if err != nil {
		return c, contest.Refuse("config %s: %w", cmp.Or(path, DefaultPath), err)
	}
	if err := applyVariables(settings, environ); err != nil {
		return c, contest.Refuse("%w", err)
	}
	for _, override := range overrides {
		key, value, ok := strings.Cut(override, "=")
		if !ok {
			return c, contest.Refuse("--set takes KEY=VALUE, such as log_level=debug")
		}
		if err := settings.SetText(key, value); err != nil {
			return c, contest.Refuse("--set: %w", err)
		}
	}
	if err := errors.Join(c.readSecrets(), c.check()); err != nil {
		return c, contest.Refuse("config: %w", err)
	}
	return c, nil
}

func applyVariables(settings input.Settings, environ []string) error {
	keys := map[string]string{}
	var names []string
	for _, key := range settings.Keys() {
		name := prefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		keys[name], names = key, append(names, name)
	}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, prefix) || slices.Contains(otherVariables, name) {
			continue
		}
		if keys[name] == "" {
			return fmt.Errorf("unknown variable %s; the nearest is %s", name, input.Nearest(name, names))
		}
		if err := settings.SetText(keys[name], value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (c *Config) readSecrets() error {
	return errors.Join(
		readSecret("postgres.url", &c.Postgres.URL, c.Postgres.URLFile),
		readSecret("nats.url", &c.NATS.URL, c.NATS.URLFile),
		readSecret("aicrowd.key", &c.AIcrowd.Key, c.AIcrowd.KeyFile))
}

func readSecret(key string, secret *Secret, path string) error {
	if path == "" {
		return nil
	}
	if *secret != "" {
		return fmt.Errorf("set %s or %[1]s_file, not both", key)
	}
	data, err := input.ReadFile(path, maxFileSize)
	if err == nil {
		data, err = input.Text(data)
	}
	if *secret = Secret(strings.TrimSpace(string(data))); err == nil && *secret == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	if err != nil {
		return fmt.Errorf("%s_file: %w", key, err)
	}
	return nil
}
