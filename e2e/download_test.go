package e2e

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"graderd/internal/testbed"
)

func TestArchivesComeFromAllowedHostsOnly(t *testing.T) {
	t.Parallel()
	archive := archiveOf(t, examplePath("zeros"))
	var strays, tries atomic.Int32
	unlisted := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer unlisted.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/expired":
			w.WriteHeader(http.StatusForbidden)
		case "/away":
			http.Redirect(w, r, unlisted.URL, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/archive", http.StatusFound)
		case "/endless":
			for chunk := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		case "/flaky":
			if tries.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			fallthrough
		default:
			w.Header().Set("Content-Encoding", "gzip") // as an object store may say of a .tar.gz
			_, _ = w.Write(archive)
		}
	}))
	defer server.Close()

	site := testbed.NewSite(t, "grading.enabled=false", "serving.allowed_hosts="+server.Listener.Addr().String())
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	site.Env = append(site.Env, "SSL_CERT_FILE="+testbed.File(t, "ca.pem", string(authority)))
	d := site.Start()
	d.CreateRound("one", testbed.Rules(), "--public", "full:0")
	p := connectPipeline(t, privateNATS(t, site, "pipeline"))

	refusals := map[string]string{"moved": "", "flaky": "", "expired": "status 403", "away": "allowed_hosts", "endless": "larger than the limit"}
	for id := range refusals {
		p.publish(submitMessage(id, "team-a", "one", map[string]any{"url": server.URL + "/" + id + "?signature=hush", "sha256": hashOf(archive)}))
	}
	for id, says := range refusals {
		event := p.await(id, "accepted", "rejected")
		if (event.Type == "accepted") != (says == "") || says != "" && !strings.Contains(event.Rejection.Message, says) {
			t.Errorf("%s: %s %+v; want %q", id, event.Type, event.Rejection, says)
		}
	}
	if strays.Load() > 0 || strings.Contains(d.Log(), "hush") {
		t.Errorf("%d requests went to an unlisted host, or a signature is in the log", strays.Load())
	}
}
