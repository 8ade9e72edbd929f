package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/publish"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// newContest has one nomination, and the round "final" on two other MLPs.
func newContest(t *testing.T, graded ...string) *bed {
	b := newBed(t)
	b.entry = byName
	b.set(func(s *contest.Settings) { s.Nominations = 1 })
	b.addFinal("final")
	b.submit(graded...)
	b.drain()
	return b
}

func (b *bed) addFinal(name string) {
	b.addRound(name, smallRules(), 0, newSuite(10, 1)[8:], func(r *contest.Round) { r.Final = true })
}

func (b *bed) closeNow() {
	get(rounds.SetDeadline(b.ctx, b.Store, admin, "main", rounds.Deadline{}))(b.t)
}

// tryFill takes the nominees, or else those that it names.
func (b *bed) tryFill(final string, ids ...string) (int64, error) {
	r, err := rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: final, Selection: contest.Selection{IDs: ids, Nominated: ids == nil}})
	return r.ID, err
}

func (b *bed) fillAndApply(final string, ids ...string) int64 {
	b.t.Helper()
	id := get(b.tryFill(final, ids...))(b.t)
	b.drain()
	must(b.t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	return id
}

func (b *bed) tryUnseal(round string, along ...string) error {
	return rounds.Unseal(b.ctx, b.Store, noMessages, admin, round, along...)
}

// tryPublish also returns the folder's digest.
func (b *bed) tryPublish(round string) (results publish.Results, digest string, err error) {
	p, err := publish.Prepare(b.ctx, b.Store, round, nil)
	if err != nil {
		return results, "", err
	}
	digest, err = p.Write(b.ctx, admin, func(name string, data []byte) error {
		if name != "results.json" {
			return nil
		}
		return json.Unmarshal(data, &results)
	})
	return results, digest, err
}

// published lists the submissions, or is the refusal.
func (b *bed) published(round string) string {
	results, _, err := b.tryPublish(round)
	if err != nil {
		return err.Error()
	}
	var ids []string
	for _, e := range results.Entries {
		ids = append(ids, e.Submission)
	}
	return fmt.Sprint(ids)
}

func TestAFinalIsNotFilledWhileATeamsOnlyEntryIsUnfinished(t *testing.T) {
	b := newContest(t, "a-55")
	b.submit("b-11")
	b.closeNow()
	_, err := b.tryFill("final")
	refused(t, err, "unfinished (b-11); wait for the queue: `graderd queue`")
	c, _ := b.claim()
	must(t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Cause: "no disk", Max: 1}))
	b.drain()
	_, err = b.tryFill("final")
	refused(t, err, "parked (b-11)")
	get(shards.Retry(b.ctx, b.Store, admin, ""))(t)
	b.drain()
	b.fillAndApply("final")
	b.unseal("final")
	expect(t, "[b-11 a-55]", b.published("final"))
}

func TestATeamThatComesBackMustRunInTheFinal(t *testing.T) {
	const missing = "round final has no result for 1 nominee (%s); run those, and apply that: `graderd rescore start --from main --to final --ids %[1]s --wait`"
	b := newContest(t, "a-55", "b-22", "c-11")
	b.closeNow()
	must(t, errors.Join(standing.Disqualify(b.ctx, b.Store, admin, "b-22"), standing.Ban(b.ctx, b.Store, admin, "c")))
	b.fillAndApply("final")
	must(t, standing.Restore(b.ctx, b.Store, admin, "b-22"))
	refused(t, b.tryUnseal("final"), fmt.Sprintf(missing, "b-22"))
	b.fillAndApply("final", "b-22")
	b.unseal("final")

	must(t, standing.Unban(b.ctx, b.Store, admin, "c"))
	expect(t, "round final cannot be published yet:\n- "+fmt.Sprintf(missing, "c-11"), b.published("final"))
	b.fillAndApply("final", "c-11")
	expect(t, "[c-11 b-22 a-55]", b.published("final"))
}

func TestAFinalFollowsItsSourceUntilItIsUnsealedAndNeverAfter(t *testing.T) {
	b := newContest(t, "a-19", "a-21", "a-30", "b-55", "c-88", "c-99")
	b.closeNow()
	b.fillAndApply("final")
	must(t, errors.Join(b.close("main", nil), b.nominate("a-21")))
	refused(t, b.tryUnseal("final"), "`graderd round close main`")
	b.closeNow()
	b.fillAndApply("final")
	b.unseal("final")
	expect(t, "[a-21 b-55 c-88]", b.published("final"))

	must(t, b.close("main", nil))
	b.submit("a-09", "d-00")
	b.drain()
	b.amend(rounds.Amendment{Drop: []string{"0-3"}})
	b.set(func(s *contest.Settings) { s.Nominations = 3 })
	must(t, errors.Join(
		standing.Nominate(b.ctx, b.Store, admin, standing.Nomination{Submission: "a-21", Remove: true}), b.nominate("a-30"),
		standing.Withdraw(b.ctx, b.Store, admin, "c-99"), standing.Disqualify(b.ctx, b.Store, admin, "d-00")))
	refused(t, standing.Withdraw(b.ctx, b.Store, admin, "c-88"), "has run in a final that is unsealed")
	_, err := b.tryFill("final", "a-09")
	refused(t, err, "was not in line")
	must(t, standing.Disqualify(b.ctx, b.Store, admin, "c-88"))
	expect(t, "[a-21 b-55]", b.published("final"))
}

// fillPlaces makes the rounds like those that had closed before the upgrade.
func (b *bed) fillPlaces() { b.sql(`UPDATE rounds SET fills_places = true`) }

func TestPublishingChecksAgainAndNamesWhatItReplaces(t *testing.T) {
	b := newContest(t, "a-11", "a-23", "b-55")
	b.closeNow()
	b.fillPlaces()
	filled := b.fillAndApply("final")
	b.unseal("final")
	first, digest, err := b.tryPublish("final")
	_, again, _ := b.tryPublish("final")
	expect(t, "<nil> true true", err, first.Replaces == "", again == digest)

	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-11"))
	_, _, err = b.tryPublish("final")
	refused(t, err, "--ids a-23")
	stale := get(rounds.Check(b.ctx, b.Store, noMessages, "final"))(t)
	expect(t, "true [the leaderboard has changed since it was published. Publish it again: `graderd publish final --output FOLDER`]", stale.Published == digest, stale.Notes)
	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-23"))
	second, _, err := b.tryPublish("final")
	expect(t, "<nil> 1 true", err, len(second.Entries), second.Replaces == digest)
	expect(t, "[a is not ranked, as all of their nominees are disqualified.]", get(rounds.Check(b.ctx, b.Store, noMessages, "final"))(t).Notes)

	must(t, standing.Revert(b.ctx, b.Store, admin, filled))
	_, _, err = b.tryPublish("final")
	refused(t, err, "--ids b-55")
}

func TestARoundIsUnsealedOnlyWhenAllThatWasSentInTimeIsGraded(t *testing.T) {
	b := newContest(t, "a-55")
	must(t, b.close("main", new(time.Now().AddDate(0, 1, 0))))
	refused(t, b.tryUnseal("main"), "is open until")
	b.closeNow()
	waiting := func(context.Context) ([]rounds.Message, error) {
		return []rounds.Message{{ID: "b-11", Arrival: store.Arrival{Round: "main", SentAt: b.clock}}}, nil
	}
	refused(t, rounds.Unseal(b.ctx, b.Store, waiting, admin, "main"), "has yet to take in 1 submission sent in time")
	b.submit("b-11")
	refused(t, rounds.Unseal(b.ctx, b.Store, waiting, admin, "main"), "unfinished (b-11)")
	b.drain()
	must(t, rounds.Unseal(b.ctx, b.Store, waiting, admin, "main"))
	expect(t, "[b-11 a-55]", b.published("main"))
}

func TestAnEarlierDeadlineUnranksOnlyOnRequestAndALaterOneGivesAllBack(t *testing.T) {
	b := newContest(t, "a-55", "b-11")
	refused(t, b.close("main", &b.clock), "b-11. Choose a later time, or add --unrank")
	expect(t, "<nil> [b-11 a-55]", b.round().ClosesAt, b.leaders())
	get(rounds.SetDeadline(b.ctx, b.Store, admin, "main", rounds.Deadline{At: &b.clock, Unrank: true}))(t)
	expect(t, "[a-55] [a-55]", b.leaders(), b.nominees())
	must(t, b.close("main", new(b.clock.Add(time.Second))))
	expect(t, "0 [b-11 a-55]", b.drain(), b.leaders())
}

func TestWhatIsAppliedIsWhatWasPreviewedAndReadsTheSameEverAfter(t *testing.T) {
	b := newContest(t, "a-11", "b-22")
	again := func() rescore.Preview {
		id := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main"}))(t).ID
		b.drain()
		return get(rescore.Show(b.ctx, b.Store, id))(t)
	}
	early := again()
	amendment := b.amend(b.withRules(func(r *contest.Rulebook) { r.Lambda = 1600 }))
	refused(t, standing.Apply(b.ctx, b.Store, admin, early.ID, ""), "was amended after re-score")

	one, other := again(), again()
	must(t, standing.Apply(b.ctx, b.Store, admin, one.ID, one.Digest))
	refused(t, standing.Apply(b.ctx, b.Store, admin, other.ID, other.Digest), "something else than the preview showed")
	must(t, errors.Join(standing.CancelRescore(b.ctx, b.Store, admin, other.ID), standing.Disqualify(b.ctx, b.Store, admin, "a-11")))
	b.submit("c-00")
	b.amend(b.withRules(func(r *contest.Rulebook) { r.Lambda = 800 }))
	for _, then := range []rescore.Preview{amendment, one} {
		now := get(rescore.Show(b.ctx, b.Store, then.ID))(t)
		now.State = then.State
		expect(t, string(get(json.Marshal(then))(t)), string(get(json.Marshal(now))(t)))
	}
}

func TestWhateverMayYetBeRankedCanBePublishedAfterPredictionsAreDropped(t *testing.T) {
	b := newContest(t, "a-19", "a-51", "a-72", "b-55")
	must(t, b.nominate("a-51"))
	b.fillPlaces()
	expect(t, "{8 128}", get(standing.DropPredictions(b.ctx, b.Store, admin, "main", time.Now()))(t))
	b.unseal("main")
	expect(t, "[a-51 b-55]", b.published("main"))
	must(t, errors.Join(standing.Disqualify(b.ctx, b.Store, admin, "a-51"), standing.Disqualify(b.ctx, b.Store, admin, "a-19")))
	expect(t, "0 [b-55 a-72]", b.drain(), b.published("main"))
}

func TestFinalsThatSealTheSameMLPsAreUnsealedTogether(t *testing.T) {
	b := newContest(t, "a-11")
	b.addFinal("second")
	b.closeNow()
	b.fillAndApply("final")
	b.fillAndApply("second")
	refused(t, b.tryUnseal("final"), "`graderd round unseal final second`")
	must(t, b.tryUnseal("final", "second"))
	expect(t, "[a-11] [a-11]", b.published("final"), b.published("second"))
}

func TestARunThatSawSealedMLPsIsNotReusedInAnUnsealedRound(t *testing.T) {
	b := newContest(t, "a-11")
	b.closeNow()
	b.addRound("twin", smallRules(), 5, newSuite(8, 1), func(r *contest.Round) { r.ClosesAt = &b.clock })
	reuse := func() string {
		id := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "twin", Reuse: true}))(t).ID
		b.drain()
		p := get(rescore.Show(b.ctx, b.Store, id))(t)
		must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
		return fmt.Sprint(p.ReusedMLPs, p.RerunMLPs)
	}
	expect(t, "8 0", reuse())
	b.unseal("twin")
	expect(t, "5 3", reuse())
}

func TestCreatingARoundAgainIsRefusedIfAnythingDiffers(t *testing.T) {
	b := newBed(t)
	for want, change := range map[string]func(*contest.Round){
		"another --daily-quota":  func(r *contest.Round) { r.DailyQuota = new(3) },
		"another --nominations":  func(r *contest.Round) { r.Nominations = 2 },
		"and is open":            func(r *contest.Round) { r.ClosesAt = &b.clock },
		"without --public-truth": func(r *contest.Round) { r.PublicTruth = true },
	} {
		round := b.round()
		change(&round)
		_, err := rounds.Create(b.ctx, b.Store, admin, round, newSuite(8, 1))
		refused(t, err, want)
	}
	b.set(func(s *contest.Settings) { s.DailyQuota = new(3) })
	b.addRound("main", smallRules(), 5, newSuite(8, 1))
	expect(t, "3", *b.round().DailyQuota)
}

func TestARoundsVersionsCannotBeChanged(t *testing.T) {
	b := newBed(t)
	for _, statement := range []string{`UPDATE round_versions SET dataset = 'other'`, `DELETE FROM round_versions`} {
		if _, err := b.db.Exec(b.ctx, statement); err == nil {
			t.Errorf("%s was done", statement)
		}
	}
}

func TestTheBestInAFinalAreTheSameWhicheverRoundIsUnsealedFirst(t *testing.T) {
	b := newContest(t, "a-19", "a-21", "b-55")
	b.set(func(s *contest.Settings) { s.Nominations = 0 })
	b.unseal("main")
	id := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "final", Selection: contest.Selection{Best: true}}))(t).ID
	b.drain()
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	b.unseal("final")
	expect(t, "[a-21 b-55] [b-55 a-19]", b.published("main"), b.published("final"))
}

func TestAnEmptyFinalIsGivenUpOnlyIfItIsInTheWay(t *testing.T) {
	b := newContest(t, "a-11")
	b.addFinal("second")
	b.closeNow()
	refused(t, b.tryUnseal("main", "final"), "round final is an empty final")
	b.fillAndApply("final")
	must(t, b.tryUnseal("final", "second"))
}

func TestATeamThatIsLostByCancellingIsNoted(t *testing.T) {
	b := newContest(t, "a-55")
	b.submit("b-11")
	must(t, standing.Cancel(b.ctx, b.Store, admin, "b-11"))
	b.closeNow()
	b.fillAndApply("final")
	expect(t, "[b is not ranked, as an admin cancelled submission b-11. To grade it after all, run this and apply it: `graderd rescore start --from main --to main --ids b-11 --wait`]",
		get(rounds.Check(b.ctx, b.Store, noMessages, "final"))(t).Notes)
}

func TestNominationsAreNotLoweredBelowWhatATeamHasChosen(t *testing.T) {
	b := newContest(t, "a-11", "a-22")
	b.set(func(s *contest.Settings) { s.Nominations = 2 })
	must(t, errors.Join(b.nominate("a-11"), b.nominate("a-22")))
	refused(t, rounds.Set(b.ctx, b.Store, admin, "main", func(contest.Settings) (contest.Settings, error) { return contest.Settings{Nominations: 1}, nil }), "more than 1: a.")
}

func TestARevertDuringABanBringsBackTheDisqualificationThatWasLifted(t *testing.T) {
	b := newContest(t, "a-11", "b-22")
	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-11"))
	id := b.fillAndApply("main", "a-11")
	must(t, errors.Join(standing.Ban(b.ctx, b.Store, admin, "a"), standing.Revert(b.ctx, b.Store, admin, id), standing.Unban(b.ctx, b.Store, admin, "a")))
	expect(t, "[b-22]", b.leaders())
}

func TestDroppingAnMLPLeavesTheNoiseOfTheOthers(t *testing.T) {
	b := newBed(t)
	suite := newSuite(2, 1)
	suite[0].AvgVariance = 7
	b.addRound("noisy", smallRules(), 2, suite, func(r *contest.Round) { r.Public.Noise = contest.Noise{Samples: 100, MSE: 0.04} })
	_, amended, err := rounds.Amend(b.ctx, b.Store, admin, "noisy", rounds.Amendment{Drop: []string{"0"}})
	expect(t, "<nil> 0.01", err, amended.Public.Noise.MSE)
}
