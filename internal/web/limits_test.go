package web

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/api"
	"graderd/internal/rounds"
	"graderd/internal/submission"
	"graderd/internal/testbed"
	"graderd/store"
)

// beginUpload sends the headers, and returns once the server has asked for the body or refused it.
// finish sends the body, and returns the last status.
func (b *bed) beginUpload(who, body string) (status int, finish func() int, conn net.Conn) {
	b.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(b.url, "http://"))
	testbed.Must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close() })
	testbed.Must(b.t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	answers := bufio.NewReader(conn)
	say := func(text string) int {
		_, _ = fmt.Fprint(conn, text)
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	status = say(fmt.Sprintf("POST /api/v1/submissions?round=main HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n"+
		"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", b.secrets[who], len(body)))
	return status, func() int { return say(body) }, conn
}

func (b *bed) connect() *pgx.Conn {
	b.t.Helper()
	conn, err := pgx.Connect(b.t.Context(), b.database)
	testbed.Must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// dump is every row of every table, as XML with bytes in base64.
func (b *bed) dump() (all string) {
	b.t.Helper()
	testbed.Must(b.t, b.connect().QueryRow(b.t.Context(), `SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&all))
	return all
}

func (b *bed) closeRounds(names ...string) {
	b.t.Helper()
	for _, name := range names {
		_, err := rounds.SetDeadline(b.t.Context(), b.store, store.Act{}, name, rounds.Deadline{})
		testbed.Must(b.t, err)
	}
}

// unseal first closes main, and the round that has the same MLPs.
func (b *bed) unseal() {
	b.t.Helper()
	b.closeRounds("main", "other")
	testbed.Must(b.t, rounds.Unseal(b.t.Context(), b.store, noMessages, store.Act{}, "main"))
}

func TestUnsealingWaitsForAnUploadThatBeganInTime(t *testing.T) {
	b := newBed(t)
	_, finish, _ := b.beginUpload("team-a", string(b.archive))
	b.closeRounds("main", "other")
	unseal := func(status int) string {
		t.Helper()
		return b.expect(status, "admin", "POST /api/v1/rounds/main/unseal", whyJSON).body
	}
	contains(t, unseal(409), "round main has yet to take in 1 submission sent in time")
	if status := finish(); status != http.StatusAccepted {
		t.Fatalf("the upload got the status %d", status)
	}
	contains(t, unseal(409), "round main has 1 grading unfinished")
	b.grade()
	unseal(200)
	if board := decode[api.Leaderboard](t, b.get("nobody", "/api/v1/rounds/main/leaderboard")); len(board.Entries) != 1 || board.Entries[0].Participant != "team-a" {
		t.Errorf("the leaderboard has %+v", board.Entries)
	}
}

func TestUploadsThatEndTogetherLeaveNoArchiveWithoutASubmission(t *testing.T) {
	const uploads, quota = 4, 1
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Submissions = quota })
	// While submissions cannot be written, every upload gets as far as the transaction that decides.
	blocker, watcher := b.connect(), b.connect()
	_, err := blocker.Exec(t.Context(), `BEGIN; LOCK submissions IN SHARE MODE`)
	testbed.Must(t, err)
	statuses := make(chan int, uploads)
	for i := range uploads {
		var archive strings.Builder
		testbed.Must(t, submission.Pack(testbed.Entry(t, fmt.Sprint(i)), &archive))
		_, finish, _ := b.beginUpload("team-a", archive.String())
		go func() { statuses <- finish() }()
	}
	count := func(query string) (n int) {
		testbed.Must(t, watcher.QueryRow(t.Context(), `SELECT count(*) FROM `+query).Scan(&n))
		return n
	}
	testbed.Eventually(t, "all uploads wait", func() bool {
		return count(`pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) == uploads
	})
	_, err = blocker.Exec(t.Context(), `COMMIT`)
	testbed.Must(t, err)
	got := map[int]int{}
	for range uploads {
		got[<-statuses]++
	}
	if stored := count(`archive_chunks`); stored != quota || got[202] != quota || got[429] != uploads-quota {
		t.Errorf("%d archives are stored, after the statuses %v", stored, got)
	}
}

func TestEachTokenHasOnlySoManyUploadsUnderWay(t *testing.T) {
	b := newBed(t)
	archive := string(b.archive)
	begins := func(who string) bool {
		status, _, _ := b.beginUpload(who, archive)
		if status != http.StatusContinue && status != http.StatusTooManyRequests {
			t.Fatalf("before its body, an upload got the status %d", status)
		}
		return status == http.StatusContinue
	}
	_, finish, _ := b.beginUpload("team-a", archive)
	_, _, abandoned := b.beginUpload("team-a", archive)
	if third, fourth := begins("team-a"), begins("team-a"); !third || !fourth || begins("team-a") || !begins("team-b") {
		t.Fatal("the limit is not four for each token")
	}
	contains(t, b.expect(429, "team-a", "POST /submissions", multipartForm("round", "main", "archive", archive)).body, "4 uploads under way")
	if finish() != http.StatusAccepted || !begins("team-a") || begins("team-a") {
		t.Error("a finished upload does not make room for exactly one")
	}
	testbed.Must(t, abandoned.Close())
	testbed.Eventually(t, "an abandoned upload makes room", func() bool { return begins("team-a") })
}

func TestRequestOverTheRateLimitCostsNoLookup(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Config.RequestsPerMinute = 1 })
	b.expect(401, "impostor", "GET /api/v1/submissions", "")
	b.expect(200, "team-a", "GET /api/v1/submissions", "") // though its address has nothing left
	b.store.Close()                                        // so that a lookup gives 500
	for _, who := range []string{"impostor", "team-a"} {
		b.expect(429, who, "GET /api/v1/submissions", "")
	}
}

func TestEmptyConditionNeverPicksEverything(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	start := func(status int, selection string) string {
		return b.expect(status, "admin", "POST /api/v1/rescores", `{"why": "test", "from": "main", "to": "main", "selection": `+selection+`}`).body
	}
	for _, selection := range []string{`{"participant": ""}`, `{"participant": " "}`, `{"ids": []}`} {
		contains(t, start(400, selection), "is empty")
	}
	b.expect(400, "admin", "POST /admin/rescores", "why=test&from=main&to=main&ids=,")
	// These are how a browser and a JSON library leave a condition out.
	b.expect(303, "admin", "POST /admin/rescores", "why=test&from=main&to=main&ids=&participant=&since=&until=")
	start(201, `{"ids": null, "participant": null, "since": null}`)
}
