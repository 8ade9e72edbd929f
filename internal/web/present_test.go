package web

import (
	"archive/zip"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestTheComparisonsAxisEndsAtItsLabel(t *testing.T) {
	for difference, label := range map[float64]string{1.4e-9: "2e-09", 3e-7: "3e-07", 0.96: "1e+00", 1: "1e+00", 250: "3e+02"} {
		c := differenceChart(report.Comparison{ByMLP: []report.PairedMLP{{PairedFigure: report.PairedFigure{Difference: difference}}}})
		top, err := strconv.ParseFloat(c.Ticks[0].Label, 64)
		testbed.Must(t, err)
		if height := c.Marks[0].Height(); c.Ticks[0].Label != label || math.Abs(height-50*difference/top) > 1e-9 {
			t.Errorf("a bar of %v is %v%% high under the label %s; want the label %s", difference, height, c.Ticks[0].Label, label)
		}
	}
}

func TestAWithdrawalSaysWhatGoesAndWhetherTheQuotaCameBack(t *testing.T) {
	b := newBed(t)
	b.submit("graded", "team-a", "main")
	b.grade()
	b.submit("waiting", "team-a", "main")
	for id, says := range map[string][2]string{
		"graded":  {"It has started, so it still counts", "It had started, so it still counts"},
		"waiting": {"you get its quota back", "Its quota came back"},
	} {
		contains(t, b.get("team-a", "/submissions/"+id), "loses any nomination, and no longer shows its results", says[0])
		b.expect(303, "team-a", "POST /submissions/"+id+"/withdraw", "")
		page := b.get("team-a", "/submissions/"+id)
		contains(t, page, `<span class="badge withdrawn">withdrawn</span>`, says[1])
		lacks(t, page+b.get("team-a", "/submissions"), "badge cancelled", ": cancelled")
	}
}

func TestPagesCallSealedMLPsUnsealedOnceTheyAre(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.submit("a2", "team-a", "main")
	b.grade()
	contains(t, b.get("admin", "/submissions/a1?view=admin"), ">sealed</span>")
	b.unseal()
	page := b.get("admin", "/submissions/a1?view=admin") + b.get("nobody", "/rounds/main") + b.get("admin", "/compare?a=a1&b=a2")
	contains(t, page, `<span class="badge">unsealed</span>`, "3 public, 2 unsealed")
	lacks(t, page, ">sealed<", " sealed")
}

func TestTheLeaderboardShowsTheTruthsNoise(t *testing.T) {
	b := newBed(t)
	b.addRound("noisy", testbed.Rules(), 3, 2, func(r *contest.Round) { r.Public.Noise.Samples = 1000 })
	b.submit("a1", "team-a", "noisy")
	b.grade()
	contains(t, b.get("nobody", "/rounds/noisy"), `Its noise adds about <span class="figure">5.00e-04<`)
	contains(t, b.get("nobody", "/api/v1/rounds/noisy/leaderboard"), "truth_noise_mse", "0.0005")
	contains(t, b.get("nobody", "/rounds/noisy/leaderboard.csv"), "\ufeffrank,", ",truth_noise_mse,", ",0.0005,")
}

func TestAPreviewOffersToApplyAboveItsTables(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(303, "admin", "POST /admin/rescores", "why=w&from=main&to=other")
	contains(t, b.get("admin", "/admin/rescores/1"), "not judged yet")
	b.grade()
	above, _, _ := strings.Cut(b.get("admin", "/admin/rescores/1"), `id="board"`)
	contains(t, above, `id="apply"`, `id="cancel"`)
}

func TestACancelledAmendmentIsNotListedAsAmended(t *testing.T) {
	b := newBed(t)
	b.expect(303, "admin", "POST /admin/rounds/main/amend", "why=w&drop=1")
	b.expect(303, "admin", "POST /admin/rescores/1/cancel", "why=w")
	page := b.get("admin", "/admin/rescores")
	contains(t, page, ">cancelled<", ">amendment<")
	lacks(t, page, "amended")
}

func TestAPromotedTrialLeadsToItsSubmission(t *testing.T) {
	b := newBed(t)
	id := decode[report.Summary](t, b.expect(202, "team-a", "POST /api/v1/submissions?round=main&trial=true", string(b.archive)).body).ID
	b.grade()
	contains(t, b.get("team-a", "/submissions/"+id), "Submit it for real")
	promoted := decode[report.Summary](t, b.expect(202, "team-a", "POST /api/v1/submissions/"+id+"/promote", "").body).ID

	page := b.get("team-a", "/submissions/"+id)
	contains(t, page, `submitted for real as <a href="/submissions/`+promoted+`">`)
	lacks(t, page, "Submit it for real")
	var text strings.Builder
	testbed.Must(t, decode[report.Report](t, b.get("team-a", "/api/v1/submissions/"+id)).WriteText(&text))
	contains(t, text.String(), "submitted for real as "+promoted)
	lacks(t, text.String(), "graderd promote")
}

func TestTheFilterKeepsItsKindAndFindsOnlyThat(t *testing.T) {
	b := newBed(t)
	b.submit("kept", "team-a", "main")
	b.submit("gone", "team-a", "main")
	b.expect(303, "team-a", "POST /submissions/gone/withdraw", "")
	page := b.get("team-a", "/submissions?only=withdrawn")
	contains(t, page, "<option selected>withdrawn</option>", "/submissions/gone")
	lacks(t, page, "/submissions/kept")
	contains(t, b.get("team-a", "/submissions?only="), "/submissions/kept", "/submissions/gone")
}

func TestPublishedResultsHaveTheNoiseOfAllTheirMLPs(t *testing.T) {
	b := newBed(t)
	b.addRound("noisy", testbed.Rules(), 1, 1, func(r *contest.Round) { r.Public.Noise.Samples, r.Sealed.Noise.Samples = 1, 4 })
	b.submit("a1", "team-a", "noisy")
	b.grade()
	b.closeRounds("main", "other", "noisy")
	testbed.Must(t, rounds.Unseal(t.Context(), b.store, noMessages, store.Act{}, "noisy"))
	body := b.expect(200, "admin", "POST /admin/rounds/noisy/publish", "why=w").body
	archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
	testbed.Must(t, err)
	results, err := fs.ReadFile(archive, "results.json")
	testbed.Must(t, err)
	contains(t, string(results), `"truth_noise_mse": 0.3125`) // each variance is 0.5
}
