package intake

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

const cleanSheet = "id,participant,archive,submitted_at,official_score\n7,Équipe A,old/7.tar.gz,2026-03-01T12:30:00Z,1.5e-05\n8,team-b,8.tar.gz,2026-03-02,\n"

func readSheet(t *testing.T, text string) (string, error) {
	path := testbed.File(t, "past.csv", text)
	rows, _, err := ReadPast(path, "one", time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC))
	var read strings.Builder
	for _, r := range rows {
		fmt.Fprint(&read, r.ID, "|", r.Participant, "|", strings.TrimPrefix(r.Path, filepath.Dir(path)), "|", r.SubmittedAt.Format(time.RFC3339), "|")
		if r.OfficialScore != nil {
			fmt.Fprint(&read, *r.OfficialScore, "|")
		}
	}
	return read.String(), err
}

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanSheet) }

func TestASheetReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(changed(",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":                  cleanSheet,
		"by Excel":               "\ufeff" + changed("\n", ",,\r\n", "old/", `old\`, "1.5e-05", "1.50E-05", "T12:30:00Z", " 12:30") + ",,,,\r\n",
		"by a German Excel":      "sep=;\n" + changed(",", ";", "1.5e-05", "0,000015", "2026-03-01T12:30:00Z", "01.03.2026 12:30"),
		"as Unicode text":        utf16,
		"on an old Mac":          changed("\n", "\r", "É", "E\u0301"),
		"by hand":                "\n" + changed(",", " , ", "id,participant", "ID, Participant", "submitted_at", "Submitted At", "T12:30:00Z", " 13:30:00 +01:00", "02,\n", "02"),
		"by pandas":              changed("id,", ",id,", "\n7", "\n0,7", "\n8", "\n1,8", "T12:30:00Z", " 12:30:00+00:00", "02,", "02,NaN"),
		"by Rails, with a note":  changed("score", "score,note", "e-05", `e-05,"a, ""b""`+"\n"+`c"`, "T12:30:00Z", " 12:30:00 UTC", "Équipe A", `"Équipe A"`),
		"under a title":          "Phase 1, as graded\n\n" + changed("2026-03-01T12:30:00Z", "1 March 2026 12:30", "2026-03-02", `"Mar 2, 2026"`),
		"with the columns mixed": "archive,submitted_at,official_score,participant,id\nold/7.tar.gz,2026/3/1 12:30 pm,1.5e-05,Équipe A,7\n8.tar.gz,2026-03-02,,team-b,8",
	} {
		const want = "7|Équipe A|/old/7.tar.gz|2026-03-01T12:30:00Z|1.5e-05|8|team-b|/8.tar.gz|2026-03-02T00:00:00Z|"
		if got, err := readSheet(t, text); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

const export = `Submission ID,Type,Team Name,Participants,Adjusted Score,Description,Post Challenge,Created At,Grading Status,Challenge Round,Download Links
1,Team,team-a,"cy, di",1e-05,"two
lines",false,2026-05-21 22:29:33 UTC,graded,Phase 2,a
2,Participant,-,ann,2e-05,,false,2026-05-20 10:00:00 UTC,graded,Phase 2,b
3,Participant,-,bo,,,false,2026-05-20 11:00:00 UTC,failed,Phase 2,c
4,Team,team-b,ed,3e-05,,true,2026-05-25 12:00:00 UTC,graded,Phase 2,d
`

func TestAIcrowdsExportIsReadAsItIs(t *testing.T) {
	rows, _, err := ReadPast(testbed.File(t, "export.csv", export), "one", time.Now())
	testbed.Must(t, err)
	var got []string
	for _, r := range rows {
		got = append(got, fmt.Sprintf("%s %s late=%t failed=%t", r.ID, r.Participant, *r.Marks.Late, *r.Marks.Failed))
	}
	want := []string{"1 team-a late=false failed=false", "2 ann late=false failed=false", "3 bo late=false failed=true", "4 team-b late=true failed=false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASheetThatIsInDoubtIsRefusedWithTheCause(t *testing.T) {
	for want, text := range map[string]string{
		"line 2 is not UTF-8":                    changed("É", "\xc9"),
		"lacks submitted_at":                     changed("submitted_at", "time"),
		"lacks id, participant":                  "",
		"it has 0 submissions":                   "id,participant,archive,submitted_at\n",
		"the column id is there twice":           changed("official_score", "id"),
		"line 2 has 6 cells":                     changed("1.5e-05", "0,5"),
		"line 3: the id 7 is on line 2 too":      changed("\n8", "\n7"),
		"a spreadsheet has rounded":              changed("\n7", "\n1.23457E+11"),
		"the day or the month may come first":    changed("2026-03-02", "3/2/2026"),
		`submitted_at is "46083.5"`:              changed("2026-03-02", "46083.5"),
		`submitted_at is "2026-03-02 10:00 EST"`: changed("2026-03-02", "2026-03-02 10:00 EST"),
		"in the future":                          changed("2026-03-02", "2062-03-02"),
		"may group digits":                       changed("1.5e-05", `"1,234"`),
		`official_score is "-1"`:                 changed("1.5e-05", "-1"),
		"archive is empty":                       changed("8.tar.gz", ""),
		"archive is a link":                      changed("8.tar.gz", "https://example.org/8.tar.gz"),
		`participant is "-"`:                     changed("team-b", "-"),
		`late is "maybe"`:                        changed("score", "score,late", "e-05", "e-05,maybe"),
		`official_status is "crashed"`:           changed("score", "score,official_status", "e-05", "e-05,crashed"),
		"nominated, but was late":                changed("score", "score,late,nominated", "e-05", "e-05,yes,x"),
		"make a file for each round":             strings.Replace(export, "Phase 2", "Phase 1", 1),
		`"ann" takes part alone here`:            strings.Replace(export, "team-b", "ann", 1),
		"30 rows need mending":                   "id,participant,archive,submitted_at\n" + strings.Repeat("x\n", 30),
	} {
		if _, err := readSheet(t, text); !contest.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
