package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"graderd/internal/testbed"
)

// A localAIcrowd answers as AIcrowd's external-grader API does, after any statuses that are queued for an id.
type localAIcrowd struct {
	mu      sync.Mutex
	queued  map[string][]int
	updates map[string][]url.Values
}

func (a *localAIcrowd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id, found := strings.CutPrefix(r.URL.Path, "/api/external_graders/")
	status := r.PostFormValue("grading_status")
	switch {
	case !found || r.Method != http.MethodPatch:
		w.WriteHeader(http.StatusNotFound)
	case r.Header.Get("Authorization") != "Token token=the-key":
		w.WriteHeader(http.StatusUnauthorized)
	case len(a.queued[id]) > 0:
		w.WriteHeader(a.queued[id][0])
		fmt.Fprint(w, "not now")
		a.queued[id] = a.queued[id][1:]
	case !slices.Contains([]string{"submitted", "initiated", "graded", "failed"}, status), status == "failed" && r.PostFormValue("grading_message") == "":
		w.WriteHeader(http.StatusBadRequest)
	default:
		a.updates[id] = append(a.updates[id], r.PostForm)
		w.WriteHeader(http.StatusAccepted)
	}
}

// await returns the statuses that an id has had, and its last update, once that has the status.
func (a *localAIcrowd) await(t *testing.T, id, status string) (statuses []string, last url.Values) {
	t.Helper()
	testbed.Eventually(t, "AIcrowd has "+id+" as "+status, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		statuses = nil
		for _, last = range a.updates[id] {
			statuses = append(statuses, last.Get("grading_status"))
		}
		return last.Get("grading_status") == status
	})
	return slices.Compact(statuses), last
}

func TestAIcrowdIsToldInOrderThroughItsFailures(t *testing.T) {
	t.Parallel()
	aicrowd := &localAIcrowd{queued: map[string][]int{"1": {403}, "2": {429, 502}}, updates: map[string][]url.Values{}}
	server := httptest.NewServer(aicrowd)
	defer server.Close()
	d := testbed.StartDaemon(t, "aicrowd.url="+server.URL, "aicrowd.key_file="+testbed.File(t, "key", "the-key\r\n"), "log_level=debug")
	d.CreateRound("one", testbed.Rules(), "--public", "full:0-1")
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"))
	raises := testbed.File(t, "estimator.py", `raise ValueError("<script>x</script>")`)
	for i, entry := range []struct{ round, path string }{{"one", examplePath("zeros")}, {"one", examplePath("zeros")}, {"one", raises}, {"two", raises}} {
		message := submitMessage(fmt.Sprint("s", i+1), "team-a", entry.round, p.upload(archiveOf(t, entry.path)))
		message["aicrowd_id"] = i + 1
		p.publish(message)
	}

	inOrder := []string{"submitted", "initiated", "graded"}
	statuses, last := aicrowd.await(t, "2", "graded")
	want := p.graded("s2").Summary
	score, _ := strconv.ParseFloat(last.Get("score"), 64)
	mse, _ := strconv.ParseFloat(last.Get("score_secondary"), 64)
	if !slices.Equal(statuses, inOrder) || score != *want.Score || mse != *want.FinalMSE {
		t.Errorf("AIcrowd had %v, and last %v; want score %v", statuses, last, *want.Score)
	}
	if _, last = aicrowd.await(t, "3", "failed"); !strings.Contains(last.Get("grading_message"), "&#60;script&#62;x") {
		t.Errorf("a failure came as %v", last)
	}
	_, last = aicrowd.await(t, "4", "failed")
	expectText(t, last.Get("grading_message"), `no round &#34;two&#34;`)

	// The refusal has parked one submission's updates, until an admin resumes them.
	p.graded("s1")
	expectText(t, d.Run("queue"), "NOT AT AICROWD", "parked: AIcrowd answered with status 403: not now")
	d.Run("retry", "s1")
	if statuses, _ = aicrowd.await(t, "1", "graded"); !slices.Equal(statuses, inOrder[1:]) {
		t.Errorf("after the retry, AIcrowd had %v", statuses)
	}
	if strings.Contains(d.Log(), "the-key") {
		t.Error("the key is in the log")
	}
}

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
