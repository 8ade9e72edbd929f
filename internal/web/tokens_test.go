package web

import (
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/people"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

var secretPattern = regexp.MustCompile(`graderd_[A-Z2-7]{26}`)

func (b *bed) roster(status int, query, text string) string {
	b.t.Helper()
	return b.expect(status, "admin", "POST /api/v1/tokens/roster?"+why+query, text).body
}

func TestANewSecretIsShownOnceAndStoredNowhere(t *testing.T) {
	b := newBed(t)
	got := b.expect(200, "admin", "POST /admin/tokens/create", why+"&name=<b>new")
	b.secrets["new"] = secretPattern.FindString(got.body)
	contains(t, b.get("new", "/submissions"), "&lt;b&gt;new")
	if got.header.Get("Cache-Control") != "no-store" || got.header.Get("Set-Cookie") != "" {
		t.Errorf("the headers are %v", got.header)
	}
	later := b.get("admin", "/admin/tokens?name=NEW")
	contains(t, later, "fill=revoke&amp;id=5")
	lacks(t, later+b.get("admin", "/api/v1/tokens")+b.get("admin", "/api/v1/audit")+fmt.Sprint(b.logs.All()), b.secrets["new"], "id=4", "<b>new")

	for range 2 {
		b.expect(303, "admin", "POST /admin/tokens/revoke", why+"&id=5")
	}
	b.expect(401, "new", "GET /submissions", "")
	contains(t, b.expect(404, "admin", "POST /admin/tokens/revoke", why+"&id=99").body, `value="99"`)
	contains(t, b.expect(400, "admin", "POST /admin/tokens/create", why+"&name=x&role=root").body, "participant, pipeline or admin")
}

func TestARosterIssuesNothingTwice(t *testing.T) {
	b := newBed(t)
	outcome := func(query, text string) (string, api.IssuedRoster) {
		r := decode[api.IssuedRoster](t, b.roster(200, query, text))
		var names []string
		for _, token := range r.Tokens {
			names = append(names, token.Name)
		}
		return fmt.Sprint(names, r.Kept, r.Revoked), r
	}
	contains(t, b.roster(400, "", "team,email\nalder,a\n,b\n"), "no token was issued", "line 3")
	got, first := outcome("", "team\nalder\nteam-a\nbirch\nalder\ncedar\nadmin\n")
	contains(t, got, "[alder birch cedar admin] [team-a] []")
	b.secrets["alder"] = first.Tokens[0].Secret
	b.expect(200, "admin", "POST /api/v1/participants/merge", `{"why": "test", "participant": "birch", "into": "alder"}`)
	b.expect(200, "admin", "POST /api/v1/tokens/revoke", fmt.Sprintf(`{"why": "test", "id": %d}`, first.Tokens[2].ID))

	got, second := outcome("", "team\nbirch\nalder\ncedar\ndeal\n")
	contains(t, got+second.Warnings[0], "[deal] [alder] [cedar]", `"cedar" gets no token`)
	b.get("alder", "/submissions")

	got, third := outcome("&replace=true", "team\nbirch\nalder\nadmin\n")
	contains(t, got, "[alder admin] [] []")
	b.expect(401, "alder", "GET /submissions", "")
	b.secrets["alder"] = third.Tokens[0].Secret
	b.get("alder", "/submissions")
	b.get("admin", "/admin/tokens") // an admin of the same name keeps theirs
}

func TestTheRostersPageOffersItsTokensAsAFileThatIsSafeInASpreadsheet(t *testing.T) {
	b := newBed(t)
	form := multipartForm("why", "test", "roster teams.csv", "Team,Email\r\n=cmd(),x\r\n")
	page := b.expect(200, "admin", "POST /admin/tokens/roster", form).body
	link := regexp.MustCompile(`href="data:text/csv;base64,([^"]+)"`).FindStringSubmatch(page)[1]
	file, err := base64.StdEncoding.DecodeString(html.UnescapeString(link))
	testbed.Must(t, err)
	contains(t, string(file), "\ufeff"+report.TokensHeader+"\n'=cmd(),"+secretPattern.FindString(page)+",5\n")

	again := b.expect(200, "admin", "POST /admin/tokens/roster", form).body
	contains(t, again, "Issued 0 tokens. Had one already: 1. These columns are not used: email.")
	lacks(t, again, "graderd_")
	b.roster(413, "", strings.Repeat("\n", people.MaxRosterBytes+1))
}

func TestEveryDoorWarnsOfANameThatDiffersOnlyInCase(t *testing.T) {
	b := newBed(t)
	for name, door := range map[string]struct{ line, body string }{
		"Team-a": {"POST /api/v1/tokens", `{"why": "test", "name": "Team-a"}`},
		"tEam-a": {"POST /admin/tokens/create", why + "&name=tEam-a"},
		"teAm-a": {"POST /api/v1/tokens/roster?" + why, "team\nteAm-a"},
		"teaM-a": {"POST /admin/tokens/roster", multipartForm("why", "test", "roster", "team\nteaM-a")},
		"Team-b": {"POST /api/v1/submissions?round=main&participant=Team-b", string(b.archive)},
		"tEam-b": {"POST /api/v1/rounds/main/imports?id=old&participant=tEam-b&submitted_at=2020-01-01&" + why, string(b.archive)},
	} {
		answer := strings.NewReplacer(`\"`, `"`, "&#34;", `"`).Replace(b.send(b.request("admin", door.line, door.body)).body)
		contains(t, answer, fmt.Sprintf("%q differs from %q only in case", name, strings.ToLower(name)))
	}
	lacks(t, b.expect(202, "team-a", "POST /api/v1/submissions?round=main", string(b.archive)).body, "differs")
	contains(t, b.roster(200, "", "team\nElm\nelm\n"), `\"elm\" differs from \"Elm\"`)
	const rename = "POST /api/v1/participants/rename"
	contains(t, b.expect(200, "admin", rename, `{"why": "test", "participant": "Elm", "name": "ELM"}`).body, `\"ELM\" differs from \"elm\"`)
}
