package web

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"graderd/internal/report"
)

var shownDisqualification = regexp.MustCompile(`name="shown_disqualification" value="([^"]+)"`)

func TestAStalePageDecidesNothingAboutASubmission(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	formOf := func(page string) string {
		return url.Values{"why": {"a look"}, "shown_disqualification": {shownDisqualification.FindStringSubmatch(b.get("admin", page))[1]}}.Encode()
	}
	before := formOf("/admin/review/a1")
	b.expect(http.StatusSeeOther, "admin", "POST /admin/review/a1/disqualify", before)
	b.expect(http.StatusConflict, "admin", "POST /admin/review/a1/disqualify", before)
	b.expect(http.StatusConflict, "admin", "POST /admin/review/a1/clear", before)

	firstOffence := formOf("/admin/review/a1")
	b.expect(http.StatusOK, "admin", "POST /api/v1/submissions/a1/disqualify", `{"why": "a second offence"}`)
	b.expect(http.StatusConflict, "admin", "POST /admin/review/a1/reinstate", firstOffence)
	b.expect(http.StatusSeeOther, "admin", "POST /admin/submissions/a1/reinstate", formOf("/submissions/a1?view=admin"))
}

func TestAPromotedTrialsIDLeadsToItsSubmission(t *testing.T) {
	b := newBed(t)
	trial := decode[report.Summary](t, b.expect(http.StatusAccepted, "team-a", "POST /api/v1/submissions?round=main&trial=true", string(b.archive)).body)
	b.grade()
	promoted := decode[report.Summary](t, b.expect(http.StatusAccepted, "team-a", "POST /api/v1/submissions/"+trial.ID+"/promote", "").body)
	for _, verb := range []string{"nominate", "withdraw"} {
		contains(t, b.expect(http.StatusConflict, "team-a", "POST /api/v1/submissions/"+trial.ID+"/"+verb, "").body, "for real as "+promoted.ID)
	}
}
