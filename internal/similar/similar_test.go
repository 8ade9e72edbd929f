package similar

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"graderd/examples"
	"graderd/internal/testbed/invented"
)

// A field is entries in the order of their sending. An id begins with its team's letter.
type field struct {
	ids     []string
	entries []Entry
}

func (f *field) send(id string, source any) {
	f.ids = append(f.ids, id)
	f.entries = append(f.entries, Entry{int64(id[0]), codeOf(fmt.Sprint(source)).Prints()})
}

func (f *field) expect(t *testing.T, public Prints, want ...string) {
	t.Helper()
	matches, _, err := Compare(t.Context(), f.entries, public)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range matches {
		got = append(got, f.ids[m.Entry]+" like "+f.ids[m.Other])
	}
	if !slices.Equal(got, want) {
		t.Errorf("the matches are %q, want %q", got, want)
	}
}

func codeOf(text string) Code { return Read(File{"estimator.py", text}) }

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestADisguisedCopyMatchesTheVersionThatWasCopied(t *testing.T) {
	var f field
	random := seeded()
	versions := []invented.Program{invented.New(random, 10)}
	for i := range 20 {
		f.send(fmt.Sprint("a", i), versions[i])
		versions = append(versions, versions[i].Revised(random))
	}
	f.send("b1", invented.New(random, 10))
	f.send("c1", versions[12].Disguised())
	f.send("a-later", versions[12].Revised(random))
	f.expect(t, nil, "c1 like a12")
}

func TestNeitherPaddingNorTakingOnlyAPartHidesACopy(t *testing.T) {
	var f field
	random := seeded()
	small, large := invented.New(random, 2), invented.New(random, 100)
	f.send("a1", small)
	f.send("b1", large)
	f.send("c1", slices.Concat(invented.New(random, 100), small).Disguised())
	f.send("d1", slices.Concat(invented.New(random, 90), large[:10]).Disguised())
	f.expect(t, nil, "c1 like a1", "d1 like b1")
}

func TestCodeThatManyTeamsShareIsDiscounted(t *testing.T) {
	var f field
	random := seeded()
	public, idea := invented.New(random, 50), invented.New(random, 2)
	f.send("a1", slices.Concat(public, idea))
	for _, team := range "bcdef" {
		f.send(string(team)+"1", public.Revised(random))
	}
	f.send("g1", slices.Concat(public, idea).Disguised())
	f.expect(t, nil, "g1 like a1")
}

func TestTwoTeamsThatShareOnlyAStarterDoNotMatch(t *testing.T) {
	data, err := fs.ReadFile(examples.Starters, "covariance_propagation/estimator.py")
	if err != nil {
		t.Fatal(err)
	}
	var f field
	random, starter := seeded(), string(data)
	f.send("a1", starter+invented.New(random, 1)[0])
	f.send("b1", strings.ReplaceAll(starter, "fnp.stack(layers)", "0.99 * fnp.stack(layers)")+invented.New(random, 1)[0])
	f.expect(t, nil, "b1 like a1")
	f.expect(t, Public(codeOf(starter)))
}

func TestTablesOfOtherNumbersDoNotMatch(t *testing.T) {
	var f field
	random := seeded()
	for _, id := range []string{"a1", "b1"} {
		var table strings.Builder
		for range 2000 {
			fmt.Fprintf(&table, "%g, ", random.NormFloat64()/1000)
		}
		f.send(id, "TABLE = ["+table.String()+"]")
	}
	f.expect(t, nil)
}

func TestAlignGivesEachEntrysOwnLinesWithoutCommonCode(t *testing.T) {
	p := invented.New(seeded(), 3)
	copied := codeOf(invented.Program{p[0], p[1]}.Disguised())
	got := Align(copied, codeOf(p.String()), Public(codeOf(p[:1].String())), 5)
	if len(got.Parts) != 1 || got.CommonParts != 1 || got.Share() < 0.9 {
		t.Fatalf("the alignment is %+v", got)
	}
	a, b := got.Parts[0].A, got.Parts[0].B
	if a.FirstLine != 3 || !strings.HasPrefix(a.Text, "def phase") || !strings.HasSuffix(a.Text, "return 1.0001 * tensor_"+b.Text[len(b.Text)-1:]+"x") {
		t.Errorf("the copy's passage is %+v", a)
	}
	if b.FirstLine != 3+invented.FunctionLines || b.Text != strings.TrimSpace(p[1]) {
		t.Errorf("the original's passage is %+v", b)
	}
	if got := Align(copied, codeOf(p.String()), nil, 1); len(got.Parts) != 1 || got.MoreParts != 1 {
		t.Errorf("with room for one part it is %+v", got)
	}
}

func TestAnyTextIsReadUpToTheLimit(t *testing.T) {
	for _, text := range []string{"", "\xff\x00(", `x = """open`, "def", strings.Repeat("x+", MostTokens)} {
		code := codeOf(text)
		prints := code.Prints()
		if len(code.tokens) > MostTokens || code.Cut != (len(text) > MostTokens) || !slices.Equal(FromBytes(prints.Bytes()), prints) || Align(code, code, nil, 1).Shared != len(prints) {
			t.Errorf("%.20q gives %d tokens and the fingerprints %v", text, len(code.tokens), prints)
		}
	}
}

func TestStoredFingerprintsStillMeanTheSame(t *testing.T) {
	got := codeOf("import math\ndef f(a, b):\n    c = math.sqrt(a * a + b * b)\n    return [a / c, b / c] if c > 0 else 'none'\n").Prints()
	if want := (Prints{182245460, 756653190, 1681604077, 3675484783, 4015727317}); !slices.Equal(got, want) {
		t.Errorf("the fingerprints are %d, but were %d; see the package's comment", got, want)
	}
}
