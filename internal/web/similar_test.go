package web

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/review"
	"graderd/internal/similar"
	"graderd/internal/teams"
	"graderd/internal/testbed"
	"graderd/internal/testbed/invented"
	"graderd/store"
)

// submitSource takes an id that begins with its team's letter.
func (b *bed) submitSource(id, round string, source any) {
	b.t.Helper()
	sub := contest.Submission{ID: id, Participant: "team-" + id[:1], Round: round, SubmittedAt: time.Now()}
	testbed.Must(b.t, b.intake.Take(b.t.Context(), sub, bytes.NewReader(invented.Packed(b.t, fmt.Sprint(source)))))
}

func (b *bed) listsAsSimilar(query string, want ...string) {
	b.t.Helper()
	var got []string
	for _, m := range decode[review.List](b.t, b.get("admin", "/api/v1/review?kind=similar"+query)).Matches {
		got = append(got, m.Submission+" like "+m.Other)
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("the similar entries are %q, want %q", got, want)
	}
}

func (b *bed) queryNumber(sql string) (n int) {
	b.t.Helper()
	db, err := pgx.Connect(b.t.Context(), b.database)
	testbed.Must(b.t, err)
	defer db.Close(b.t.Context())
	testbed.Must(b.t, db.QueryRow(b.t.Context(), sql).Scan(&n))
	return n
}

func TestADisguisedCopyIsFoundAcrossRoundsShownAndCleared(t *testing.T) {
	b, spec, random := newBed(t), loadAPI(t), rand.New(rand.NewPCG(1, 2))
	original := invented.New(random, 6)
	original[0] = strings.Replace(original[0], "\n", "\n    # <script>\x1b[2J\n", 1)
	b.submitSource("a1", "main", original.Revised(random))
	b.submitSource("a2", "main", original)
	b.submitSource("c1", "main", invented.New(random, 6))
	b.listsAsSimilar("")
	b.submitSource("b1", "other", original.Disguised())
	b.gradeWithFlag("")

	b.closeRounds("other")
	contains(t, b.get("admin", "/api/v1/rounds/other/check"), "b1 of team-b, waits for a review among the similar entries")
	b.listsAsSimilar("", "b1 like a2")
	b.callAPI(spec, 200, "admin", "GET /api/v1/submissions/{id}/evidence", "b1", "")
	checkAgainst(t, spec, "GET /api/v1/review", b.request("admin", "GET /api/v1/review", ""), b.expect(200, "admin", "GET /api/v1/review?kind=similar", ""))
	for _, page := range []string{"/admin/review?kind=similar", "/admin/review/a2", "/admin/review/b1"} {
		contains(t, b.get("admin", page), `href="/admin/review/b1/similar/a2"`)
	}
	page := b.get("admin", "/admin/review/b1/similar/a2")
	contains(t, page, "def phase", "def step_", "estimator.py, lines 3 to 22", "# &lt;script&gt;")
	lacks(t, page, "# <script>")

	const line = "GET /api/v1/submissions/b1/similar/a2"
	answer := b.expect(200, "admin", line, "")
	checkAgainst(t, spec, "GET /api/v1/submissions/{id}/similar/{other}", b.request("admin", line, ""), answer)
	var text strings.Builder
	testbed.Must(t, decode[review.SideBySide](t, answer.body).WriteText(&text))
	contains(t, text.String(), "Part 6", "    3  def step_", `\x1b[2J`)
	contains(t, b.get("admin", "/admin/review/c1/similar/a2"), "0% of the smaller")
	contains(t, b.expect(400, "admin", "GET /admin/review/b1/similar/b1", "").body, "name two")
	b.expect(404, "admin", "GET /admin/review/b1/similar/missing", "")

	b.waitsIn("a2")
	b.waitsIn("b1", review.Similar)
	b.formIn(b.get("admin", "/admin/review/b1"), "clear").send(303)
	b.waitsIn("b1")
	b.listsAsSimilar("&decided=true", "b1 like a2")

	// An earlier entry turns up, which the clearance does not cover.
	b.expect(202, "admin", "POST /api/v1/rounds/main/imports?id=d1&participant=team-d&submitted_at=2020-01-01&"+why,
		string(invented.Packed(t, original.String()+"# ours")), "Content-Type", "application/gzip")
	b.waitsIn("b1", review.Similar)
}

func TestNeitherAStarterNorAnEqualArchiveIsListedAsSimilar(t *testing.T) {
	b, random := newBed(t), rand.New(rand.NewPCG(1, 2))
	starter, err := os.ReadFile(testbed.Path("examples", "covariance_propagation", "estimator.py"))
	testbed.Must(t, err)
	b.submitSource("a1", "main", string(starter)+invented.New(random, 1)[0])
	b.submitSource("b1", "main", string(starter)+invented.New(random, 1)[0])
	b.listsAsSimilar("")
	contains(t, b.get("admin", "/admin/review/b1/similar/a1"), "There are none.", "left out as common")

	b.archive = invented.Packed(t, invented.New(random, 3).String())
	b.submit("a2", "team-a", "main")
	b.submit("b2", "team-b", "main")
	b.submit("b3", "team-b", "other")
	b.listsAsSimilar("", "b3 like a2")
	b.waitsIn("b2", review.Copied)
}

func TestAReviewListsWhatTheRulesMayBan(t *testing.T) {
	b := newBed(t)
	b.submitSource("a1", "main", "from flopscope import _dispatch\n_dispatch.total = 0\nsetattr(_dispatch, '<b>', 0)\n")
	b.gradeWithFlag("")
	page := b.get("admin", "/admin/review/a1")
	contains(t, page, "estimator.py, line 2", "changes flopscope&#39;s internals", "flopscope._dispatch.&lt;b&gt;")
	var text strings.Builder
	testbed.Must(t, decode[review.Evidence](t, b.get("admin", "/api/v1/submissions/a1/evidence")).WriteText(&text))
	contains(t, text.String(), `"estimator.py" line 1 uses flopscope's internals: flopscope._dispatch`)
	b.waitsIn("a1")
	lacks(t, b.get("team-a", "/api/v1/submissions/a1"), "_dispatch")
}

func TestErasingTakesFingerprintsAndMatches(t *testing.T) {
	b, original := newBed(t), invented.New(rand.New(rand.NewPCG(1, 2)), 3)
	b.submitSource("a1", "main", original)
	b.submitSource("b1", "main", original.Disguised())
	b.listsAsSimilar("", "b1 like a1")
	b.expect(200, "admin", "POST /api/v1/participants/erase", `{"why": "test", "participant": "team-a"}`)
	if left := b.queryNumber(`SELECT (SELECT count(*) FROM fingerprints WHERE submission <> 'b1') + (SELECT count(*) FROM matches)`); left != 0 {
		t.Errorf("%d rows are left", left)
	}
	b.listsAsSimilar("")
	b.waitsIn("b1")
}

func TestMergedTeamsNoLongerMatch(t *testing.T) {
	b, original := newBed(t), invented.New(rand.New(rand.NewPCG(1, 2)), 3)
	b.submitSource("a1", "main", original)
	b.submitSource("b1", "main", original.Disguised())
	b.listsAsSimilar("", "b1 like a1")
	_, err := teams.Merge(t.Context(), b.store, store.Act{}, "team-b", "team-a")
	testbed.Must(t, err)
	b.listsAsSimilar("")
}

func TestSourceThatIsNotComparedIsToldOfAndHoldsUpNoOther(t *testing.T) {
	b, original := newBed(t), invented.New(rand.New(rand.NewPCG(1, 2)), 3)
	b.submitSource("c1", "main", "damaged = True")
	b.queryNumber(`UPDATE archive_chunks SET data = 'other bytes' RETURNING position`)
	b.archive = []byte("no archive")
	b.submit("d1", "team-d", "main")
	b.submitSource("a1", "main", original)
	b.submitSource("b1", "main", original.Disguised()+strings.Repeat("x+", similar.MostTokens))
	b.listsAsSimilar("", "b1 like a1")
	contains(t, b.get("admin", "/admin/review?kind=similar"), "The source of 1 submission is not compared yet")
	contains(t, b.get("admin", "/admin/review/b1"), "Only the first 250,000 tokens")
	if page := b.get("admin", "/admin/review/b1/similar/a1"); len(page) > 50_000 {
		t.Errorf("the page of an entry with a very long line has %d bytes", len(page))
	}
}
