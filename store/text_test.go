package store

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
)

// Both end in text that only looks like an escape or like SQL.
const (
	dirty   = "a\x00b\xffc\\\x00" + `\u0000'; --`
	cleaned = "a\ufffdb\ufffdc\\\ufffd" + `\u0000'; --`
)

func TestTextThatPostgresRefusesIsStoredMended(t *testing.T) {
	b := newBed(t)
	act := Act{dirty, dirty}
	round, suite := newRound("odd", 3, 0, 1)
	round.Dataset, round.Rules.Name, round.Public.Ranges, suite[0].Name = dirty, dirty, []string{dirty}, dirty
	suite[0].Sampling.TimeSource = dirty
	must(t, b.CreateRound(b.ctx, act, round, suite))
	sub := contest.Submission{ID: dirty, Participant: dirty, Round: "odd", Archive: dirty, AIcrowdID: dirty, SubmittedAt: noon}
	must(t, errors.Join(
		putArchive(b.ctx, b.pool, dirty, strings.NewReader("data")), b.CopyArchive(b.ctx, dirty, io.Discard), b.Accept(b.ctx, sub, 1, nil),
		b.SetImage(b.ctx, dirty, dirty), b.SetHost(b.ctx, Host{Name: dirty, Version: dirty, Trouble: dirty}, term),
		b.Reject(b.ctx, dirty, dirty, contest.Rejection{Reason: dirty, Message: dirty})))

	measured := contest.Measurement{Output: dirty, Exception: &contest.Exception{Message: dirty}, Operations: map[string]contest.Operation{dirty: {}}}
	run := contest.Run{Setups: []contest.Measurement{measured}}
	c := get(b.Claim(b.ctx, b.offer()[0], Claimant{Host: dirty, Term: term, Room: roomy.Room}))(t)
	must(t, b.RecordFault(b.ctx, c.Lease, Fault{Cause: dirty, Max: 1, Detail: &contest.Outcome{Run: run}}))
	get(b.Retry(b.ctx, act, dirty))(t)
	b.drainWith(func(c Claim) contest.Outcome {
		o := outcome(c, 1)
		o.Results[0].Measurement, o.Results[0].Flag = measured, dirty
		return o
	})
	id := get(b.OrderRescore(b.ctx, act, RescoreOrder{From: "odd", To: "small", Selection: Selection{IDs: []string{dirty}, Participant: dirty}}))(t)
	run.Failure = &contest.Failure{Traceback: dirty}
	b.drainWith(func(Claim) contest.Outcome { return contest.Outcome{Run: run} })
	must(t, b.ApplyRescore(b.ctx, act, id))
	get(b.ReportEvent(b.ctx, func(contest.Event) error { return errors.New(dirty) }))(t)
	get(b.PublishEvents(b.ctx, dirty, time.Hour, func(contest.Event) error { return nil }))(t)

	record, overview := b.record(dirty), get(b.Overview(b.ctx))(t)
	attempt := get(b.Attempts(b.ctx, record.Grading.ID))(t)[0]
	_, rejection, err := b.LastRejection(b.ctx, dirty)
	must(t, err)
	for i, got := range []string{
		record.Grading.Round.Dataset, record.Grading.Round.Rules.Name, record.Grading.Submission.Participant, c.MLPs[0].Name,
		record.Results[0].Measurement.Output, record.Results[0].Sampling.TimeSource, record.Others[0].Failure.Traceback,
		attempt.Host, attempt.Cause, attempt.Detail.Setups[0].Exception.Message, rejection.Message,
		overview.Flagged[0].Note, strings.TrimPrefix(overview.Updates[0].Note, "trying again: "),
		get(b.Image(b.ctx, dirty))(t), get(b.Hosts(b.ctx))(t)[0].Trouble, get(b.Audit(b.ctx, all))(t)[0].Why,
		get(b.Find(b.ctx, Filter{Participant: dirty}, all))(t)[0].Submission.ID,
	} {
		if got != cleaned {
			t.Errorf("text %d is %q", i, got)
		}
	}
}

func TestLookingUpTextThatPostgresRefusesIsARefusal(t *testing.T) {
	b := newBed(t)
	round, suite := newRound(dirty, 1, 0, 1)
	_, _, badName := b.CreateToken(b.ctx, admin, Admin, dirty)
	_, _, badRole := b.CreateToken(b.ctx, admin, dirty, "admin")
	for i, err := range []error{
		badName, badRole, b.CreateRound(b.ctx, admin, round, suite),
		errOf(b.Round(b.ctx, dirty)), errOf(b.Standings(b.ctx, dirty, all)), b.Unseal(b.ctx, admin, dirty),
		errOf(b.Record(b.ctx, Lookup{Submission: dirty, Round: dirty})), errOf(b.Admit(b.ctx, b.submission(dirty, dirty), 1)),
		b.Cancel(b.ctx, admin, dirty), errOf(b.Retry(b.ctx, admin, dirty)), errOf(b.Authenticate(b.ctx, dirty)),
		errOf(b.OrderRescore(b.ctx, admin, RescoreOrder{From: dirty, To: dirty})),
		errOf(b.OrderRescore(b.ctx, admin, RescoreOrder{From: "main", To: "main", Selection: Selection{IDs: []string{dirty}}})),
	} {
		if !contest.IsRefusal(err) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
