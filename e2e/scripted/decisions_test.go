package scripted

import (
	"errors"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/internal/teams"
)

func TestARevertBringsADisqualificationBackFromBeforeTheClose(t *testing.T) {
	b := newContest(t, "a-11", "a-22")
	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-11"))
	b.closeNow()
	must(t, standing.Revert(b.ctx, b.Store, admin, b.fillAndApply("main", "a-11")))
	expect(t, "[a-22]", b.nominees())
}

func TestAMergeReplacesNoDisqualifiedNomineeInEitherOrder(t *testing.T) {
	for name, order := range map[string][]int{"merged first": {0, 1}, "disqualified first": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			b := newContest(t, "a-22", "b-11")
			must(t, errors.Join(b.nominate("a-22"), b.nominate("b-11")))
			b.closeNow()
			acts := []func(){
				func() { get(teams.Merge(b.ctx, b.Store, admin, "b", "a"))(t) },
				func() { must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-22")) },
			}
			for _, i := range order {
				acts[i]()
			}
			expect(t, "[]", b.nominees())
			must(t, standing.Restore(b.ctx, b.Store, admin, "a-22"))
			expect(t, "[a-22]", b.nominees())
		})
	}
}

func TestEndingAGrantGivesNoTime(t *testing.T) {
	b := newContest(t, "a-11", "b-11")
	b.closeNow()
	for team, grant := range map[string]rounds.Grant{"a": {Submissions: new(2)}, "b": {Until: new(time.Now().Add(time.Hour))}} {
		for _, g := range []rounds.Grant{grant, {End: true}} {
			g.Participant, g.Round = team, "main"
			get(g.Give(b.ctx, b.Store, admin))(t)
		}
	}
	expect(t, "0 1 true", b.text(`SELECT sum(submissions) FROM team_grants`), b.text(`SELECT count(until) FROM team_grants`), b.text(`SELECT max(until) < now() FROM team_grants`))
}

func TestASharedRankDoesNotLapseUnseen(t *testing.T) {
	b := newBed(t)
	b.entry = byName
	b.set(func(s *contest.Settings) { s.Nominations = 2 })
	b.addFinal("final")
	b.submit("a-11", "a-22", "b-33")
	b.drain()
	b.closeNow()
	b.fillAndApply("final")
	must(t, errors.Join(rounds.Tie(b.ctx, b.Store, admin, "final", []string{"a-11", "b-33"}, false), standing.Disqualify(b.ctx, b.Store, admin, "a-11"), b.tryUnseal("final")))
	_, _, err := b.tryPublish("final")
	refused(t, err, "a team of theirs is now ranked by a-22")
}

func TestACancelledExtensionHoldsUpNoOtherRound(t *testing.T) {
	b := newContest(t, "a-11")
	b.closeNow()
	b.fillAndApply("final")
	extension := get(rounds.Extend(b.ctx, b.Store, admin, "final", rounds.Extension{MLPs: newSuite(8, 1)[7:]}))(t)
	refused(t, b.tryUnseal("main"), "final final seals 1 of the same MLPs")
	must(t, errors.Join(standing.CancelRescore(b.ctx, b.Store, admin, extension.ID), b.tryUnseal("main")))
}

func TestAFinalHasThePythonThatItsEntriesWereSentTo(t *testing.T) {
	b, rules := newContest(t, "a-11"), smallRules()
	b.closeNow()
	if rules.Python = "3.11"; !strings.HasPrefix(b.round().Rules.Python, "3.10") {
		rules.Python = "3.10.21"
	}
	b.addRound("other", rules, 0, newSuite(12, 1)[10:], func(r *contest.Round) { r.Final = true })
	_, err := b.tryFill("other")
	refused(t, err, "graderd round show main --rules")
}
