//go:build long

package guards

import (
	"errors"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/grader"
)

func TestAFailureThatStolenTimeExplainsIsRunAgainAndBothRunsAreKept(t *testing.T) {
	for reason, rules := range map[contest.Reason]func(*contest.Rulebook){
		contest.ResidualExhausted: gated,
		contest.TimeExhausted:     func(r *contest.Rulebook) { r.WallLimit = seconds(0.4) },
	} {
		t.Run(string(reason), func(t *testing.T) {
			r, stop := robbedRig(t)
			job := r.job(t, entry{predict: "spin(0.14 * SECOND)", rules: rules})
			job.Progress = func(int) { stop() }
			outcome := runThroughNoise(t, r, job)
			want(t, outcome.Run, contest.OK)
			if len(outcome.Discarded) == 0 {
				t.Fatal("no run was discarded")
			}
			want(t, outcome.Discarded[0], reason)
			mustSay(t, outcome.Discarded[0].Disturbance, "stolen CPU time explain")
		})
	}
}

func TestASetupThatIsLateOnARobbedCoreIsOurFault(t *testing.T) {
	r, _ := robbedRig(t)
	job := r.job(t, entry{setup: "spin(0.25 * SECOND)", rules: func(r *contest.Rulebook) { r.SetupTimeout = seconds(0.6) }})
	outcome, err := grader.RunShard(t.Context(), r.Host, job)
	if !errors.Is(err, grader.ErrTooBusy) || outcome.Failure != nil {
		t.Fatalf("got %v and the failure %+v", err, outcome.Failure)
	}
	mustSay(t, err.Error(), "stolen CPU time explain setup_timeout")
}
