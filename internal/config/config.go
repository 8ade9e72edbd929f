// Package config reads graderd's settings. configs/graderd.toml explains each.
package config

import (
	"cmp"
	"os"
	"time"
)

// A Secret prints as a placeholder, so that it cannot reach a log by accident.
type Secret string

func (Secret) String() string { return "[secret]" }

// GoString hides the Secret from %#v.
func (s Secret) GoString() string { return s.String() }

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
	Storage    Storage    `toml:"storage"`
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
	StorageMB       int64  `toml:"storage_mb"`
	Listen          string `toml:"listen"`
}

// Storage names an S3 bucket for large files.
type Storage struct {
	URL      string `toml:"url"`
	Endpoint string `toml:"endpoint"`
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
	Delegated     bool    `toml:"delegated"`
	MLPs          string  `toml:"mlps"`
	CacheMB       int64   `toml:"cache_mb"`
	MinFreeDiskMB int64   `toml:"min_free_disk_mb"`
	MaxFaults     int     `toml:"max_faults"`
	Lease         float64 `toml:"lease_s"`
	PriceOnce     bool    `toml:"price_once"`
}

// The values of Grading.MLPs.
const (
	Alternate  = "alternate" // both kinds, but never at the same time
	PublicOnly = "public"
	SealedOnly = "sealed"
	Mixed      = "mixed"
)

// LeaseTerm is how long a host, or its claim to a shard, outlives its last sign of life.
func (g Grading) LeaseTerm() time.Duration { return time.Duration(g.Lease * float64(time.Second)) }

// Heartbeat is how often a host gives that sign.
func (g Grading) Heartbeat() time.Duration { return min(g.LeaseTerm()/4, 2*time.Second) }

// Runs reports whether the host takes shards of a kind.
func (g Grading) Runs(sealed bool) bool {
	if sealed {
		return g.MLPs != PublicOnly
	}
	return g.MLPs != SealedOnly
}

// Serving is how this host takes submissions in.
type Serving struct {
	Enabled      bool     `toml:"enabled"`
	AllowedHosts []string `toml:"allowed_hosts"`
	DailyQuota   int      `toml:"daily_quota"`
	DailyTrials  int      `toml:"daily_trials"`
	PromisedWait float64  `toml:"promised_wait_s"`
}

// HTTP is where the pages, the API and the metrics are.
type HTTP struct {
	Listen            string `toml:"listen"`
	MonitorListen     string `toml:"monitor_listen"` // /metrics, /healthz and /readyz; apart from listen, as participants must not see them
	PublicURL         string `toml:"public_url"`
	RequestsPerMinute int    `toml:"requests_per_minute"`
	UploadsPerToken   int    `toml:"uploads_per_token"`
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
		Grading: Grading{Enabled: true, Cgroup: "graderd", MLPs: Alternate, CacheMB: 20480, MinFreeDiskMB: 1024, MaxFaults: 5, Lease: 30, PriceOnce: true},
		Serving: Serving{Enabled: true, DailyTrials: 20, PromisedWait: 3600},
		HTTP:    HTTP{Listen: "127.0.0.1:8480", MonitorListen: "127.0.0.1:8481", RequestsPerMinute: 600, UploadsPerToken: 4},
	}
}
