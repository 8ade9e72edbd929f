package scripted

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/rescore"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/space"
	"graderd/internal/standing"
)

func TestADrainedHostGetsNoShardUntilItsDrainEnds(t *testing.T) {
	b := newBed(t)
	b.submit("a-1")
	claims := func() bool {
		request := dispatch.Request{Host: contest.Host{Name: "host", Cores: 8}, Lane: contest.Lane{Cores: 1}, Memory: dispatch.Memory{Free: math.MaxInt64}}
		job, err := shards.Claim(b.ctx, b.Store, shards.Claimant{Request: request, Term: time.Hour})
		if errors.Is(err, shards.ErrNone) {
			return false
		}
		return get(true, errors.Join(err, shards.HandBack(b.ctx, b.Store, job.Lease)))(t)
	}
	status := func() string { return get(b.Hosts(b.ctx))(t)[0].Status() }
	running, _ := b.claim()
	get(shards.Drain(b.ctx, b.Store, admin, "host", false))(t)
	expect(t, "draining false", status(), claims())
	b.runShard(running)

	// An upgrade must not end an admin's own drain.
	get(shards.Drain(b.ctx, b.Store, admin, "host", true))(t)
	must(t, shards.Restarted(b.ctx, b.Store, "host"))
	expect(t, "drained false", status(), claims())
	for range 2 {
		get(shards.Undrain(b.ctx, b.Store, admin, "host"))(t)
	}
	expect(t, "ready true 1", status(), claims(), b.text(`SELECT count(*) FROM audit WHERE action = 'hosts resume'`))
	get(shards.Drain(b.ctx, b.Store, admin, "host", true))(t)
	expect(t, "false", claims())
	must(t, shards.Restarted(b.ctx, b.Store, "host"))
	expect(t, "true", claims())
	_, err := shards.Drain(b.ctx, b.Store, admin, "ghost", false)
	refused(t, err, `there is no host "ghost"`)
}

func TestAShardIsReadyForATransactionThatBeganBeforeItsOwn(t *testing.T) {
	b := newBed(t)
	early := get(b.db.Begin(b.ctx))(t)
	defer func() { must(t, early.Rollback(b.ctx)) }()
	b.submit("a-1")
	var ready int
	must(t, early.QueryRow(b.ctx, `SELECT count(*) FROM ready_shards`).Scan(&ready))
	expect(t, "3", ready)
}

func (b *bed) forecast(id string) string {
	return fmt.Sprint(get(new(shards.Forecaster).Of(b.ctx, b.Store, b.record(id).Grading.ID))(b.t))
}

func TestAForecastRestsOnPublicShardsAlone(t *testing.T) {
	b := newBed(t)
	must(t, b.SetHost(b.ctx, contest.Host{Name: "host", Cores: 1, Memory: 1 << 30}, time.Hour))
	took := func(sealed bool, each string) {
		b.sql(fmt.Sprintf(`UPDATE attempts a SET started_at = ended_at - h.count * interval '%s' FROM shards h WHERE h.id = a.shard AND h.sealed = %v AND h.state = 'done'`, each, sealed))
	}
	b.submit("a-1")
	expect(t, "It is too early to say when its result will come.", b.forecast("a-1"))
	b.drain()
	b.submit("a-2", "b-1")
	for range 6 {
		b.step()
	}
	took(false, "10 minutes")
	b.submit("a-3")
	before := get(b.UnfinishedWork(b.ctx, true))(t)
	expect(t, "Its result is expected in about 2.4 hours.", b.forecast("a-3"))
	expect(t, "{{8400 1} 1 1}", get(shards.MeasureFleet(b.ctx, b.Store, 86400))(t))

	// A sealed shard starts, shows its memory, and ends after a long time.
	request := dispatch.Request{Host: contest.Host{Name: "host", Cores: 1}, Lane: contest.Lane{Cores: 1, Sealed: true}, Memory: dispatch.Memory{Free: math.MaxInt64}}
	var job shards.Job
	for _, step := range []func(){
		func() { job = get(shards.Claim(b.ctx, b.Store, shards.Claimant{Request: request, Term: time.Hour}))(t) },
		func() { must(t, shards.LearnMemory(b.ctx, b.Store, job.Lease, 1<<40)) },
		func() { b.runShard(job) },
		func() { took(true, "1 day") },
	} {
		step()
		if after := get(b.UnfinishedWork(b.ctx, true))(t); !reflect.DeepEqual(before, after) {
			t.Fatalf("a sealed shard changed\n%+v to\n%+v", before, after)
		}
	}
	must(t, b.SetHost(b.ctx, contest.Host{Name: "host", Cores: 1, MLPs: "public"}, time.Hour))
	expect(t, "true", strings.HasPrefix(b.forecast("a-3"), "No host that takes work fits this round"))
}

func TestArchivesAreDroppedOnlyIfNothingMayRankOrReviewThem(t *testing.T) {
	b := newContest(t, "a-11", "a-22", "a-33", "a-44", "a-55", "a-66", "a-77", "a-88", "b-99")
	drop := func() (space.Dropped, error) { return space.DropArchives(b.ctx, b.Store, admin, "main", time.Now()) }
	must(t, errors.Join(b.nominate("a-88"), standing.Disqualify(b.ctx, b.Store, admin, "a-77")))
	b.sql(`UPDATE gradings SET flagged = true, flagged_at = now() WHERE submission = 'a-66'`)
	b.closeNow()
	b.fillAndApply("final")
	_, err := drop()
	refused(t, err, "after `graderd round unseal main`")
	b.unseal("main")
	_, err = drop()
	refused(t, err, "after `graderd round unseal final`")
	b.unseal("final")

	first, again := get(drop())(t), get(drop())(t)
	dropped := b.text(`SELECT string_agg(id, ' ' ORDER BY id) FROM submissions WHERE archive_size(archive) = 0`)
	expect(t, "a-44 a-55 {main 2 8 7} {main 0 0 7}", dropped, first, again)
	expect(t, "{7 28}", get(space.Measure(b.ctx, b.Store))(t).Rounds[0].Archives)
	_, err = review.StartRerun(b.ctx, b.Store, admin, "a-44", "")
	refused(t, err, "its archive was dropped")

	// Stored runs can still be judged again. What needs a new run waits for an admin, and gets no score.
	expect(t, "0", b.amend(rounds.Amendment{Truth: bake(newSuite(8, 2))}).RerunMLPs)
	get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: contest.Selection{IDs: []string{"a-44"}}}))(t)
	amendment := get(b.tryAmend(b.withRules(func(r *contest.Rulebook) { r.FLOPBudget++ })))(t)
	b.drain()
	expect(t, "a-44 a-44 a-55", b.text(`SELECT string_agg(submission, ' ' ORDER BY submission) FROM gradings WHERE state = 'parked'`))
	for _, id := range []string{"a-44", "a-55"} {
		must(t, standing.CancelInRescore(b.ctx, b.Store, admin, id, amendment))
	}
	refused(t, standing.Apply(b.ctx, b.Store, admin, amendment, ""), `"a-44" would lose its score`)
}
