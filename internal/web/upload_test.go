package web

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

// An event is a place in a body. It happens when the handler reads that far.
type event func()

func (e event) Read([]byte) (int, error) {
	e()
	return 0, io.EOF
}

type recorder struct{ *httptest.ResponseRecorder }

func (recorder) SetReadDeadline(time.Time) error { return nil }

// uploadWith calls midway once the handler has read half of the body. It uses no connection, whose buffers would read ahead.
func (b *bed) uploadWith(who, line, body string, midway func()) reply {
	b.t.Helper()
	request, half := b.request(who, line, body), len(body)/2
	request.Body = io.NopCloser(io.MultiReader(strings.NewReader(body[:half]), event(midway), strings.NewReader(body[half:])))
	answer := recorder{httptest.NewRecorder()}
	b.handler.ServeHTTP(answer, request)
	return reply{answer.Code, answer.Header(), answer.Body.String()}
}

// largeSource's middle lies far beyond what is read along with a form's fields.
var largeSource = strings.Repeat("pass\n", 200_000)

func TestTokenHasADailyQuotaOfFiftyByDefault(t *testing.T) {
	b := newBed(t)
	for n := range 49 {
		b.submit(fmt.Sprint("s", n), "team-a", "main")
	}
	contains(t, b.get("team-a", "/submissions"), "in main: <b>1 of 50</b>")
	const upload = "POST /api/v1/submissions?round=main&participant=team-a"
	b.expect(202, "team-a", upload, string(b.archive))
	contains(t, b.expect(429, "team-a", upload, string(b.archive)).body, "has made 50 submissions today, and the quota is 50")
	b.expect(202, "pipeline", upload, string(b.archive))

	b.tab("settings").send(303, "daily_quota", "0")
	b.expect(202, "team-a", upload, string(b.archive))
}

func TestNoTrialsADayTurnsTrialsOff(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Trials = 0 })
	try := func(status int, round string) string {
		t.Helper()
		return b.expect(status, "team-a", "POST /submissions?trial=true", multipartForm("round", round, "archive entry.py", "pass")).body
	}
	contains(t, try(409, "main"), "takes no trials")
	lacks(t, b.get("team-a", "/submissions"), "Try it first")

	b.tab("settings").send(303, "daily_trials", "2")
	contains(t, b.get("team-a", "/submissions"), "Try it first")
	try(303, "main")
	try(409, "other")

	b.tab("settings").send(303, "daily_trials", "0")
	contains(t, b.expect(409, "team-a", "POST /api/v1/submissions?round=main&trial=true", string(b.archive)).body, "takes no trials")
	if got := decode[report.Round](t, b.get("nobody", "/api/v1/rounds/main")).DailyTrials; got == nil || *got != 0 {
		t.Errorf("the round's daily_trials is %v", got)
	}
	b.expect(202, "team-a", "POST /api/v1/submissions?round=main", string(b.archive))
}

func TestUploadUnderWayDoesNotBringAnErasedNameBack(t *testing.T) {
	for way, upload := range map[string]func(*bed) (who, line, body string){
		"api": func(b *bed) (string, string, string) {
			return "team-a", "POST /api/v1/submissions?round=main", string(b.archive)
		},
		"pipeline": func(b *bed) (string, string, string) {
			return "pipeline", "POST /api/v1/submissions?round=main&participant=team-a", string(b.archive)
		},
		"form": func(*bed) (string, string, string) {
			return "team-a", "POST /submissions", multipartForm("form", "one", "round", "main", "archive entry.py", largeSource)
		},
		"whest": func(b *bed) (string, string, string) {
			return "nobody", "POST " + whestPrefix + "/uploads", multipartForm("key", b.whestKey(), "file entry.py", largeSource)
		},
	} {
		t.Run(way, func(t *testing.T) {
			b := newBed(t)
			b.submit("a1", "team-a", "main")
			who, line, body := upload(b)
			got := b.uploadWith(who, line, body, func() {
				b.expect(200, "admin", "POST /api/v1/participants/erase", `{"why": "test", "participant": "team-a"}`)
			})
			if got.status != 403 {
				t.Errorf("the upload got the status %d", got.status)
			}
			contains(t, got.body, "was erased while this submission was on its way")
			dump := b.dump()
			contains(t, dump, "team-b")
			lacks(t, dump, "team-a", "<data>")
		})
	}
}

func TestSourceOverTheQuotaIsRefusedBeforeItIsCompressed(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Submissions = 1 })
	used, unused := b.whestKey(), b.whestKey()
	b.whestUpload(200, used, "entry.py", largeSource)
	const toWhest = "POST " + whestPrefix + "/uploads"

	got := b.uploadWith("nobody", toWhest, multipartForm("key", unused, "file entry.py", largeSource), func() { t.Error("the file from whest was read") })
	if got.status != 403 || !strings.Contains(got.body, "the quota is 1") {
		t.Errorf("whest got %d, %s", got.status, got.body)
	}

	// What may be a repeat is read. Compressing it needs a second temporary file, so that fails once their folder has gone.
	send := func(who, line string, fields ...string) reply {
		testbed.Must(t, os.MkdirAll(b.intake.TempDir, 0o700))
		return b.uploadWith(who, line, multipartForm(append(fields, largeSource)...), func() { testbed.Must(t, os.Remove(b.intake.TempDir)) })
	}
	if got := send("nobody", toWhest, "key", used, "file entry.py"); got.status != 200 {
		t.Errorf("a repeat from whest got %d, %s", got.status, got.body)
	}
	fields := []string{"form", "one", "round", "main", "archive entry.py"}
	if got := send("team-a", "POST /submissions", fields...); got.status != 429 || !strings.Contains(got.body, "the quota is 1") {
		t.Errorf("over the quota, the form got the status %d", got.status)
	}
	if got := send("team-b", "POST /submissions", fields...); got.status != 500 {
		t.Errorf("within the quota, the form got the status %d, so the missing folder shows nothing", got.status)
	}
}
