// Package sampler reads an estimator's Python stack and instruction pointer from outside its container, at random moments.
//
// Each worker has a sampler, which is this same program run again for each of its cores. As a process of its own it can
// have real-time priority there, and nothing that the daemon does can delay it.
package sampler

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"graderd/internal/contest"
)

// Name is what a sampler is called in the list of processes.
const Name = "graderd-sampler"

const patience = 30 * time.Second

// A Target is a harness that waits for its first task.
type Target struct {
	Pid      int
	Cores    []int
	Own      int // which of the Cores a process of the sampler's has; Start sets it
	Python   string
	Native   bool          // whether the rules allow threads and machine code
	Record   uint64        // the address of what origins.record() returned
	Interval time.Duration // the mean time between two samples
}

// An answer follows the start, and then each interval on a process's stdin.
type answer struct {
	Error   string
	Samples contest.Samples
	Work    Work
}

// A Sampler samples one Target until Close.
type Sampler struct{ processes []*process }

// Start returns once the sampler has read the harness's stack. No code of the entry's may have run yet.
func Start(target Target) (_ *Sampler, err error) {
	defer contest.Doing(&err, "start the stack sampler")
	s := &Sampler{}
	for target.Own = range target.Cores {
		p, err := startProcess(target)
		if err == nil {
			s.processes = append(s.processes, p)
			_, err = p.await()
		}
		if err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Take returns the samples since the last call, and sets the interval of the next ones.
func (s *Sampler) Take(next time.Duration) (samples contest.Samples, work Work, err error) {
	defer contest.Doing(&err, "ask the stack sampler")
	work = NewWork()
	for i, p := range s.processes {
		if err := binary.Write(p.questions, binary.LittleEndian, next); err != nil {
			return samples, work, err
		}
		a, err := p.await()
		if err != nil {
			return samples, work, err
		}
		if i == 0 {
			samples = a.Samples
		} else {
			// Threads run side by side here, so the main one's time does not add to the others'.
			samples.Entry, samples.Native = min(samples.Entry+a.Samples.Entry, samples.Taken), 0
		}
		work.Functions.add(a.Work.Functions)
		work.Blocks.add(a.Work.Blocks)
	}
	return samples, work, nil
}

// CPU is the time that the sampler has taken from the worker's cores.
func (s *Sampler) CPU() (total time.Duration) {
	for _, p := range s.processes {
		threads, _ := procfs.AllThreads(p.Process.Pid) // Take tells if it has ended
		for _, thread := range threads {
			stat, _ := thread.Schedstat()
			total += time.Duration(stat.RunningNanoseconds)
		}
	}
	return total
}

// Close ends the processes. They also end by themselves when graderd dies.
func (s *Sampler) Close() {
	for _, p := range s.processes {
		_ = p.Process.Kill()
		_ = p.Wait()
	}
}

// A process samples on one core.
type process struct {
	*exec.Cmd
	questions io.Writer
	answers   *json.Decoder
}

func startProcess(target Target) (*process, error) {
	argument, err := json.Marshal(target)
	if err != nil {
		return nil, err
	}
	p := &process{Cmd: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{Name, string(argument)}, Stderr: os.Stderr,
		Env:         []string{"GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1", "GOGC=off", "GOMEMLIMIT=64MiB"},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}, // Ctrl-C is for graderd, which then closes it
	}}
	if p.questions, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.answers = json.NewDecoder(answers)
	return p, p.Start()
}

func (p *process) await() (a answer, _ error) {
	defer time.AfterFunc(patience, func() { _ = p.Process.Kill() }).Stop()
	if err := p.answers.Decode(&a); err != nil {
		return a, fmt.Errorf("it has ended, or was silent for %v: %w", patience, err)
	}
	if a.Error != "" {
		return a, errors.New(a.Error)
	}
	return a, nil
}
