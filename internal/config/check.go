package config

import (
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	plainNameRule = " must be 1 to 100 ASCII letters, digits, dots, hyphens and underscores, beginning with a letter or digit"
	maxMB         = 1 << 40
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
	bucketURL = regexp.MustCompile(`^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/\w[\w.=-]*)*$`)
)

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
	isAddress := func(text string) bool {
		_, port, err := net.SplitHostPort(text)
		_, notPort := strconv.ParseUint(port, 10, 16)
		return err == nil && notPort == nil
	}
	g := c.Grading
	c.LogLevel, c.Grading.MLPs = strings.ToLower(c.LogLevel), strings.ToLower(g.MLPs)
	require(len(c.RunDir) <= 48, "run_dir must be at most 48 bytes long, to leave room for sockets' paths")
	require(slices.Contains([]string{"debug", "info", "warn", "error"}, c.LogLevel), "log_level must be debug, info, warn or error")
	require(plainName.MatchString(c.Name), "name"+plainNameRule)
	require(plainName.MatchString(g.Cgroup), "grading.cgroup"+plainNameRule)
	require(slices.Contains([]string{Alternate, PublicOnly, SealedOnly, Mixed}, c.Grading.MLPs), "grading.mlps must be alternate, public, sealed or mixed")
	require(c.NATS.Replicas >= 1 && c.NATS.Replicas <= 5, "nats.replicas must be from 1 to 5")
	require(c.NATS.Replicas == 1 || c.NATS.URL != "", "nats.replicas above 1 needs an outside cluster in nats.url")
	require(c.NATS.StorageMB == 0 || c.NATS.StorageMB >= 256 && c.NATS.StorageMB <= maxMB/1024, // the largest archive must fit in the uploads' share
		"nats.storage_mb must be 0 for no limit, or from 256 to 2^30 MiB")
	require((c.NATS.CertFile == "") == (c.NATS.KeyFile == ""), "nats.cert_file and nats.key_file go together")
	require(min(g.MemoryMB, g.CacheMB, g.MinFreeDiskMB) >= 0 && max(g.MemoryMB, g.CacheMB, g.MinFreeDiskMB) <= maxMB,
		"the sizes under [grading] must be from 0 to 2^40 MiB")
	s := &c.Storage
	s.URL, s.Endpoint = strings.TrimRight(s.URL, "/"), strings.TrimRight(s.Endpoint, "/")
	require(s.URL == "" || bucketURL.MatchString(s.URL),
		`storage.url must be a bucket's name in lower case and any prefix of letters, digits, dots and hyphens, as in "s3://grader/phase-2"`)
	require(isURL(s.Endpoint) && strings.Count(s.Endpoint, "/") <= 2 && !strings.ContainsAny(s.Endpoint, "@?#"),
		`storage.endpoint must be a server's address with no path or password, such as "https://s3.example.org:9000"`)
	require(s.Endpoint == "" || s.URL != "", "storage.endpoint needs a bucket in storage.url")
	require(g.MaxFaults >= 1, "grading.max_faults must be at least 1")
	require(g.Lease >= 1 && g.Lease <= 3600, "grading.lease_s must be from 1 to 3600")
	require(c.Serving.DailyQuota >= 0, "serving.daily_quota must not be negative")
	require(c.Serving.PromisedWait >= 60 && c.Serving.PromisedWait <= 7*86400, "serving.promised_wait_s must be from 60 to 604800")
	require(c.Serving.DailyTrials >= 0, "serving.daily_trials must not be negative")
	require(!slices.ContainsFunc(c.Serving.AllowedHosts, func(host string) bool { return host == "" || strings.ContainsAny(host, "/* ") }),
		"serving.allowed_hosts takes exact host names, such as \"files.example.org\", with no scheme, path or wildcard")
	require(isAddress(c.HTTP.Listen), `http.listen must be an address and a port, such as "127.0.0.1:8480"`)
	require(isAddress(c.HTTP.MonitorListen), `http.monitor_listen must be an address and a port, such as "127.0.0.1:8481"`)
	require(isAddress(c.NATS.Listen), `nats.listen must be an address and a port, such as "127.0.0.1:4280"`)
	require(c.HTTP.RequestsPerMinute >= 1, "http.requests_per_minute must be at least 1")
	require(c.HTTP.UploadsPerToken >= 1, "http.uploads_per_token must be at least 1")
	require(isURL(c.HTTP.PublicURL), "http.public_url must begin with https:// or http://")
	require(strings.Count(strings.TrimRight(c.HTTP.PublicURL, "/"), "/") <= 2, "http.public_url must have no path, since the pages are served from /; give them a host name of their own")
	require(isURL(c.AIcrowd.URL), "aicrowd.url must begin with https:// or http://")
	require((c.AIcrowd.URL == "") == (c.AIcrowd.Key == ""), "aicrowd.url and aicrowd.key go together")
	c.HTTP.PublicURL, c.AIcrowd.URL = strings.TrimRight(c.HTTP.PublicURL, "/"), strings.TrimRight(c.AIcrowd.URL, "/")
	return errors.Join(problems...)
}
