package people

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"graderd/internal/contest"
)

const cleanRoster = "team,email\nÉquipe A,a@example.org\n\"Smith, Jones\",b@example.org\n007,c@example.org\n=sum,d@example.org\n"

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanRoster) }

func TestARosterReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(changed(", ", ", ", ",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":                  cleanRoster,
		"by Excel":               "\ufeff" + changed("\n", ",,\r\n") + ",,,\r\n",
		"by a German Excel":      "sep=;\n" + changed(`"`, "", ", ", ", ", ",", ";"),
		"as Unicode text":        utf16,
		"on an old Mac":          changed("\n", "\r", "É", "E\u0301"),
		"under a title":          "The \"A\" list,\nas of 1 March, 2026\n,\n" + changed("team", " Team Name "),
		"joined from two files":  changed("007", "team,email\n007"),
		"with the names alone":   "Participant\nÉquipe A\n\"Smith, Jones\"\n\n007\n=sum",
		"with a row to a member": "Name,Team\nAda,Équipe A\nBo,\"Smith, Jones\"\nCy,Équipe A\nDi,007\nEd,=sum\n",
		"exported by graderd":    changed("team", "participant", "=sum", "'=sum"),
		"beside a column name":   changed("email", "name"),
	} {
		roster, err := ReadRoster([]byte(text))
		if got := strings.Join(roster.Names, "|"); got != "Équipe A|Smith, Jones|007|=sum" || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestARosterThatIsInDoubtIsRefusedWithTheCause(t *testing.T) {
	var many strings.Builder
	for i := range mostRosterNames + 1 {
		fmt.Fprintln(&many, i)
	}
	for want, text := range map[string]string{
		"line 2 is not UTF-8":            changed("É", "\xc9"),
		"it is a workbook":               "PK\x03\x04\x14\x00",
		"lacks team":                     "alder\nbirch\n",
		"has 0 names":                    "team\n",
		"has 2001 names":                 "team\n" + many.String(),
		"larger than the limit of 4.0":   strings.Repeat("\n", MaxRosterBytes+1),
		"the column team is there twice": changed("email", "Team"),
		"line 3 has 3 cells":             changed(`"`, ""),
		`line 4: the name is ""`:         changed("007", ""),
		`line 4: the name is "-"`:        changed("007", "-"),
		"a spreadsheet has rounded":      changed("007", "1.23457E+11"),
		"a spreadsheet's error":          changed("=sum", "#NAME?"),
		"a control character":            changed(", J", "\nJ"),
	} {
		if _, err := ReadRoster([]byte(text)); !contest.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
