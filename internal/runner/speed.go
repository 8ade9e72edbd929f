package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/shards"
)

const (
	// speedLasts is how long a host goes by its last MLP, before it measures its speed by itself.
	speedLasts = time.Minute
	// standardReadings is how many a host takes before it becomes a round's standard, or refuses its work.
	standardReadings = 3
)

// errUnlikeStandard is a fault that casts no doubt on the host.
var errUnlikeStandard = errors.New("this host's speed does not fit")

// speed is this host's latest speed index.
type speed struct {
	mu    sync.Mutex
	index float64
	at    time.Time
}

func (s *speed) note(measured contest.Speed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index, s.at = measured.Overall, time.Now()
}

func (s *speed) latest() (index float64, age time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.index, time.Since(s.at)
}

// measureSpeed takes the best of some readings, since a disturbance only ever lowers one.
func (r *Runner) measureSpeed(ctx context.Context, python string, cores, readings int) (best contest.Speed, _ error) {
	for range readings {
		measured, err := r.host.Speed(ctx, python, cores)
		if err != nil {
			return best, err
		}
		gflops := max(best.GFLOPS, measured.GFLOPS)
		if measured.Index > best.Index {
			best = measured
		}
		best.GFLOPS = gflops
	}
	r.slots.renew(func() { r.speed.note(best) })
	return best, nil
}

// keepSpeed measures an idle host's speed, if no MLP has lately.
func (r *Runner) keepSpeed(ctx context.Context) (err error) {
	if _, age := r.speed.latest(); age >= speedLasts && r.slots.idle() {
		_, err = r.measureSpeed(ctx, cpython.Official().Name, 1, 1)
	}
	return err
}

// standardRules are those by which this host bills a round's shard. It refuses if its speed is too far from the standard host's.
func (r *Runner) standardRules(ctx context.Context, round contest.Round) (contest.Rulebook, error) {
	rules := round.Rules
	if index, _ := r.speed.latest(); !round.AwaitsStandard && contest.SpeedFits(index, rules.ReferenceSpeed) {
		return rules, nil
	}
	measured, err := r.measureSpeed(ctx, rules.Python, round.Cores, standardReadings)
	if err == nil && round.AwaitsStandard {
		rules, err = shards.SetStandard(ctx, r.Store, round, r.Config.Name, measured)
	}
	if err == nil && !contest.SpeedFits(measured.Index, rules.ReferenceSpeed) {
		err = fmt.Errorf("%w: no host is within %d times the reference_speed of round %s, which is %g; add one that is, or change it with `graderd round amend`",
			errUnlikeStandard, contest.MaxSpeedRatio, round.Name, rules.ReferenceSpeed)
	}
	return rules, err
}
