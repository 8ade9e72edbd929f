package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"graderd/internal/admission"
	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/intake"
	"graderd/internal/people"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/scoring"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/submission"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// A bed is the handler on a real database. Its tests play the part of a grading host; those in e2e grade for real.
type bed struct {
	t        testing.TB
	store    *store.Store
	database string
	intake   intake.Intake
	handler  http.Handler
	url      string
	logs     *observer.ObservedLogs
	secrets  map[string]string // by name
	archive  []byte
}

// newBed has the rounds main and other, each of 3 public and 2 sealed MLPs.
func newBed(t testing.TB, changes ...func(*Options)) *bed {
	t.Helper()
	testbed.AvoidMidnight(t)
	b := &bed{t: t, database: testbed.Database(t), secrets: map[string]string{"nobody": "", "impostor": "graderd_guessed"}}
	var err error
	b.store, err = store.Open(b.database)
	testbed.Must(t, err)
	t.Cleanup(b.store.Close)
	testbed.Must(t, b.store.Migrate(t.Context()))
	testbed.Must(t, b.store.SetHost(t.Context(), contest.Host{Name: "host-1", Serving: true, Cores: 8}, time.Hour))
	for name, role := range map[string]contest.Role{"team-a": contest.RoleParticipant, "team-b": contest.RoleParticipant, "pipeline": contest.RolePipeline, "admin": contest.RoleAdmin} {
		_, b.secrets[name], err = people.CreateToken(t.Context(), b.store, store.Act{}, role, name)
		testbed.Must(t, err)
	}
	rules := testbed.Rules()
	b.addRound("main", rules, 3, 2)
	rules.ResidualLimit = 0.1
	b.addRound("other", rules, 3, 2)

	var archive bytes.Buffer
	testbed.Must(t, submission.Pack(testbed.Path("examples", "zeros"), &archive))
	b.archive = archive.Bytes()

	core, logs := observer.New(zap.DebugLevel)
	options := Options{b.store, intake.Intake{Store: b.store, Quotas: admission.Quotas{Trials: 20}, TempDir: t.TempDir()}, noMessages, config.HTTP{RequestsPerMinute: 1 << 30, UploadsPerToken: 4}, zap.New(core), "test",
		[]contest.Runtime{{Version: "0.12.3", BuiltIn: true, Wheels: []string{"flopscope==0.12.3"}}}, 3600}
	for _, change := range changes {
		change(&options)
	}
	b.handler = New(options)
	server := httptest.NewServer(b.handler)
	t.Cleanup(server.Close)
	b.intake, b.url, b.logs = options.Intake, server.URL, logs
	return b
}

func (b *bed) addRound(name string, rules contest.Rulebook, public, sealed int, changes ...func(*contest.Round)) {
	b.t.Helper()
	suite := make([]contest.MLP, public+sealed)
	for i := range suite {
		truth := make([]float32, rules.Width*rules.Depth)
		truth[len(truth)-1] = float32(i + 1)
		suite[i] = contest.MLP{
			Name: fmt.Sprint("open-", i), WeightsSHA256: fmt.Sprint(i), Truth: truth, FinalTruth: truth[len(truth)-rules.Width:],
			AvgVariance: 0.5, Sampling: &contest.Breakdown{FLOPs: 1},
		}
		if i >= public {
			suite[i].Name = fmt.Sprint("secret-", i)
		}
	}
	round := contest.Round{
		Name: name, Rules: rules, Cores: 1, Dataset: "/secret-folder/data",
		Public: contest.Part{Ranges: []string{"open:0-2"}, Count: public}, Sealed: contest.Part{Ranges: []string{"secret:3-4"}, Count: sealed},
	}
	for _, change := range changes {
		change(&round)
	}
	_, err := rounds.Create(b.t.Context(), b.store, store.Act{}, round, suite)
	testbed.Must(b.t, err)
}

func (b *bed) submit(id, participant, round string) {
	b.t.Helper()
	sub := contest.Submission{ID: id, Participant: participant, Round: round, SubmittedAt: time.Now()}
	testbed.Must(b.t, b.intake.Take(b.t.Context(), sub, bytes.NewReader(b.archive)))
}

// work hands each waiting shard to do.
func (b *bed) work(do func(shards.Job) error) {
	b.t.Helper()
	for {
		tickets, err := shards.Tickets(b.t.Context(), b.store)
		testbed.Must(b.t, err)
		if len(tickets) == 0 {
			return
		}
		for _, ticket := range tickets {
			request := dispatch.Request{Host: contest.Host{Name: "host-1"}, Lane: ticket.Lane, Memory: dispatch.Memory{Free: math.MaxInt64}}
			claim, err := shards.Claim(b.t.Context(), b.store, shards.Claimant{Request: request, Term: time.Hour})
			testbed.Must(b.t, err)
			testbed.Must(b.t, do(claim))
		}
	}
}

// grade ends all that waits. MLP 0 is flagged, MLP 1 raises, MLP 2 has 0.38 s of residual time, and the rest pass with ease.
func (b *bed) grade() {
	b.t.Helper()
	b.gradeWithFlag("used too much CPU time")
}

// gradeWithFlag gives MLP 0 another flag, or none.
func (b *bed) gradeWithFlag(flag string) {
	b.t.Helper()
	b.work(func(c shards.Job) error {
		rules, outcome := c.Grading.Round.Rules, contest.Outcome{Image: "0123456789abcdef"}
		for i, mlp := range c.MLPs {
			m := contest.Measurement{
				FLOPs: 1000, Operations: map[string]contest.Operation{"matmul": {FLOPs: 1000, Calls: 2}}, Wall: 0.5,
				Output: "printed at " + mlp.Name, Prediction: make([]float32, rules.Width*rules.Depth),
			}
			switch c.Span.First + i {
			case 1:
				m.Exception = &contest.Exception{Type: "ValueError", Message: "no luck", Traceback: "Traceback of no luck"}
			case 2:
				m.ClientResidual = 0.38
			}
			result := scoring.Score(rules, mlp, m)
			result.Position, result.Sealed = c.Span.First+i, c.Span.Sealed
			if result.Position == 0 {
				result.Flag = flag
			}
			outcome.Results = append(outcome.Results, result)
		}
		return standing.RecordOutcome(b.t.Context(), b.store, c.Lease, outcome)
	})
}

func (b *bed) judge() { testbed.Must(b.t, rescore.Judge(b.t.Context(), b.store, time.Minute)) }

func (b *bed) park() {
	b.t.Helper()
	b.work(func(c shards.Job) error {
		return shards.RecordFault(b.t.Context(), b.store, c.Lease, shards.Fault{Cause: "the disk is full", Max: 1})
	})
}

func (b *bed) linkKey(id string) string {
	b.t.Helper()
	record, err := b.store.Record(b.t.Context(), store.Lookup{Submission: id})
	testbed.Must(b.t, err)
	return record.Grading.Submission.LinkKey
}

type reply struct {
	status int
	header http.Header
	body   string
}

// request takes a line such as "GET /path", and headers as names and values in turn.
func (b *bed) request(who, line, body string, headers ...string) *http.Request {
	b.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, strings.NewReader(body))
	testbed.Must(b.t, err)
	switch secret := b.secrets[who]; {
	case secret == "":
	case strings.Contains(path, "/api/"):
		request.Header.Set("Authorization", "Bearer "+secret)
	default:
		request.AddCookie(&http.Cookie{Name: cookieName, Value: secret})
	}
	switch {
	case body == "":
	case strings.HasPrefix(body, "{"):
		request.Header.Set("Content-Type", "application/json")
	case strings.HasPrefix(body, "--"):
		request.Header.Set("Content-Type", "multipart/form-data; boundary=edge")
	case strings.Contains(path, "/roster"):
		request.Header.Set("Content-Type", "text/csv")
	case body == string(b.archive):
		request.Header.Set("Content-Type", "application/gzip")
	default:
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// send follows no redirect.
func (b *bed) send(request *http.Request) reply {
	b.t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	testbed.Must(b.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testbed.Must(b.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// expect makes a request that must get the status.
func (b *bed) expect(status int, who, line, body string, headers ...string) reply {
	b.t.Helper()
	got := b.send(b.request(who, line, body, headers...))
	if got.status != status {
		b.t.Fatalf("%s as %s: got %d, want %d\n%.1500s", line, who, got.status, status, got.body)
	}
	return got
}

func (b *bed) get(who, path string) string {
	b.t.Helper()
	return b.expect(http.StatusOK, who, "GET "+path, "").body
}

func decode[T any](t testing.TB, body string) (v T) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(body), &v))
	return v
}

// multipartForm takes names and values in turn. A file's name follows its field's, after a space.
func multipartForm(fields ...string) string {
	var form strings.Builder
	for i := 0; i < len(fields); i += 2 {
		name, file, _ := strings.Cut(fields[i], " ")
		fmt.Fprintf(&form, "--edge\r\nContent-Disposition: form-data; name=%q; filename=%q\r\n\r\n%s\r\n", name, file, fields[i+1])
	}
	return form.String() + "--edge--\r\n"
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q is in: %s", part, text[max(0, i-200):min(len(text), i+200)])
		}
	}
}

func noMessages(context.Context) ([]rounds.Message, error) { return nil, nil }
