package people

import "testing"

func TestNamesThatDifferOnlyInCaseOrInvisibleCharactersLookAlike(t *testing.T) {
	for name, want := range map[string]bool{
		"équipe straße": true, "ÉQUIPE STRASSE": true, "Équi\u200bpe Straße": true, "Équipe\u00a0Straße": true, "Équipe  Straße": true,
		"Équipe Stra\u00adße\ufe0f": true, "Équipe Straße\u3164": true, "E\u200d\u0301quipe Straße": true,
		"Équipe Straße": false, "Equipe Straße": false, "ÉquipeStraße": false, "Équipe Straße 2": false,
	} {
		if got := Lookalikes(name, []string{"other", "Équipe Straße"}); (len(got) == 1) != want {
			t.Errorf("%+q gives the warnings %q", name, got)
		}
	}
}
