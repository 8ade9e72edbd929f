package scripted

import (
	"fmt"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

func (b *bed) setStandard(round, host string, index float64) float64 {
	b.t.Helper()
	speed := contest.Speed{Index: index, GFLOPS: 50}
	return get(shards.SetStandard(b.ctx, b.Store, get(b.Round(b.ctx, round))(b.t), host, speed))(b.t).ReferenceSpeed
}

func TestARoundKeepsItsFirstStandardHostAndPassesItOn(t *testing.T) {
	b := newBed(t)
	expect(t, "true 20 20 false", b.round().AwaitsStandard, b.setStandard("main", "a", 20), b.setStandard("main", "b", 30), b.round().AwaitsStandard)
	expect(t, "1 host a", b.text(`SELECT count(*) || ' ' || min(who) FROM audit WHERE action = 'round standard'`))
	b.addRound("main", smallRules(), 5, newSuite(8, 1)) // the same command again

	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := steady(id, mlp)
		m.CPU, m.Allowance, m.Speed = 1, 1, contest.Speed{Index: 10, Overall: 10, GFLOPS: 50}
		return m
	}
	b.submit("a-1")
	b.drain()
	expect(t, "0.125", b.record("a-1").Results[0].Residual)

	// Rules that name no standard host leave the round's alone.
	rules := smallRules()
	rules.Lambda = 100
	_, amended, err := rounds.Amend(b.ctx, b.Store, admin, "main", rounds.Amendment{Rules: &rules})
	expect(t, "<nil> 20 50 0", err, amended.Rules.ReferenceSpeed, amended.Rules.ReferenceGFLOPS, b.drain())

	rules.ReferenceSpeed = 25
	b.addRound("own", rules, 5, newSuite(8, 1))
	b.addRound("next", smallRules(), 5, newSuite(8, 1))
	for round, want := range map[string]float64{"own": 25, "next": 20} {
		get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: round}))(t)
		expect(t, fmt.Sprint(want), b.setStandard(round, "b", 30))
	}
}

func TestAFillThatWasCancelledLeavesNoStandardHostBehind(t *testing.T) {
	b := newContest(t, "a-11")
	b.setStandard("main", "a", 20)
	b.closeNow()
	must(t, standing.CancelRescore(b.ctx, b.Store, admin, get(b.tryFill("final"))(t)))
	must(t, standing.Apply(b.ctx, b.Store, admin, b.amend(b.withRules(func(r *contest.Rulebook) { r.ReferenceSpeed, r.ReferenceGFLOPS = 25, 0 })).ID, ""))
	b.fillAndApply("final")
	rules := get(b.Round(b.ctx, "final"))(t).Rules
	expect(t, "25 50", rules.ReferenceSpeed, rules.ReferenceGFLOPS)
}
