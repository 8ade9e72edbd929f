package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/outbox"
	"graderd/internal/people"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// Both end in text that only looks like an escape or like SQL.
const (
	dirty   = "a\x00b\xffc\\\x00" + `\u0000'; --`
	cleaned = "a\ufffdb\ufffdc\\\ufffd" + `\u0000'; --`
)

func TestTextThatPostgresRefusesIsStoredMended(t *testing.T) {
	b := newBed(t)
	act := store.Act{Who: dirty, Why: dirty}
	round, suite := newRound("odd", 3, 0, 1)
	round.Dataset, round.Rules.Name, round.Public.Ranges, suite[0].Name = dirty, dirty, []string{dirty}, dirty
	suite[0].Sampling.TimeSource = dirty
	get(rounds.Create(b.ctx, b.Store, act, round, suite))(t)
	sub := contest.Submission{ID: dirty, Participant: dirty, Round: "odd", Archive: dirty, AIcrowdID: dirty, SubmittedAt: noon}
	must(t, errors.Join(
		b.accept(sub, 1, nil), errOf(b.HasArchive(b.ctx, dirty)),
		b.SetImage(b.ctx, dirty, dirty), b.SetHost(b.ctx, contest.Host{Name: dirty, Version: dirty, Trouble: dirty}, term),
		b.Reject(b.ctx, dirty, dirty, contest.Rejection{Reason: dirty, Message: dirty})))

	measured := contest.Measurement{Output: dirty, Exception: &contest.Exception{Message: dirty}, Operations: map[string]contest.Operation{dirty: {}}}
	run := contest.Run{Setups: []contest.Measurement{measured}}
	c := get(shards.Claim(b.ctx, b.Store, shards.Claimant{Request: dispatch.Request{Host: contest.Host{Name: dirty}, Lane: b.offer()[0].Lane, Memory: plenty}, Term: term}))(t)
	must(t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Cause: dirty, Max: 1, Detail: &contest.Outcome{Run: run}}))
	get(shards.Retry(b.ctx, b.Store, act, dirty))(t)
	b.drainWith(func(c shards.Job) contest.Outcome {
		o := outcome(c, 1)
		o.Results[0].Measurement, o.Results[0].Flag = measured, dirty
		return o
	})
	id := get(rescore.Start(b.ctx, b.Store, noMessages, act, rescore.Order{From: "odd", To: "small", Selection: contest.Selection{IDs: []string{cleaned}}}))(t).ID
	run.Failure = &contest.Failure{Traceback: dirty}
	b.drainWith(func(shards.Job) contest.Outcome { return contest.Outcome{Run: run} })
	must(t, standing.Apply(b.ctx, b.Store, act, id, ""))
	get(outbox.SendUpdate(b.ctx, b.Store, func(contest.Event) error { return errors.New(dirty) }))(t)
	get(b.PublishEvents(b.ctx, dirty, time.Hour, func(contest.Event) error { return nil }))(t)

	record, overview := b.record(dirty), get(shards.Overview(b.ctx, b.Store))(t)
	attempt := get(b.Attempts(b.ctx, record.Grading.ID))(t)[0]
	_, rejection, err := b.LastRejection(b.ctx, dirty)
	must(t, err)
	for i, got := range []string{
		record.Grading.Round.Dataset, record.Grading.Round.Rules.Name, record.Grading.Submission.Participant, c.MLPs[0].Name,
		record.Results[0].Measurement.Output, record.Results[0].Sampling.TimeSource, record.Others[0].Failure.Traceback,
		attempt.Host, attempt.Cause, attempt.Detail.Setups[0].Exception.Message, rejection.Message,
		overview.Flagged[0].Note, strings.TrimPrefix(overview.Updates[0].Note, "trying again: "),
		get(b.Image(b.ctx, dirty))(t), get(b.Hosts(b.ctx))(t)[0].Trouble, get(b.Audit(b.ctx, store.AuditFilter{}, all))(t)[0].Why,
		get(b.Find(b.ctx, store.Filter{Participant: dirty}, all))(t)[0].Submission.ID,
	} {
		if got != cleaned {
			t.Errorf("text %d is %q", i, got)
		}
	}
}

func TestLookingUpTextThatPostgresRefusesIsARefusal(t *testing.T) {
	b := newBed(t)
	round, suite := newRound(dirty, 1, 0, 1)
	_, _, badName := people.CreateToken(b.ctx, b.Store, admin, contest.RoleAdmin, dirty)
	_, _, badRole := people.CreateToken(b.ctx, b.Store, admin, dirty, "admin")
	for i, err := range []error{
		badName, badRole, errOf(rounds.Create(b.ctx, b.Store, admin, round, suite)),
		errOf(b.Round(b.ctx, dirty)), errOf(b.Standings(b.ctx, dirty, all)), rounds.Unseal(b.ctx, b.Store, noMessages, admin, dirty),
		errOf(b.Record(b.ctx, store.Lookup{Submission: dirty, Round: dirty})), errOf(b.admit(b.submission(dirty, dirty), 1)),
		standing.Cancel(b.ctx, b.Store, admin, dirty), errOf(shards.Retry(b.ctx, b.Store, admin, dirty)), errOf(b.Authenticate(b.ctx, dirty)),
		errOf(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: dirty, To: dirty})),
		errOf(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: contest.Selection{IDs: []string{dirty}}})),
	} {
		if !contest.IsRefusal(err) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
