package store_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/migrations"
	"graderd/store"
)

// newFirstBed is a bed whose database has only the first schema.
func newFirstBed(t *testing.T) *bed {
	t.Parallel()
	b := &bed{Store: open(t, testbed.Database(t)), t: t, ctx: t.Context(), clock: noon}
	b.migrateTo(1)
	round, _ := newRound("small", 1, 0, 1)
	b.sql(`INSERT INTO lanes (cores) VALUES (1)`)
	get(b.Pool().Exec(b.ctx, `INSERT INTO rounds VALUES ('small', $1, 1, '/data', $2, $3, '')`, round.Rules, round.Public, round.Sealed))(t)
	b.sql(`INSERT INTO mlps VALUES ('small', 0, false, 'mlp-0', 0, 'weights-0', '', '', 0)`)
	return b
}

// The first schema's gradings, and what an event held of one.
const (
	gradingTables    = ` gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round `
	firstGradingJSON = `to_jsonb(g) || jsonb_build_object('submission', to_jsonb(s), 'round', to_jsonb(r))`
)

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
	for _, g := range get(b.Find(b.ctx, store.Filter{}, all))(t) {
		if d := g.Submission.Disqualification; d != nil {
			reasons[g.Submission.ID] = string(g.State) + ": " + d.Why
		}
	}
	equal(t, reasons, map[string]string{
		"cancelled": "cancelled: ", "failed": "failed: ", "revived": "cancelled: ", "running": "failed: ",
	})
	wantLines(t, b.board("small"), "forgiven 2", "honest 3")
	equal(t, get(b.Load(b.ctx))(t), contest.Load{Unpublished: 1, Unreported: 1})
	equal(t, get(values[string](b.ctx, b.Pool(), `SELECT state FROM shards`))(t), []string{"cancelled"})
	equal(t, *b.publish("")[0].Grading, b.record("revived").Grading)
	must(t, standing.Apply(b.ctx, b.Store, admin, 4, ""))
	wantLines(t, b.board("small"), "forgiven 2", "honest 3", "cancelled 4")
}
func TestUpdatesAreKeptForAHostThatHasYetToBeUpgraded(t *testing.T) {
	b := newFirstBed(t)
	b.sql(`INSERT INTO hosts VALUES ('older', '', true, 0, '', '30 seconds', now() - interval '1 minute')`)
	must(t, b.Migrate(b.ctx))
	b.submit("small", "a-1")
	must(t, b.DropUnwantedUpdates(b.ctx, "upgraded"))
	equal(t, b.unreported(), 1)
}

func TestASchemaIsNotMigratedUnderAHostOfAnEarlierRelease(t *testing.T) {
	t.Parallel()
	for _, schema := range []int64{1, 5, 7} {
		b := &bed{Store: open(t, testbed.Database(t)), t: t, ctx: t.Context()}
		b.migrateTo(schema)
		b.sql(`INSERT INTO hosts VALUES ('older', '', true, 2, '', '1 hour', now())`)
		if err := b.Migrate(b.ctx); err == nil || contest.IsRefusal(err) || !strings.Contains(err.Error(), "still runs on older") {
			t.Errorf("schema %d: got %v, want a failure that a daemon waits out", schema, err)
		}
		b.sql(`UPDATE hosts SET lease = '0'`) // as when it stops
		must(t, b.Migrate(b.ctx))
	}
}

func (b *bed) migrateTo(schema int64) {
	db := stdlib.OpenDBFromPool(b.Pool())
	defer db.Close()
	get(get(goose.NewProvider(goose.DialectPostgres, db, migrations.Files))(b.t).UpTo(b.ctx, schema))(b.t)
}
