package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/testbed"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	testbed.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string, environ []string, overrides ...string) config.Config {
	t.Helper()
	c, err := config.Load(file(t, text), environ, overrides)
	testbed.Must(t, err)
	return c
}

func refusal(t *testing.T, text string, environ []string, overrides ...string) string {
	t.Helper()
	_, err := config.Load(file(t, text), environ, overrides)
	if !contest.IsRefusal(err) {
		t.Fatalf("%q %q %q: got %v, want a refusal", text, environ, overrides, err)
	}
	return err.Error()
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantPhrase(t *testing.T, got, phrase string) {
	t.Helper()
	if !strings.Contains(got, phrase) {
		t.Errorf("%q does not say %q", got, phrase)
	}
}

func TestAnnotatedFileHasEveryKeyAtItsDefault(t *testing.T) {
	data, err := os.ReadFile(testbed.Path("configs", "graderd.toml"))
	testbed.Must(t, err)
	want := config.Default()
	set, err := input.SettingsOf(new(config.Config)).ReadTOML(data)
	testbed.Must(t, err)
	equal(t, set, nil)

	data = regexp.MustCompile(`(?m)^#(\w)`).ReplaceAll(data, []byte("$1"))
	settings := input.SettingsOf(new(config.Config))
	set, err = settings.ReadTOML(data)
	testbed.Must(t, err)
	equal(t, slices.Sorted(slices.Values(set)), settings.Keys())
	want.Name = "HOSTNAME"
	equal(t, load(t, string(data), nil), want)
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	got := load(t, "\ufeffstate_dir = '/srv/données'\r\nlog_level = 'WARN'\r\n[grading]\r\ncache_mb = 1e3\r\nmax_faults = 1\r\nlease_s = 1\r\ncores = [0, 1, 2]\r\n",
		[]string{"GRADERD_GRADING_MAX_FAULTS=2", "GRADERD_GRADING_LEASE_S=2", "GRADERD_GRADING_CORES=3", "GRADERD_TOKEN=x", "HOME=/root"},
		"grading.lease_s=9", "grading.lease_s=3", "serving.enabled=false", "http.public_url=https://example.org/", "nats.ca_file=/a=b")
	want := config.Default()
	want.StateDir, want.LogLevel, want.Serving.Enabled, want.HTTP.PublicURL = "/srv/données", "warn", false, "https://example.org"
	want.NATS.CAFile = "/a=b"
	want.Grading.CacheMB, want.Grading.MaxFaults, want.Grading.Lease, want.Grading.Cores = 1000, 2, 3, []int{3}
	equal(t, got, want)
}

func TestRelativeFoldersBecomeAbsolute(t *testing.T) {
	t.Chdir("/usr")
	equal(t, load(t, `cache_dir = "cache"`, nil).CacheDir, "/usr/cache")
}

func TestUnknownKeyNamesTheNearest(t *testing.T) {
	wantPhrase(t, refusal(t, "[grading]\nlease = 5", nil), `the nearest is "grading.lease_s"`)
	wantPhrase(t, refusal(t, "[http]\ndaily_quota = 5", nil), `the nearest is "serving.daily_quota"`)
	wantPhrase(t, refusal(t, "[postgresql]\nurl = ''", nil), `the nearest is "postgres.url"`)
	wantPhrase(t, refusal(t, "", []string{"GRADERD_NATS_URI=x"}), "the nearest is GRADERD_NATS_URL")
	wantPhrase(t, refusal(t, "", nil, "log-level=debug"), `the nearest is "log_level"`)
}

func TestNamedFileMustExist(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.toml")
	_, err := config.Load(path, nil, nil)
	equal(t, contest.IsRefusal(err), true)
	wantPhrase(t, fmt.Sprint(err), path)
}

func TestBadValueIsRefusedByItsKey(t *testing.T) {
	for _, override := range []string{
		"name=", "name=é", "state_dir=", "run_dir=/" + strings.Repeat("a", 48), "log_level=loud",
		"nats.replicas=0", "nats.replicas=3", "nats.storage_mb=255", "nats.storage_mb=-1", "nats.cert_file=cert", "nats.listen=localhost",
		"grading.cgroup=../up", "grading.max_faults=0", "grading.lease_s=0.5", "grading.lease_s=nan", "grading.enabled=perhaps",
		"serving.daily_quota=-1", "serving.allowed_hosts=*.example.org", "serving.allowed_hosts=https://example.org",
		"http.listen=8480", "http.monitor_listen=:99999", "http.requests_per_minute=0", "http.public_url=example.org",
		"aicrowd.url=https://example.org", "aicrowd.key=alone", "postgres.url_file=/absent/url",
	} {
		key, _, _ := strings.Cut(override, "=")
		wantPhrase(t, refusal(t, "", nil, override), key)
	}
	wantPhrase(t, refusal(t, "", nil, "grading.memory_mb=-1"), "sizes under [grading]")
	wantPhrase(t, refusal(t, "", nil, "grading.memory_mb=1e15"), "sizes under [grading]")
	wantPhrase(t, refusal(t, "", nil, "postgres.url"), "KEY=VALUE")
}

func TestSecretsComeFromFilesAndNeverPrint(t *testing.T) {
	c := load(t, "aicrowd.url = 'https://example.org'", []string{"GRADERD_NATS_URL_FILE=" + file(t, "nats://u:hunter2@n\n")},
		"postgres.url_file="+file(t, "\ufeffpostgres://u:hunter2@p\r\n"), "aicrowd.key_file="+file(t, "\xff\xfeh\x00u\x00n\x00t\x00e\x00r\x002\x00\n\x00"))
	equal(t, []string{string(c.NATS.URL), string(c.Postgres.URL), string(c.AIcrowd.Key)}, []string{"nats://u:hunter2@n", "postgres://u:hunter2@p", "hunter2"})

	encoded, err := json.Marshal(c)
	testbed.Must(t, err)
	both := refusal(t, "nats.url = 'hunter2'", nil, "nats.url_file="+file(t, "hunter2"))
	wantPhrase(t, both, "not both")
	wantPhrase(t, refusal(t, "", nil, "nats.url_file="+file(t, " \n")), "is empty")
	for _, shown := range []string{
		string(encoded), fmt.Sprintf("%v %+[1]v %#[1]v %q", c, c.AIcrowd), both,
		refusal(t, "nats.url = ['nats://u:hunter2@a', 'nats://b']", nil),
		refusal(t, "aicrowd.key = hunter2", nil),
		refusal(t, "aicrowd.key = 1234567", nil),
		refusal(t, "aicrowd.key = 1234567e1234567", nil),
		refusal(t, "aicrowd.key = 123456712345671234567", nil),
		refusal(t, "aicrowd.key = 'hunter2", nil),
		refusal(t, "aicrowd.kye = 'hunter2'", nil),
		refusal(t, "", []string{"GRADERD_AICROWD_KYE=hunter2"}),
		refusal(t, "", nil, "aicrowd.key:hunter2"),
	} {
		if strings.Contains(shown, "hunter2") || strings.Contains(shown, "1234567") {
			t.Errorf("a secret shows in %s", shown)
		}
	}
}
