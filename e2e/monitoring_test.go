//go:build long

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"graderd/internal/config"
	"graderd/internal/testbed"
)

func fleetFile(name string) string { return testbed.Path("configs", "fleet", name) }

func TestEveryAlertFiresWhenItShould(t *testing.T) {
	cases := testbed.Path("e2e", "testdata", "alerts_test.yml")
	testbed.Succeed(t, exec.Command("promtool", "test", "rules", cases))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readText(t, fleetFile("alerts.yml")), -1) {
		expectText(t, readText(t, cases), "alertname: "+alert[1]+"\n        exp_alerts")
		expectText(t, readText(t, testbed.Path("docs", "fleet.md")), alert[1])
	}
}

// It also asks for each metric that an alert names.
func theDashboardsQueriesFindRealMetrics(t *testing.T, d *testbed.Daemon) {
	settings := fmt.Sprintf("{global: {scrape_interval: 3s}, rule_files: [%q], scrape_configs: [{job_name: graderd, static_configs: [{targets: [%q]}]}]}",
		fleetFile("alerts.yml"), strings.TrimPrefix(d.MonitorURL, "http://"))
	address := testbed.FreeAddress(t)
	prometheus := exec.Command("prometheus", "--config.file", testbed.File(t, "prometheus.yml", settings),
		"--storage.tsdb.path", testbed.Dir(t), "--web.listen-address", address)
	testbed.Must(t, prometheus.Start())
	defer func() { _, _ = prometheus.Process.Kill(), prometheus.Wait() }()

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testbed.Must(t, json.Unmarshal([]byte(readText(t, fleetFile("dashboard.json"))), &dashboard))
	queries := regexp.MustCompile(`graderd_\w+(\{[^}]*\})?`).FindAllString(readText(t, fleetFile("alerts.yml")), -1)
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, query := range append(queries, "graderd_live_hosts == 1 and graderd_free_slots == 1 and graderd_hosts_wanted == 0") {
		testbed.Eventually(t, query+" has a result", func() bool {
			var answer struct{ Data struct{ Result []any } }
			response, err := http.PostForm("http://"+address+"/api/v1/query", url.Values{"query": {query}})
			if err != nil {
				return false
			}
			defer response.Body.Close()
			return json.NewDecoder(response.Body).Decode(&answer) == nil && len(answer.Data.Result) > 0
		})
	}
}

func TestTheCloudInitFileWritesSettingsThatLoad(t *testing.T) {
	var cloud struct {
		Files    []struct{ Path, Content string } `yaml:"write_files"`
		Commands []string                         `yaml:"runcmd"`
	}
	dir := testbed.Dir(t)
	ours := strings.NewReplacer("/etc/graderd", dir, "BUCKET/PREFIX", "grader/phase-2", "$(cloud-init query instance_id)", "i-0abc")
	testbed.Must(t, yaml.Unmarshal([]byte(ours.Replace(readText(t, fleetFile("cloud-init.yaml")))), &cloud))
	for _, file := range cloud.Files {
		testbed.Must(t, os.WriteFile(file.Path, []byte(file.Content), 0o600))
	}
	for _, command := range cloud.Commands {
		if strings.Contains(command, dir) {
			testbed.Succeed(t, exec.Command("sh", "-c", command))
		}
	}
	c, err := config.Load(dir+"/graderd.toml", nil, nil)
	if err != nil || c.Name != "i-0abc" || c.Serving.Enabled || !strings.HasPrefix(string(c.Postgres.URL), "postgres://") || c.NATS.URL == "" {
		t.Errorf("got %+v: %v", c, err)
	}
}
