package metering

import (
	"cmp"
	"io"
	"os"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/sampler"
)

const (
	// counterError is how far apart a thread's and a cgroup's counts of the same CPU time can be.
	counterError  = 10 * time.Millisecond
	longestSource = 4 << 20 // bytes of a file
	longestLine   = 200     // characters
)

func (o Options) interval() time.Duration {
	interval := cmp.Or(o.SampleInterval, contest.SampleInterval)
	if o.Closely {
		interval /= contest.Closer
	}
	return interval
}

func (w *Worker) startSampler(record uint64) (err error) {
	if w.env.atHome() {
		return nil
	}
	w.sampler, err = sampler.Start(sampler.Target{
		Pid: w.estimator.Pid(), Cores: w.Cores, Python: w.Rules.Python, Native: !w.Rules.PurePython,
		Record: record, Interval: cmp.Or(w.SampleInterval, contest.SampleInterval), // more would only slow the setup
	})
	return err
}

// samples are those since the end of the last window, so that nothing hides between two.
func (w *Worker) samples(cost time.Duration, m contest.Measurement) (*contest.Samples, error) {
	if w.sampler == nil {
		return nil, nil
	}
	samples, work, err := w.sampler.Take(w.interval())
	w.work = work
	samples.Unlike, samples.Disguised = w.Calibration.judge(work, m, w.interval())
	samples.Share = cost.Seconds() / max(m.Wall*float64(len(w.Cores)), cost.Seconds(), 1e-9)
	sources := map[string][]string{}
	for i := range samples.Lines {
		line := &samples.Lines[i]
		file, inside := strings.CutPrefix(line.File, submissionDir+"/")
		if _, read := sources[file]; inside && !read {
			sources[file] = readSource(w.Submission, file)
		}
		if line.File = file; inside && line.Line >= 1 && line.Line <= len(sources[file]) {
			text := []rune(contest.CleanText(strings.TrimSpace(sources[file][line.Line-1])))
			line.Source = string(text[:min(len(text), longestLine)])
		}
	}
	return &samples, err
}

// readSource returns a file's lines as Python counts them. The name is the entry's word, and may lead anywhere.
func readSource(dir, name string) []string {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, longestSource)) // a profile can do without
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(data)), "\n")
}

// otherCPU is the CPU time since the last window of all the estimator's tasks but its main thread.
// That thread's count vanishes with it, so an estimator that ends just after its result has all of it counted.
func (w *Worker) otherCPU(now reading, answered bool) float64 {
	main := max(0, now.estimator.MainCPU-w.last.estimator.MainCPU)
	other := now.estimator.CPU - w.last.estimator.CPU - main
	if w.Rules.PurePython || other < counterError || now.estimator.MainCPU == 0 && !answered {
		return 0
	}
	return other.Seconds()
}
