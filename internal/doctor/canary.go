package doctor

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
	"graderd/internal/host"
	"graderd/internal/scoring"
	"graderd/metering"
)

//go:embed canary.py
var canarySource []byte

// Canary proves, in real workers, that each guard holds and that an honest entry gets its exact bill.
// It waits for free cores like any other work.
func Canary(ctx context.Context, h *host.Host) error {
	findings, err := proveGuards(ctx, h, officially(canaryVersion))
	for _, f := range findings {
		if !f.OK {
			err = errors.Join(err, fmt.Errorf("%s: %s; see `graderd doctor`", f.Check, f.Detail))
		}
	}
	return err
}

// proveGuards returns a finding for each guard that it got to.
func proveGuards(ctx context.Context, h *host.Host, with contest.Software) (_ []Finding, err error) {
	defer contest.Doing(&err, "run the canary")
	var actions []byte
	for _, p := range probes {
		actions = fmt.Appendln(actions, p.action)
	}
	dir, err := writeEntry(h, map[string][]byte{"canary.py": canarySource, "actions": actions})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	var findings [2][]Finding
	var group errgroup.Group
	for i, prove := range []func(canary, context.Context) ([]Finding, error){canary.runProbes, canary.hangInSetup} {
		group.Go(func() error {
			slot, err := h.TakeSlot(ctx, 1)
			if err != nil {
				return err
			}
			defer slot.Release()
			options := metering.Options{Rules: canaryRules(with), Cores: slot.Cores, Submission: dir, File: "canary.py", Closely: true}
			findings[i], err = prove(canary{h, slot, options}, ctx)
			return err
		})
	}
	err = group.Wait()
	return append(findings[0], findings[1]...), err
}

// writeEntry makes a folder with the files of an entry of our own, and the weights of its MLP.
func writeEntry(h *host.Host, files map[string][]byte) (string, error) {
	dir, err := os.MkdirTemp(h.WorkDir, "canary-")
	if err != nil {
		return "", err
	}
	err, files["weights"] = os.Chmod(dir, 0o755), contest.FloatBytes(ones(side*side*side))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o444))
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

func setUp(ctx context.Context, worker *metering.Worker) error {
	setup, err := worker.Setup(ctx)
	if failure := scoring.SetupFailure(worker.Rules, setup); err == nil && failure != nil {
		return fmt.Errorf("%s did not start: %s", worker.File, failure.Message)
	}
	return err
}

// A canary is the entry in a slot.
type canary struct {
	host    *host.Host
	slot    *host.Slot
	options metering.Options
}

func (c canary) runProbes(ctx context.Context) (findings []Finding, err error) {
	if c.options.Calibration, err = c.host.Calibration(ctx, c.options.Rules.Software(), c.slot); err != nil {
		return nil, err
	}
	// The canary hides more time than its few requests earn, however slow this host is, and more than the samples then prove.
	hidden := 0.1 + 3*c.options.Calibration.Allowance.Of(contest.Measurement{Requests: 10, Values: 2000})
	err = os.WriteFile(filepath.Join(c.options.Submission, "seconds"), fmt.Append(nil, hidden), 0o444)
	for len(findings) < len(probes) && err == nil {
		findings, err = c.probeInOneWorker(ctx, findings)
	}
	return findings, err
}

// probeInOneWorker adds findings until the probes or the worker are at an end.
func (c canary) probeInOneWorker(ctx context.Context, findings []Finding) ([]Finding, error) {
	worker, err := c.host.Start(ctx, c.options)
	if err != nil {
		return findings, err
	}
	defer worker.Close(ctx)
	if err := setUp(ctx, worker); err != nil {
		return findings, err
	}
	mlp := canaryMLP(filepath.Join(c.options.Submission, "weights"))
	for n := len(findings); n < len(probes) && !worker.Ended(); n++ {
		if worker.Rules = c.options.Rules; probes[n].tighten != nil {
			probes[n].tighten(&worker.Rules)
		}
		m, err := worker.Predict(ctx, mlp.WeightsPath, int64(n))
		if err != nil {
			return findings, err
		}
		findings = append(findings, probes[n].judge(scoring.Score(worker.Rules, mlp, m), worker.Rules.Flopscope))
	}
	return findings, nil
}

// hangInSetup also proves that a deadline ends a worker.
func (c canary) hangInSetup(ctx context.Context) ([]Finding, error) {
	c.options.Class, c.options.Rules.SetupTimeout = "SlowSetup", 0.02
	worker, err := c.host.Start(ctx, c.options)
	if err != nil {
		return nil, err
	}
	defer worker.Close(ctx)
	m, err := worker.Setup(ctx)
	if err != nil {
		return nil, err
	}
	failure := scoring.SetupFailure(c.options.Rules, m)
	f := Finding{Check: "setup timeout", Detail: "the canary was not stopped"}
	if f.OK = worker.Ended() && failure != nil && failure.Reason == contest.SetupTimeout; f.OK {
		f.Detail = fmt.Sprintf("the canary ended as %s", failure.Reason)
	}
	return []Finding{f.orFix(fixClock)}, nil
}
