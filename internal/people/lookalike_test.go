package people

import (
	"testing"

	"graderd/store"
)

func TestNamesThatDifferOnlyInCaseOrInvisibleCharactersLookAlike(t *testing.T) {
	known := indexNames([]store.Name{{Name: "other", Current: "other"}, {Name: "Équipe Straße", Current: "Équipe Straße"}})
	for name, want := range map[string]bool{
		"équipe straße": true, "ÉQUIPE STRASSE": true, "Équi\u200bpe Straße": true, "Équipe\u00a0Straße": true, "Équipe  Straße": true,
		"Équipe Stra\u00adße\ufe0f": true, "Équipe Straße\u3164": true, "E\u200d\u0301quipe Straße": true,
		"Équipe Straße": false, "Equipe Straße": false, "ÉquipeStraße": false, "Équipe Straße 2": false,
	} {
		if got := known.Lookalikes(name); (len(got) == 1) != want {
			t.Errorf("%+q gives the warnings %q", name, got)
		}
	}
}

func TestAnEarlierNameLooksLikeAnotherTeamsButNotLikeItsOwn(t *testing.T) {
	known := indexNames([]store.Name{{Name: "Birch", Current: "Birch"}, {Name: "birch", Current: "Birch"}})
	for name, want := range map[string]int{"Birch": 0, "birch": 0, "BIRCH": 2} {
		if got := known.Lookalikes(name); len(got) != want {
			t.Errorf("%s gives the warnings %q", name, got)
		}
	}
}
