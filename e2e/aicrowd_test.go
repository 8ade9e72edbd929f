package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"graderd/internal/testbed"
)

// A localAIcrowd answers as AIcrowd's external-grader API does, after any statuses that are queued for an id.
type localAIcrowd struct {
	url     string
	mu      sync.Mutex
	queued  map[string][]int
	updates map[string][]url.Values
}

func startAIcrowd(t *testing.T, queued map[string][]int) *localAIcrowd {
	a := &localAIcrowd{queued: queued, updates: map[string][]url.Values{}}
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

// updatesOf returns the updates that have been taken for an id.
func (a *localAIcrowd) updatesOf(id string) []url.Values {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.updates[id])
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
		statuses = nil
		for _, last = range a.updatesOf(id) {
			statuses = append(statuses, last.Get("grading_status"))
		}
		return last.Get("grading_status") == status
	})
	return slices.Compact(statuses), last
}

// AIcrowd has been set to refuse the first update of its id 1, and to fail the first two of its id 2.
func aicrowdIsToldInOrderThroughItsFailures(t *testing.T, d *testbed.Daemon, p *natsPipeline, aicrowd *localAIcrowd) {
	d.CreateRound("reported", testbed.Rules(), "--public", "full:0-1")
	raises := testbed.File(t, "estimator.py", `raise ValueError("<script>x</script>")`)
	for i, entry := range []struct{ round, path string }{{"reported", examplePath("zeros")}, {"reported", examplePath("zeros")}, {"reported", raises}, {"two", raises}} {
		message := submitMessage(fmt.Sprint("s", i+1), fmt.Sprint("team-", i), entry.round, p.upload(archiveOf(t, entry.path)))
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
