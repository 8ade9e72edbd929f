package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

func TestEveryStatementIsUsedAndFitsTheSchema(t *testing.T) {
	b := newBed(t)
	var code strings.Builder
	for _, file := range get(filepath.Glob("*.go"))(t) {
		code.Write(get(os.ReadFile(file))(t))
	}
	conn := get(b.Pool().Acquire(b.ctx))(t)
	defer conn.Release()
	for name, sql := range store.Statements() {
		if _, err := conn.Conn().Prepare(b.ctx, "", sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !strings.Contains(code.String(), strconv.Quote(name)) {
			t.Errorf("%s is not used", name)
		}
	}
}

func TestThePlannersSettingsEndWithTheStatementThatNeedsThem(t *testing.T) {
	b := newBed(t)
	// A trigger is the one way to look into a transaction from here.
	b.sql(`CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN NEW.why = current_setting('enable_seqscan') || ' ' || current_setting('enable_sort'); RETURN NEW; END $$;
		CREATE TRIGGER tell BEFORE INSERT ON audit FOR EACH ROW EXECUTE FUNCTION tell()`)
	must(t, b.Change(b.ctx, "look", func(tx store.Tx) error {
		return errors.Join(errOf(tx.Lanes(b.ctx)), tx.Audit(b.ctx, admin, "look", ""))
	}))
	equal(t, get(b.Audit(b.ctx, store.AuditFilter{Action: "look"}, all))(t)[0].Why, "on on")
}

func TestAParticipantsNameStandsInOnePlace(t *testing.T) {
	b := newBed(t)
	_, secret, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleParticipant, "team-a")
	must(t, err)
	b.submit("main", "a-1")
	b.drain(1)
	b.sql(`UPDATE participants SET name = 'renamed'`)
	equal(t, get(b.Standings(b.ctx, "main", all))(t).Best[0].Grading.Submission.Participant, "renamed")
	equal(t, get(b.Authenticate(b.ctx, secret))(t).Name, "renamed")
	equal(t, len(get(b.SentOn(b.ctx, "renamed", b.clock))(t)), 1)
	must(t, standing.Ban(b.ctx, b.Store, admin, "renamed"))
	wantLines(t, b.board("main"))
	equal(t, get(b.Names(b.ctx))(t), []store.Name{{Name: "renamed", Current: "renamed"}})
}

func TestSubmissionsAreListedLatestFirstAfterAnImportOrARescore(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "b-2")
	old := b.submission("small", "a-0")
	old.Imported, old.SubmittedAt = true, noon
	must(t, b.accept(old, 0, nil))
	b.drain(1)
	id := b.rescore("small", "small", contest.Selection{IDs: []string{"a-1"}})
	b.drain(1)
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	listed := func(f store.Filter) []string {
		return each(get(b.Find(b.ctx, f, all))(t), func(g contest.Grading) string { return g.Submission.ID })
	}
	wantLines(t, listed(store.Filter{}), "b-2", "a-1", "a-0")
	wantLines(t, listed(store.Filter{Participant: "team-a"}), "a-1", "a-0")
}

func TestTheQueueSaysSinceWhenAShardHasRun(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.sql(`UPDATE gradings SET created_at = now() - interval '1 day'; UPDATE shards SET not_before = now() - interval '1 day'`)
	started := get(b.Attempts(b.ctx, b.claim().Grading.ID))(t)[0].StartedAt
	equal(t, get(shards.Overview(b.ctx, b.Store))(t).Running[0].Since, started)
}

func TestTheAuditLogSaysWhatChanged(t *testing.T) {
	b := newBed(t)
	must(t, rounds.Set(b.ctx, b.Store, admin, "main", func(s contest.Settings) (contest.Settings, error) {
		s.DailyQuota, s.Hidden = new(5), true
		return s, nil
	}))
	rules := get(b.Round(b.ctx, "main"))(t).Rules
	_, _, err := rounds.Amend(b.ctx, b.Store, admin, "main", rounds.Amendment{Rules: &rules})
	wantRefusal(t, err, "would change nothing")
	rules.ShardSize = 3
	r, _, err := rounds.Amend(b.ctx, b.Store, admin, "main", rounds.Amendment{Rules: &rules, Drop: []string{"1"}})
	must(t, err)
	must(t, standing.Apply(b.ctx, b.Store, admin, r.ID, ""))
	details := func(f store.AuditFilter) []string {
		return each(get(b.Audit(b.ctx, f, all))(t), func(e contest.AuditEntry) string { return e.Action + ": " + e.Detail })
	}
	wantLines(t, details(store.AuditFilter{About: "MAIN"})[:3],
		"rescore apply: the amendment of round main, with 0 gradings, is applied",
		"round amend: shard_size from 2 to 3, drops MLP 1",
		"round set: daily_quota from the default to 5, hidden from false to true")
	equal(t, len(details(store.AuditFilter{Action: "round"})), 4)
	wantLines(t, details(store.AuditFilter{Who: "nobody"}))
}
