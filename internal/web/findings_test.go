package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/testbed"
)

// waitsIn checks which lists for review have a submission that is not cleared.
func (b *bed) waitsIn(id string, want ...review.Kind) {
	b.t.Helper()
	var listed []review.Kind
	for _, kind := range []review.Kind{review.Suspects, review.Copied, review.Similar, review.Noise} {
		d := decode[review.List](b.t, b.get("admin", "/api/v1/review?kind="+string(kind)))
		for _, group := range d.Groups {
			for _, member := range group.Members[1:] {
				d.Cases = append(d.Cases, member.Case)
			}
		}
		for _, match := range d.Matches {
			d.Cases = append(d.Cases, match.Case)
		}
		for _, c := range d.Cases {
			if c.Submission == id && c.Clearance == nil {
				listed = append(listed, kind)
			}
		}
	}
	evidence := decode[review.Evidence](b.t, b.get("admin", "/api/v1/submissions/"+id+"/evidence"))
	if !slices.Equal(slices.Compact(listed), want) || !slices.Equal(evidence.Waiting(), want) {
		b.t.Errorf("%s is listed among %v, and by its evidence waits among %v; want %v", id, listed, evidence.Waiting(), want)
	}
}

// rescoreWithFlag runs all of main's entries in a round, and applies that.
func (b *bed) rescoreWithFlag(to, flag string) {
	b.t.Helper()
	preview := b.expect(303, "admin", "POST /admin/rescores", why+"&from=main&to="+to).header.Get("Location")
	b.gradeWithFlag(flag)
	b.formIn(b.get("admin", preview), "apply").send(303)
}

func TestFlagInAFinalIsShownFromTheSourceRoundAndInTheFinalsCheck(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	b.addRound("prize", testbed.Rules(), 0, 3, func(r *contest.Round) { r.Final = true })
	b.submit("a1", "team-a", "main")
	b.gradeWithFlag("")
	contains(t, b.get("admin", "/admin/review/a1?round=main"), "It has no flags")
	b.closeRounds("main", "other")
	b.rescoreWithFlag("prize", "hid its time")

	page := b.get("admin", "/admin/review/a1?round=main")
	contains(t, page, "Flagged for what the entry did, in round prize", "MLP 0: hid its time.")
	lacks(t, page, "It has no flags")
	want := []string{"rank 1, submission a1 of team-a, waits for a review among the suspects: `graderd review show a1`"}
	notes := func() []string {
		all := decode[rounds.Report](t, b.callAPI(spec, 200, "admin", "GET /api/v1/rounds/{name}/check", "prize", "")).Notes
		// All of a bed's rounds have the same MLPs, which is noted too.
		return slices.DeleteFunc(all, func(note string) bool { return strings.HasPrefix(note, "participants can study") })
	}
	if got := notes(); !slices.Equal(got, want) {
		t.Errorf("the final's check notes %q, want %q", got, want)
	}
	before := strings.Join(b.views("team-a", "a1"), "")
	lacks(t, before, "prize", "hid its time")

	b.formIn(page, "clear").send(303)
	b.waitsIn("a1")
	if got := notes(); len(got) != 0 {
		t.Errorf("after the clearing, the final's check notes %q", got)
	}
	if after := strings.Join(b.views("team-a", "a1"), ""); after != before {
		t.Errorf("its owner can tell that it was cleared:\n%s", after)
	}

	b.expect(303, "admin", "POST /admin/review/a1/reopen", why)
	unsealed := decode[report.Round](t, b.callAPI(spec, 200, "admin", "POST /api/v1/rounds/{name}/unseal", "prize", whyJSON))
	if !slices.Contains(unsealed.Warnings, want[0]) {
		t.Errorf("unsealing warns of %q, but not of %q", unsealed.Warnings, want[0])
	}
}

func TestClearingCoversNoFlagThatCameAfterThePageWasLoaded(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	stale := b.formIn(b.get("admin", "/admin/review/a1"), "clear")
	b.rescoreWithFlag("other", "hid its time")
	stale.send(303)
	b.waitsIn("a1", review.Suspects)
	b.formIn(b.get("admin", "/admin/review/a1"), "clear").send(303)
	b.waitsIn("a1")
}

func TestClearingCoversNeitherAnotherListNorALaterCopy(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.submit("b1", "team-b", "main")
	b.grade()
	b.waitsIn("b1", review.Suspects, review.Copied)
	page := b.get("admin", "/admin/review/b1")
	b.formIn(page, "clear-copies").send(303)
	b.waitsIn("b1", review.Suspects)
	b.formIn(page, "clear").send(303)
	b.waitsIn("b1")

	b.submit("b2", "team-b", "main")
	b.gradeWithFlag("")
	b.waitsIn("b2", review.Copied)
	b.waitsIn("b1")

	// It now looks like a copy of another entry than the one that the admin was shown.
	b.expect(202, "admin", "POST /api/v1/rounds/main/imports?id=c1&participant=team-c&submitted_at=2020-01-01&"+why, string(b.archive))
	b.gradeWithFlag("")
	b.waitsIn("b1", review.Copied)
}

func TestClearingANamedFindingNeedsNoKind(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	b.submit("a1", "team-a", "main")
	b.submit("b1", "team-b", "main")
	b.grade()
	findings := decode[review.Evidence](t, b.callAPI(spec, 200, "admin", "GET /api/v1/submissions/{id}/evidence", "b1", "")).Findings
	if len(findings) != 2 || findings[1].Kind != review.Copied {
		t.Fatalf("the findings are %+v", findings)
	}
	body := b.callAPI(spec, 200, "admin", "POST /api/v1/submissions/{id}/clear", "b1", fmt.Sprintf(`{"why": "test", "findings": [%q]}`, findings[1].ID))
	if got := decode[struct {
		Waiting []review.Kind `json:"still_waiting"`
	}](t, body).Waiting; !slices.Equal(got, []review.Kind{review.Suspects}) {
		t.Errorf("it still waits among %v", got)
	}
	b.waitsIn("b1", review.Suspects)
}
