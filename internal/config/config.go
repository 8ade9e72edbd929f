// Package config reads graderd's settings. configs/graderd.toml explains each.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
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

// A Secret prints as a placeholder, so that it cannot reach a log by accident.
type Secret string

func (Secret) String() string { return "[secret]" }

// MarshalText hides the Secret from encoders.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Config is all of the settings.
type Config struct {
	Name     string `toml:"name"`
	StateDir string `toml:"state_dir"`
	CacheDir string `toml:"cache_dir"`
	RunDir   string `toml:"run_dir"`
	LogLevel string `toml:"log_level"`

	Postgres   Postgres   `toml:"postgres"`
	NATS       NATS       `toml:"nats"`
	Containerd Containerd `toml:"containerd"`
	Grading    Grading    `toml:"grading"`
	Serving    Serving    `toml:"serving"`
	HTTP       HTTP       `toml:"http"`
	AIcrowd    AIcrowd    `toml:"aicrowd"`
}

// Postgres names an outside PostgreSQL.
type Postgres struct {
	URL     Secret `toml:"url"`
	URLFile string `toml:"url_file"`
}

// NATS names an outside NATS, or says where the private one listens.
type NATS struct {
	URL             Secret `toml:"url"`
	URLFile         string `toml:"url_file"`
	CredentialsFile string `toml:"credentials_file"`
	CAFile          string `toml:"ca_file"`
	CertFile        string `toml:"cert_file"`
	KeyFile         string `toml:"key_file"`
	Replicas        int    `toml:"replicas"`
	Listen          string `toml:"listen"`
}

// Containerd names an outside containerd.
type Containerd struct {
	Address string `toml:"address"`
}

// Grading is how this host runs shards.
type Grading struct {
	Enabled       bool    `toml:"enabled"`
	Cores         []int   `toml:"cores"`
	MemoryMB      int64   `toml:"memory_mb"`
	Cgroup        string  `toml:"cgroup"`
	CacheMB       int64   `toml:"cache_mb"`
	MinFreeDiskMB int64   `toml:"min_free_disk_mb"`
	MaxFaults     int     `toml:"max_faults"`
	Lease         float64 `toml:"lease_s"`
}

// Serving is how this host takes submissions in.
type Serving struct {
	Enabled      bool     `toml:"enabled"`
	AllowedHosts []string `toml:"allowed_hosts"`
	DailyQuota   int      `toml:"daily_quota"`
}

// HTTP is where the pages, the API and the metrics are.
type HTTP struct {
	Listen            string `toml:"listen"`
	MonitorListen     string `toml:"monitor_listen"` // /metrics, /healthz and /readyz; apart from listen, as participants must not see them
	PublicURL         string `toml:"public_url"`
	RequestsPerMinute int    `toml:"requests_per_minute"`
	TrustProxy        bool   `toml:"trust_proxy"`
}

// AIcrowd is where results are reported, if anywhere.
type AIcrowd struct {
	URL     string `toml:"url"`
	Key     Secret `toml:"key"`
	KeyFile string `toml:"key_file"`
}

// Default is the configuration of a host with no settings.
func Default() Config {
	name, _ := os.Hostname()
	return Config{
		Name: cmp.Or(name, "graderd"), LogLevel: "info",
		StateDir: "/var/lib/graderd", CacheDir: "/var/cache/graderd", RunDir: "/run/graderd",
		NATS:    NATS{Replicas: 1, Listen: "127.0.0.1:4280"},
		Grading: Grading{Enabled: true, Cgroup: "graderd", CacheMB: 20480, MinFreeDiskMB: 1024, MaxFaults: 5, Lease: 30},
		Serving: Serving{Enabled: true},
		HTTP:    HTTP{Listen: "127.0.0.1:8480", MonitorListen: "127.0.0.1:8481", RequestsPerMinute: 600},
	}
}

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
		key, value, _ := strings.Cut(override, "=")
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

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func (c *Config) check() error {
	var problems []error
	require := func(holds bool, problem string) {
		if !holds {
			problems = append(problems, errors.New(problem))
		}
	}
	for _, dir := range []*string{&c.StateDir, &c.CacheDir, &c.RunDir} {
		require(*dir != "", "state_dir, cache_dir and run_dir must not be empty")
		*dir, _ = filepath.Abs(*dir) // containers' mounts need absolute paths
	}
	isURL := func(text string) bool {
		u, err := url.Parse(text)
		return text == "" || err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	}
	g := c.Grading
	require(len(c.RunDir) <= 48, "run_dir must be at most 48 bytes long, to leave room for sockets' paths")
	require(slices.Contains([]string{"debug", "info", "warn", "error"}, c.LogLevel), "log_level must be debug, info, warn or error")
	require(plainName.MatchString(c.Name), "name may hold only letters, digits, dots, hyphens and underscores")
	require(plainName.MatchString(g.Cgroup), "grading.cgroup may hold only letters, digits, dots, hyphens and underscores")
	require(c.NATS.Replicas >= 1 && c.NATS.Replicas <= 5, "nats.replicas must be from 1 to 5")
	require(c.NATS.Replicas == 1 || c.NATS.URL != "", "nats.replicas above 1 needs an outside cluster in nats.url")
	require((c.NATS.CertFile == "") == (c.NATS.KeyFile == ""), "nats.cert_file and nats.key_file go together")
	require(g.MemoryMB >= 0 && g.CacheMB >= 0 && g.MinFreeDiskMB >= 0, "the sizes under [grading] must not be negative")
	require(g.MaxFaults >= 1, "grading.max_faults must be at least 1")
	require(g.Lease >= 1 && g.Lease <= 3600, "grading.lease_s must be from 1 to 3600")
	require(c.Serving.DailyQuota >= 0, "serving.daily_quota must not be negative")
	require(!slices.ContainsFunc(c.Serving.AllowedHosts, func(host string) bool { return host == "" || strings.ContainsAny(host, "/* ") }),
		"serving.allowed_hosts takes exact host names, such as \"files.example.org\", with no scheme, path or wildcard")
	require(c.HTTP.RequestsPerMinute >= 1, "http.requests_per_minute must be at least 1")
	require(isURL(c.HTTP.PublicURL), "http.public_url must begin with https:// or http://")
	require(isURL(c.AIcrowd.URL), "aicrowd.url must begin with https:// or http://")
	require((c.AIcrowd.URL == "") == (c.AIcrowd.Key == ""), "aicrowd.url and aicrowd.key go together")
	c.HTTP.PublicURL, c.AIcrowd.URL = strings.TrimRight(c.HTTP.PublicURL, "/"), strings.TrimRight(c.AIcrowd.URL, "/")
	return errors.Join(problems...)
}
