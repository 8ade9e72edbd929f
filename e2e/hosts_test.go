package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"graderd/internal/host"
	"graderd/internal/testbed"
)

func TestNewHostNeedsOnlyTheTwoAddresses(t *testing.T) {
	services := startServices(t)
	front := services.site("front", "grading.enabled=false").Start()
	front.CreateRound("one", patientRules())
	p, db := services.pipeline(), databaseOf(t, front.Site)
	p.submit("first", "team-a", "one", testbed.Entry(t, "time.sleep(0.1)"))
	p.await("first", "accepted")
	expectText(t, front.Run("queue"), "no host that takes work has 1 core")
	db.await("1", `SELECT count(*) FROM images`)

	// Without mmdebstrap on its PATH, it could not build an image.
	site, programs := services.site("new", "serving.enabled=false", "grading.cache_mb=0"), testbed.Dir(t)
	for _, name := range []string{"containerd", "containerd-shim-runc-v2", "runc", "tar", "gzip"} {
		path, err := exec.LookPath(name)
		testbed.Must(t, err)
		testbed.Must(t, os.Symlink(path, filepath.Join(programs, name)))
	}
	site.Env = append(site.Env, "PATH="+programs)
	testbed.Must(t, os.Remove(filepath.Join(site.Config.CacheDir, "images")))
	worker := site.Start()

	if s := p.graded("first").Summary; s.Reasons["ok"] != 12 {
		t.Errorf("the new host graded it as: %s", s.Message)
	}
	digest, err := host.ImageOf(front.Config).Digest()
	testbed.Must(t, err)
	db.expect(digest, `SELECT DISTINCT detail->>'image' FROM attempts WHERE ending = 'done'`)
	db.expect("true", `SELECT EXISTS (SELECT FROM attempts a, attempts b WHERE a.shard < b.shard AND (a.started_at, a.ended_at) OVERLAPS (b.started_at, b.ended_at))`)
	if kept, _ := filepath.Glob(filepath.Join(site.Config.CacheDir, "files", "*")); len(kept) > 1 { // the image's archive is in use
		t.Errorf("a cache of size 0 holds %v", kept)
	}
	expectText(t, front.Run("hosts"), "serves only", "grades only")
	if worker.URL != "" {
		t.Errorf("a host that does not serve has pages at %s", worker.URL)
	}
}

func TestMessagePublishedWhileNoDaemonRunsIsGradedOverTLS(t *testing.T) {
	t.Parallel()
	borrowed := httptest.NewTLSServer(http.NotFoundHandler()) // for its certificate, which names 127.0.0.1
	borrowed.Close()
	key, err := x509.MarshalPKCS8PrivateKey(borrowed.TLS.Certificates[0].PrivateKey)
	testbed.Must(t, err)
	keyFile := testbed.File(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	certFile := testbed.File(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw})))
	services := contestServices{t, testbed.StartNATS(t, 1, fmt.Sprintf("tls { cert_file: %q, key_file: %q }", certFile, keyFile)), testbed.Database(t)}

	site := services.site("only", "nats.ca_file="+certFile, "log_level=debug")
	site.CreateRound("one", testbed.Rules(), "--public", "full:0")
	p := connectPipeline(t, services.nats.URL("pipeline"), nats.Secure(&tls.Config{}), nats.RootCAs(certFile))
	p.submit("early", "team-a", "one", examplePath("zeros"))
	d := site.Start()
	p.graded("early")
	if strings.Contains(d.Log(), "graderd-secret") {
		t.Error("the password is in the log")
	}
}

func TestAllThatNATSLosesIsMadeAgain(t *testing.T) {
	t.Parallel()
	services := startServices(t)
	front := services.site("front", "grading.enabled=false", "grading.lease_s=2").Start()
	front.CreateRound("one", patientRules(), "--public", "full:0-4")
	p, db := services.pipeline(), databaseOf(t, front.Site)
	// A host that is alive on paper makes the daemon publish tickets, which then wait in NATS.
	_, err := db.Exec(t.Context(), `INSERT INTO hosts VALUES ('idle', '', false, 2, '', '1 hour', now())`)
	testbed.Must(t, err)
	p.submit("first", "team-a", "one", examplePath("zeros"))
	p.await("first", "accepted")
	_, js := connectNATS(t, services.nats.URL("graderd"))
	testbed.Eventually(t, "two tickets wait", func() bool {
		work, err := js.Stream(t.Context(), "GRADERD_WORK")
		return err == nil && work.CachedInfo().State.Msgs == 2
	})

	node := services.nats[0]
	node.Stop(syscall.SIGKILL)
	testbed.Eventually(t, "the daemon is not ready", func() bool {
		status, _ := fetchURL(t, front.MonitorURL+"/readyz")
		return status == http.StatusServiceUnavailable
	})
	testbed.Must(t, os.RemoveAll(filepath.Join(node.Dir, "store")))
	node.Start()

	services.site("worker", "serving.enabled=false").Start()
	again := services.pipeline()
	again.graded("first")
	if first := again.types("first")[0]; first != "accepted" {
		t.Errorf("the new stream's events begin with %s", first)
	}
}

func TestUnfitHostTakesNoWorkAndSaysWhy(t *testing.T) {
	t.Parallel()
	t.Run("a full disk", func(t *testing.T) {
		d := testbed.NewSite(t, "grading.min_free_disk_mb=1000000000").Launch()
		d.AwaitLog("this host takes no work", "free")
		d.CreateRound("one", testbed.Rules(), "--public", "full:0")
		d.Run("submit", examplePath("zeros"), "--round=one", "--participant=team-a")
		expectText(t, d.Run("hosts"), "takes no work", "free")
		expectText(t, d.Run("queue"), "1 queued", "no host that takes work")
		if status, why := fetchURL(t, d.MonitorURL+"/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(why, "free") {
			t.Errorf("readiness is %d: %s", status, why)
		}
	})
	t.Run("a canary that fails", func(t *testing.T) {
		site := testbed.NewSite(t, "grading.memory_mb=16")
		d := site.Launch()
		d.AwaitLog("this host takes no work")
		expectText(t, d.Run("hosts"), "takes no work")
		d.Stop(syscall.SIGTERM)
		if out := site.Try("doctor"); out.Status != 3 || !strings.Contains(out.Stdout, "Fix: ") {
			t.Errorf("the doctor said: %+v", out)
		}
	})
}
