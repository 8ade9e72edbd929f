package store

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/testbed"
	"graderd/migrations"
)

func TestDisqualifiedSubmissionLeavesTheLeaderboardUntilItIsReinstated(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(2)
	honest := b.board("small")
	b.submit("small", "a-2")
	b.drain(1)
	open := b.rescore("small", "small", Selection{})
	b.drain(2)
	b.news()

	must(t, b.Disqualify(b.ctx, admin, "a-2"))
	wantLines(t, b.board("small"), honest...)
	wantLines(t, b.news(), "a-2 failed")
	must(t, b.ApplyRescore(b.ctx, admin, open))
	equal(t, b.state("a-2"), contest.Cancelled)
	named := Selection{IDs: []string{"a-1", "a-2"}}

	must(t, b.Reinstate(b.ctx, admin, "a-2"))
	id := b.rescore("small", "small", named)
	b.drain(1)
	must(t, b.ApplyRescore(b.ctx, admin, id))
	equal(t, b.state("a-2"), contest.Graded)
	wantError(t, b.Reinstate(b.ctx, admin, "a-2"), refuse.ErrNotFound)
	wantError(t, b.Disqualify(b.ctx, admin, "absent"), refuse.ErrNotFound)
}

func TestRescoreThatNamesADisqualifiedSubmissionReinstatesItUntilReverted(t *testing.T) {
	b := newBed(t)
	mark := func() *contest.Disqualification { return b.record("a-1").Grading.Submission.Disqualification }
	b.submit("small", "a-1")
	b.drain(2)
	must(t, b.Disqualify(b.ctx, Act{Why: "it cheats"}, "a-1"))
	id := b.rescore("small", "small", Selection{IDs: []string{"a-1"}})
	b.drain(1)
	equal(t, mark().Why, "it cheats")

	must(t, b.ApplyRescore(b.ctx, admin, id))
	equal(t, mark(), nil)
	wantLines(t, b.board("small"), "a-1 1")
	must(t, b.RevertRescore(b.ctx, admin, id))
	equal(t, mark().Why, "it cheats")
	wantLines(t, b.board("small"))
}

func TestNoPlainRescoreBringsBackADisqualifiedSubmissionInAnyState(t *testing.T) {
	b := newBed(t)
	must(t, b.Accept(b.ctx, b.submission("small", "failed-1"), 0, invalid))
	b.submit("small", "graded-1", "honest-1")
	b.drain(2)
	b.submit("small", "parked-1")
	b.park(b.claim())
	b.submit("small", "queued-1")
	b.news()
	for _, id := range []string{"failed-1", "graded-1", "parked-1", "queued-1"} {
		must(t, b.Disqualify(b.ctx, admin, id))
		events := b.publish("1")
		wantLines(t, each(events, headline), id+" failed")
		equal(t, events[0].Grading.Submission.Disqualification.Why, admin.Why)
	}
	equal(t, b.state("failed-1"), contest.Failed)
	for _, to := range []string{"small", "main"} {
		b.applied(to, 1)
		wantLines(t, b.board(to), "honest-1 1")
	}
}

// newFirstBed is a bed whose database has only the first schema.
func newFirstBed(t *testing.T) *bed {
	t.Parallel()
	b := &bed{Store: open(t, testbed.Database(t)), t: t, ctx: t.Context(), clock: noon}
	db := stdlib.OpenDBFromPool(b.pool)
	defer db.Close()
	get(get(goose.NewProvider(goose.DialectPostgres, db, migrations.Files))(t).UpTo(b.ctx, 1))(t)
	b.addRound("small", 1, 0, 1)
	return b
}

// firstGradingJSON reads only what the first schema has.
var firstGradingJSON = strings.Replace(gradingJSON, roundAs(`g.amendment`), `to_jsonb(r)`, 1)

func TestMigrationCarriesOverEarlierDisqualifications(t *testing.T) {
	b := newFirstBed(t)
	// All but honest and withdrawn were disqualified. Re-scores 1 and 4 each named one of them, and re-score 2 brought two back by mistake.
	b.sql(`INSERT INTO submissions SELECT id, CASE WHEN id IN ('honest', 'revived') THEN 'team-a' ELSE id END, 'small', 'hash', 'ai-' || id, 'key', now()
		FROM unnest('{honest, withdrawn, cancelled, failed, forgiven, revived, running}'::text[]) id`)
	b.sql(`INSERT INTO audit (at, who, action, subject, why) SELECT now() - interval '1 day', 'admin', 'disqualify', id, 'it cheats'
		FROM submissions WHERE id NOT IN ('honest', 'withdrawn')`)
	b.sql(`INSERT INTO rescores (from_round, to_round, selection, state)
		VALUES ('small', 'small', '{"ids": ["forgiven"]}', 'applied'), ('small', 'small', '{}', 'applied'), ('small', 'small', '{}', 'open'),
			('small', 'small', '{"ids": ["cancelled"]}', 'open')`)
	b.sql(`INSERT INTO gradings (submission, round, rules, current, state, rescore, failure, public_score, full_score, ended_at)
		SELECT id, 'small', (SELECT rules FROM rounds), current, state, rescore, CASE WHEN state = 'failed' THEN '{}'::jsonb END, score, score,
			CASE WHEN state <> 'running' THEN now() END
		FROM (VALUES ('honest', true, 'graded', NULL, 3), ('withdrawn', true, 'cancelled', NULL, NULL), ('cancelled', true, 'cancelled', NULL, NULL),
			('failed', true, 'failed', NULL, NULL), ('forgiven', true, 'graded', 1, 2), ('revived', true, 'graded', 2, 1),
			('running', true, 'failed', NULL, NULL), ('running', false, 'running', 3, NULL), ('cancelled', false, 'graded', 4, 4)) v (id, current, state, rescore, score)`)
	b.sql(`UPDATE gradings SET public = jsonb_build_object('done', 1, 'score_sum', full_score) WHERE state = 'graded'`)
	b.sql(`INSERT INTO results SELECT id, 0, false, 'ok', 0, 0, full_score, '{}' FROM gradings WHERE state = 'graded'`)
	b.sql(`INSERT INTO shards (grading, first, count, sealed, cores, participant, state) SELECT id, 0, 1, false, 1, 'running', 'running' FROM gradings WHERE state = 'running'`)
	b.sql(`INSERT INTO standings SELECT g.round, s.participant, g.id, g.full_score, now() FROM` + gradingTables + `WHERE s.id IN ('forgiven', 'revived')`)
	b.sql(`INSERT INTO events (submission, type, grading, aicrowd_id, published) SELECT s.id, 'graded', ` + firstGradingJSON + `, s.aicrowd_id, true FROM` + gradingTables)

	must(t, b.Migrate(b.ctx))
	reasons := map[string]string{}
	for _, g := range get(b.Find(b.ctx, Filter{}, all))(t) {
		if d := g.Submission.Disqualification; d != nil {
			reasons[g.Submission.ID] = string(g.State) + ": " + d.Why
		}
	}
	equal(t, reasons, map[string]string{
		"cancelled": "cancelled: ", "failed": "failed: ", "revived": "cancelled: ", "running": "failed: ",
	})
	wantLines(t, b.board("small"), "forgiven 2", "honest 3")
	equal(t, get(b.Load(b.ctx))(t), Load{Unpublished: 1, Unreported: 1})
	equal(t, get(values[string](b.ctx, b.pool, `SELECT state FROM shards`))(t), []string{"cancelled"})
	equal(t, *b.publish("")[0].Grading, b.record("revived").Grading)
	must(t, b.ApplyRescore(b.ctx, admin, 4))
	wantLines(t, b.board("small"), "forgiven 2", "honest 3", "cancelled 4")
}
