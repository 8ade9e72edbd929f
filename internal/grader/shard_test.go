package grader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// A script is a Host whose workers act out a text. Each word is one worker, and each letter one window, setup first.
// A worker that must be watched closely starts with @, and one that must be probed densely with +.
type script struct {
	mu       sync.Mutex
	workers  []string
	reserved []int // cores, for each Reserve
	open     int   // slots and workers
}

var windows = map[rune]struct {
	contest.Measurement
	err error
}{
	'.': {Measurement: contest.Measurement{Wall: 0.1, Output: "."}},
	'x': {Measurement: contest.Measurement{Exception: &contest.Exception{Type: "ValueError"}, Imported: true}},
	'c': {Measurement: contest.Measurement{Crash: "it ended"}},
	'k': {Measurement: contest.Measurement{Crash: "it ended", Doubt: "as if killed"}},
	'L': {Measurement: contest.Measurement{Wall: 90}},
	'r': {Measurement: contest.Measurement{Wall: 200, Stolen: 199}},                                                     // late, as it was robbed
	'$': {Measurement: contest.Measurement{Wall: 2, Waited: 2, ClientResidual: 2, Stolen: 1, StolenTurns: 1}},           // dear, likewise
	'?': {Measurement: contest.Measurement{Wall: 2, Waited: 2, Samples: &contest.Samples{Interval: 0.004, Entry: 400}}}, // perhaps dearer
	's': {Measurement: contest.Measurement{Wall: 4, Waited: 4, CPU: 2, Allowance: 9, Stolen: 2, StolenTurns: 2, Samples: &contest.Samples{Interval: 0.004, Entry: 900}}},
	'<': {Measurement: working(0.398)},
	'>': {Measurement: working(0.402)},
	'm': {err: contest.ErrHostMemory},
	'!': {err: errors.New("containerd is gone")},
}

func working(seconds float64) contest.Measurement {
	return contest.Measurement{Wall: 1, ClientResidual: seconds, CPU: seconds, Allowance: 1, Speed: contest.Speed{Index: 20}}
}

func (s *script) Capacity() (int, int64)                    { return 4, 600 << 20 }
func (s *script) Conditions() (string, contest.Calibration) { return "image", contest.Calibration{} }

func (s *script) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
}

func (s *script) Reserve(_ context.Context, _ Job, cores int) (Slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved, s.open = append(s.reserved, cores), s.open+1
	return s, nil
}

func (s *script) Start(_ context.Context, mode Mode) (Worker, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.workers) == 0 {
		return nil, errors.New("the script has no further worker")
	}
	left, closely := strings.CutPrefix(s.workers[0], "@")
	left, densely := strings.CutPrefix(left, "+")
	if closely != mode.Closely || densely != mode.Densely {
		return nil, fmt.Errorf("worker %q has the mode %+v", s.workers[0], mode)
	}
	worker := &scriptedWorker{script: s, left: []rune(left)}
	s.workers, s.open = s.workers[1:], s.open+1
	return worker, nil
}

type scriptedWorker struct {
	script *script
	left   []rune
	ended  bool
}

func (w *scriptedWorker) Ended() bool           { return w.ended }
func (w *scriptedWorker) Close(context.Context) { w.script.Release() }

func (w *scriptedWorker) Setup(context.Context) (contest.Measurement, error) {
	window := windows[w.left[0]]
	w.left, w.ended = w.left[1:], window.Crash != ""
	return window.Measurement, window.err
}

func (w *scriptedWorker) Predict(ctx context.Context, _ contest.MLP) (contest.Measurement, error) {
	m, err := w.Setup(ctx)
	m.Prediction = []float32{0.5}
	return m, err
}

func newJob(round string, mlps int) Job {
	rules, _ := rulebook.Named(round)
	rules.Width, rules.Depth, rules.ShardSize = 1, 1, 2
	return Job{Rules: rules, Cores: 1, MLPs: slices.Repeat([]contest.MLP{{Truth: []float32{1}, FinalTruth: []float32{1}}}, mlps)}
}

// describe writes a run's reasons, with a star for each flag.
func describe(run contest.Run) string {
	word := func(reason contest.Reason, flag string) string {
		return string(reason) + strings.Repeat("*", min(1, len(flag)))
	}
	var words []string
	for _, r := range run.Results {
		words = append(words, word(r.Reason, r.Flag))
	}
	if run.Failure != nil {
		words = append(words, word(run.Failure.Reason, run.Failure.Flag))
	}
	return strings.Join(words, " ")
}

func TestWhichRunOfAShardStands(t *testing.T) {
	for name, c := range map[string]struct {
		workers, want string
		discarded     int
		err           error
	}{
		"an exception keeps its worker":             {".x.", "exception ok", 0, nil},
		"a crash is followed by a new one":          {".c ..", "crashed ok", 0, nil},
		"a failed setup":                            {"x", "setup_failed", 0, nil},
		"a plain exit in setup":                     {"c", "setup_failed", 0, nil},
		"a failed setup after a crash":              {".c x", "crashed setup_failed", 0, nil},
		"a kill that does not come again":           {"..k ...", "ok ok", 1, nil},
		"a kill in setup, twice":                    {"k k", "setup_failed*", 1, nil},
		"kills at every MLP earn one run":           {".k .k .k .k", "crashed* crashed*", 1, nil},
		"kills that wander earn two":                {"k .k .. ..k", "ok crashed*", 2, nil},
		"running alone earns a kill no second run":  {"..k .m ..k", "ok crashed*", 1, nil},
		"noise stops a run at once":                 {".r ...", "ok ok", 1, nil},
		"noise does not use up a kill's run":        {".r .r ..k ...", "ok ok", 3, nil},
		"a robbed setup is ours, after three runs":  {"r r r", "", 3, ErrTooBusy},
		"a raised price stands in the third run":    {".$ .$ .$.", "ok* ok", 2, nil},
		"unclear samples earn one closer look":      {"..? @.??", "ok* ok*", 1, nil},
		"so does noise on a sampled figure":         {".s @...", "ok ok", 1, nil},
		"a closer look lasts":                       {".? @.r @.m @...", "ok ok", 2, nil},
		"a kill for the host's memory, and a pass":  {"..m ...", "ok ok", 0, nil},
		"a second kill for the host's memory":       {".m .m", "", 0, ErrHostTooSmall},
		"an error is no verdict, and keeps no part": {".r ..!", "", 1, windows['!'].err},
	} {
		t.Run(name, func(t *testing.T) {
			s := &script{workers: strings.Fields(c.workers)}
			outcome, err := RunShard(t.Context(), s, newJob("v1-phase1", 2))
			if got := describe(outcome.Run); got != c.want || len(outcome.Discarded) != c.discarded || !errors.Is(err, c.err) {
				t.Errorf("got %q and %v, after %d discarded runs", got, err, len(outcome.Discarded))
			}
			if slices.ContainsFunc(outcome.Discarded, func(run contest.Run) bool { return run.Disturbance == "" }) {
				t.Errorf("a run was discarded without a reason: %+v", outcome.Discarded)
			}
			if alone := slices.Equal(s.reserved, []int{1, 4}); len(s.workers) > 0 || s.open != 0 || alone != strings.Contains(c.workers, "m") {
				t.Errorf("%v never ran, %d stayed open, and %v cores were reserved", s.workers, s.open, s.reserved)
			}
		})
	}
}

func TestAnMLPThatPassedTwoRunsOfThreeHasPassed(t *testing.T) {
	job := newJob("v2-phase2", 2)
	job.Rules.ReferenceSpeed = 20
	outcome, err := RunShard(t.Context(), &script{workers: strings.Fields(".> +.<> +.<< +.><")}, job)
	if got := describe(outcome.Run); err != nil || got != "ok ok" || outcome.Results[0].Setup == nil || outcome.Results[0].Runs != 4 {
		t.Errorf("got %q and %v: %+v", got, err, outcome.Results)
	}
}

func TestResultsKnowTheirPlaceAndTheFirstHasSetupsOutput(t *testing.T) {
	job := newJob("v2-phase2", 2)
	job.First, job.Sealed = 7, true
	outcome, err := RunShard(t.Context(), &script{workers: []string{"..."}}, job)
	var got []string
	for _, r := range outcome.Results {
		got = append(got, fmt.Sprint(r.Position, r.Sealed, r.Measurement.Output))
	}
	if err != nil || fmt.Sprint(got) != "[7 true.. 8 true.]" || outcome.Image != "image" {
		t.Errorf("got %v, %v and the image %q", got, err, outcome.Image)
	}
}

func TestARunBetweenTheWallLimitsFailsPhase1AndPassesPhase2(t *testing.T) {
	for round, want := range map[string]string{"v1-phase1": "time_exhausted", "v2-phase2": "ok"} {
		if outcome, err := RunShard(t.Context(), &script{workers: []string{".L"}}, newJob(round, 1)); err != nil || describe(outcome.Run) != want {
			t.Errorf("%s: got %q and %v", round, describe(outcome.Run), err)
		}
	}
}

func TestGradeGivesEachShardAWorkerAndCountsOverAll(t *testing.T) {
	job, done := newJob("v2-phase2", 5), 0
	job.Progress = func(n int) { done = n }
	s := &script{workers: strings.Fields("... ... ...")}
	run, err := Grade(t.Context(), s, job)
	if err != nil || describe(run) != "ok ok ok ok ok" || done != 5 || run.Results[4].Position != 4 || len(s.workers) > 0 {
		t.Errorf("got %+v and %v, with the progress at %d", run, err, done)
	}
}

func TestOneShardsFailedSetupFailsTheGrading(t *testing.T) {
	run, err := Grade(t.Context(), &script{workers: strings.Fields("... x ...")}, newJob("v2-phase2", 6))
	if err != nil || describe(run) != "setup_failed" {
		t.Fatalf("got %+v, %v", run, err)
	}
}

func TestABrokenArchiveIsAFailureAndNoFault(t *testing.T) {
	failure, err := new(Job).Extract(strings.NewReader("no archive"), t.TempDir())
	if err != nil || failure == nil || failure.Reason != contest.InvalidSubmission {
		t.Fatalf("got %+v, %v", failure, err)
	}
}
