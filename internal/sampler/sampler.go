// Package sampler reads an estimator's Python stack from outside its container, at random moments.
//
// Each worker has a sampler, which is this same program run again. As a process of its own it can have real-time
// priority on the worker's core, and nothing that the daemon does can delay it.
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
	Core     int
	Python   string
	Threads  bool          // whether the rules allow them
	Record   uint64        // the address of what origins.record() returned
	Interval time.Duration // the mean time between two samples
}

// An answer follows the start, and then each interval on the sampler's stdin.
type answer struct {
	Error   string
	Samples contest.Samples
}

// A Sampler samples one Target until Close.
type Sampler struct {
	process   *exec.Cmd
	questions io.Writer
	answers   *json.Decoder
}

// Start returns once the sampler has read the harness's stack. No code of the entry's may have run yet.
func Start(target Target) (_ *Sampler, err error) {
	defer contest.Doing(&err, "start the stack sampler")
	argument, err := json.Marshal(target)
	if err != nil {
		return nil, err
	}
	s := &Sampler{process: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{Name, string(argument)}, Stderr: os.Stderr,
		Env:         []string{"GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1", "GOGC=off", "GOMEMLIMIT=64MiB"},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}, // Ctrl-C is for graderd, which then closes it
	}}
	if s.questions, err = s.process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := s.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.answers = json.NewDecoder(answers)
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	if _, err := s.await(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Take returns the samples since the last call, and sets the interval of the next ones.
func (s *Sampler) Take(next time.Duration) (_ contest.Samples, err error) {
	defer contest.Doing(&err, "ask the stack sampler")
	if err := binary.Write(s.questions, binary.LittleEndian, next); err != nil {
		return contest.Samples{}, err
	}
	return s.await()
}

func (s *Sampler) await() (contest.Samples, error) {
	defer time.AfterFunc(patience, func() { _ = s.process.Process.Kill() }).Stop()
	var a answer
	if err := s.answers.Decode(&a); err != nil {
		return a.Samples, fmt.Errorf("it has ended, or was silent for %v: %w", patience, err)
	}
	if a.Error != "" {
		return a.Samples, errors.New(a.Error)
	}
	return a.Samples, nil
}

// CPU is the time that the sampler has taken from the worker's core.
func (s *Sampler) CPU() (total time.Duration) {
	threads, _ := procfs.AllThreads(s.process.Process.Pid) // Take tells if it has ended
	for _, thread := range threads {
		stat, _ := thread.Schedstat()
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total
}

// Close ends the process. It also ends by itself when graderd dies.
func (s *Sampler) Close() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}
