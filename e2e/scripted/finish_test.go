package scripted

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/publish"
	"graderd/internal/rescore"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/store"
)

// byName takes an id such as "a-19" for an error of 1 on each public MLP of "main", and of 9 on every other.
func byName(id string, mlp contest.MLP) contest.Measurement {
	m, miss := steady(id, mlp), id[len(id)-1]
	if mlp.Seed < 5 {
		miss = id[len(id)-2]
	}
	m.Prediction = []float32{seeded(id).Float32(), 0, mlp.FinalTruth[0] + float32(miss-'0'), mlp.FinalTruth[1]}
	return m
}

func (b *bed) trySet(change func(*contest.Settings)) error {
	return rounds.Set(b.ctx, b.Store, admin, "main", func(s contest.Settings) (contest.Settings, error) {
		change(&s)
		return s, nil
	})
}

func (b *bed) set(change func(*contest.Settings)) { must(b.t, b.trySet(change)) }

func (b *bed) nominees() (ids []string) {
	for _, n := range get(standing.ListNominees(b.ctx, b.Queries, b.round(), ""))(b.t) {
		ids = append(ids, n.Submission)
	}
	return ids
}

func (b *bed) try(id, round string, quota int) error {
	team, _, _ := strings.Cut(id, "-")
	return b.accept(contest.Submission{ID: id, Participant: team, Round: round, Archive: id, SubmittedAt: b.clock}, quota, nil)
}

func TestUnsealingRanksOnlyTheNominated(t *testing.T) {
	b := newBed(t)
	b.entry = byName
	b.submit("a-19", "a-28", "a-37", "a-40", "b-55", "b-66", "b-70")
	b.drain()
	refused(t, b.nominate("a-37"), "every submission counts")
	b.set(func(s *contest.Settings) { s.Nominations = 2 })
	expect(t, "[a-19 a-28 b-55 b-66]", b.nominees())
	must(t, errors.Join(b.nominate("a-37"), b.nominate("a-28"), b.nominate("a-28")))
	refused(t, b.nominate("a-40"), "a-28, a-37; remove one first")
	must(t, standing.Nominate(b.ctx, b.Store, admin, standing.Nomination{Submission: "a-28", Remove: true}))
	expect(t, "[a-37 b-55 b-66] [a-19 b-55]", b.nominees(), b.leaders())

	must(t, b.close("main", new(time.Now())))
	refused(t, b.nominate("a-40"), `the nominations of round "main" closed at`)
	b.unseal("main")
	expect(t, "[a-37 b-55]", b.leaders())
	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-37"))
	expect(t, "[b-55]", b.leaders())
	must(t, standing.Restore(b.ctx, b.Store, admin, "a-37"))
	expect(t, "[a-37 b-55]", b.leaders())
	refused(t, b.trySet(func(s *contest.Settings) { s.Nominations = 0 }), "can no longer change")
}

func TestNoRescoreBringsABannedParticipantBack(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1")
	b.drain()
	must(t, errors.Join(standing.Disqualify(b.ctx, b.Store, admin, "a-1"), standing.Reinstate(b.ctx, b.Store, admin, "a-1")))
	both := contest.Selection{IDs: []string{"a-1", "b-1"}}
	before := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: both}))(t).ID
	must(t, standing.Ban(b.ctx, b.Store, admin, "a"))
	after := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: both}))(t).ID
	b.drain()
	must(t, errors.Join(standing.Apply(b.ctx, b.Store, admin, before, ""), standing.Apply(b.ctx, b.Store, admin, after, "")))
	expect(t, "[b-1]", b.leaders())
}

func TestARoundsOwnQuotaCountsItAlone(t *testing.T) {
	b := newBed(t)
	b.addRound("side", smallRules(), 2, newSuite(2, 1), func(r *contest.Round) { r.DailyQuota = new(2) })
	must(t, errors.Join(b.try("a-1", "side", 1), b.try("a-2", "main", 1), b.try("a-3", "side", 1)))
	refused(t, b.try("a-4", "side", 1), "the quota is 2")
	refused(t, b.try("a-4", "main", 1), "the quota is 1")
	b.set(func(s *contest.Settings) { s.DailyQuota = new(0) })
	must(t, b.try("a-4", "main", 1))
}

func TestABanTakesAllScoresAndLiftingItGivesThemBack(t *testing.T) {
	b := newBed(t)
	b.entry = byName
	b.submit("a-11", "a-22", "b-33")
	b.drain()
	b.submit("a-00")
	must(t, errors.Join(standing.Disqualify(b.ctx, b.Store, admin, "a-11"), standing.Ban(b.ctx, b.Store, admin, "a")))
	expect(t, "0 [b-33]", b.drain(), b.leaders())
	refused(t, b.try("a-44", "main", 0), "banned")
	refused(t, standing.Restore(b.ctx, b.Store, admin, "a-22"), "ban")
	must(t, standing.Unban(b.ctx, b.Store, admin, "a"))
	expect(t, "[a-22 b-33]", b.leaders())
	expect(t, "8 [a-00 b-33]", b.drain(), b.leaders())
}

func TestErasingLeavesNoNameInAnyTableAndTheOthersAsTheyWere(t *testing.T) {
	b := newBed(t)
	b.set(func(s *contest.Settings) { s.Nominations = 1 })
	_, _, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleParticipant, "zebra")
	for id, team := range map[string]string{"s1": "zebra", "s2": "other"} {
		err = errors.Join(err, b.accept(contest.Submission{ID: id, Participant: team, Round: "main", Archive: id, SubmittedAt: b.clock}, 0, nil))
	}
	must(t, errors.Join(err, standing.Nominate(b.ctx, b.Store, store.Act{Who: "zebra"}, standing.Nomination{Submission: "s1"})))
	b.drain()
	id := get(rescore.Start(b.ctx, b.Store, noMessages, store.Act{Who: "admin", Why: "zebra asked"}, rescore.Order{From: "main", To: "main", Selection: contest.Selection{Participant: "zebra"}}))(t).ID
	b.drain()
	must(t, errors.Join(standing.Apply(b.ctx, b.Store, admin, id, ""), standing.Ban(b.ctx, b.Store, admin, "zebra")))
	other := b.record("s2")

	expect(t, "1", get(people.Erase(b.ctx, b.Store, store.Act{Who: "admin", Why: "as zebra wishes"}, "zebra"))(t))
	for table := range strings.FieldsSeq(b.text(`SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public'`)) {
		if row := b.text(`SELECT t FROM ` + table + ` t WHERE t::text LIKE '%zebra%' LIMIT 1`); row != "" {
			t.Errorf("%s still has %s", table, row)
		}
	}
	expect(t, "[s2] true s2 8", b.leaders(), reflect.DeepEqual(other, b.record("s2")), b.text(`SELECT string_agg(encode(data, 'escape'), '') FROM archive_chunks`), b.text(`SELECT count(*) FROM predictions`))
	expect(t, "as (erased) wishes", b.text(`SELECT why FROM audit WHERE action = 'erase'`))
}

func TestCopiesAreGroupedAcrossTeamsEarliestFirst(t *testing.T) {
	b := newBed(t)
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		_, code, _ := strings.Cut(id, "-")
		m := steady(code[:1], mlp)
		if code == "zeros" {
			m.Prediction = make([]float32, 4)
		}
		return m
	}
	b.submit("c-x", "a-x", "b-y1", "b-y2", "d-zeros", "e-zeros", "f-x")
	b.sql(`UPDATE submissions SET archive = (SELECT archive FROM submissions WHERE id = 'a-x') WHERE id = 'f-x'`)
	b.drain()
	groups := func() (all []string) {
		for _, g := range get(review.ReadList(b.ctx, b.Store, review.Copied, false, store.Page{Limit: 9}))(t).Groups {
			for _, m := range g.Members {
				all = append(all, m.Submission+":"+m.Because+":"+m.Like)
			}
		}
		return all
	}
	expect(t, "[c-x:: a-x:equal predictions:c-x f-x:equal archive:a-x]", groups())
	must(t, errors.Join(b.clear("a-x", review.Clearing{}), standing.Disqualify(b.ctx, b.Store, admin, "f-x")))
	expect(t, "[]", groups())
	b.submit("g-x")
	b.drain()
	expect(t, "4", len(groups()))
}

func TestTheDeskKeepsNoiseApartAndPutsLeadersFirst(t *testing.T) {
	b := newBed(t)
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := byName(id, mlp)
		if m.Samples = (&contest.Samples{Interval: 0.004, Unreadable: 90}); strings.HasPrefix(id, "n") {
			m = contest.Measurement{Crash: "it was killed", Doubt: "something outside killed it"}
		}
		return m
	}
	b.submit("a-33", "a-44", "b-22", "n-11")
	b.drain()
	cases := func(kind review.Kind, offset int) (ids []string) {
		for _, c := range get(review.ReadList(b.ctx, b.Store, kind, false, store.Page{Offset: offset, Limit: 2}))(t).Cases {
			ids = append(ids, c.Submission)
		}
		return ids
	}
	expect(t, "[b-22 a-33] [a-44] [n-11]", cases(review.Suspects, 0), cases(review.Suspects, 2), cases(review.Noise, 0))
	must(t, b.clear("b-22", review.Clearing{}))
	expect(t, "[a-33 a-44]", cases(review.Suspects, 0))
	must(t, review.Reopen(b.ctx, b.Store, admin, "b-22"))
	expect(t, "[b-22 a-33]", cases(review.Suspects, 0))
}

func TestVerifyNamesEachChangeEvenIfTheHashesAreMadeAgain(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1", "c-1")
	b.drain()
	_, err := publish.Prepare(b.ctx, b.Store, "main", nil)
	refused(t, err, "is not unsealed")
	b.unseal("main")
	sound := map[string]string{}
	get(get(publish.Prepare(b.ctx, b.Store, "main", nil))(t).Write(b.ctx, admin, func(name string, data []byte) error {
		sound[name] = string(data)
		return nil
	}))(t)
	replace := func(old, changed string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, changed, 1) }
	}
	lastValue := func(text string) string { return text[:len(text)-4] + "\x00\x00\x00\x40" }
	for _, c := range []struct {
		file   string
		change func(string) string
		want   string
	}{
		{"truth.npy", replace("", ""), ""},
		{"predictions/b-1.npy", lastValue, "submission b-1 of b, MLP 7: its MSE is"},
		{"truth.npy", lastValue, "MLP 7: its MSE is"},
		{"truth.npy", replace("<f4", "<f8"), "not an array of 8 x 2"},
		{"results.json", replace(`"flops": 200`, `"flops": 150`), "multiplier"},
		{"results.json", replace(`"wall_time_s": 1,`, `"wall_time_s": 99,`), "its figures give time_exhausted"},
		{"results.json", replace(`"rank": 1`, `"rank": 2`), "rank"},
		{"results.json", replace(`"mlps": [`, `"mlps": [{},`), "does not fit its round"},
		{"rules.toml", replace("1000", "2000"), "rules.toml does not have the rules"},
		{"index.html", replace("<td>a<br>", "<td>z<br>"), "index.html does not show"},
		{"results.json", func(text string) string {
			return regexp.MustCompile(`(?s)"score": [^,\s]+\n(.*?)"score": [^,\s]+\n`).ReplaceAllString(text, `"score": 1e308 ${1}"score": -1e308 `)
		}, "its MLPs give"},
		{".notes.txt", replace("", "x"), ".notes.txt was added"},
		{"notes.txt", replace("", "x"), "notes.txt was added"},
	} {
		files := maps.Clone(sound)
		files[c.file] = c.change(files[c.file])
		files["SHA256SUMS"] = replace(fmt.Sprintf("%x", sha256.Sum256([]byte(sound[c.file]))), fmt.Sprintf("%x", sha256.Sum256([]byte(files[c.file]))))(files["SHA256SUMS"])
		dir := t.TempDir()
		must(t, os.Mkdir(filepath.Join(dir, "predictions"), 0o755))
		for name, text := range files {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		if verdict := publish.Verify(dir); verdict.OK != (c.want == "") || !strings.Contains(strings.Join(verdict.Problems, "\n"), c.want) {
			t.Errorf("%s: got %q, want %q", c.file, verdict.Problems, c.want)
		}
	}
}

func (b *bed) clear(id string, c review.Clearing) error {
	_, err := review.Clear(b.ctx, b.Store, admin, id, c)
	return err
}
