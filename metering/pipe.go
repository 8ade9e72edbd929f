package metering

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"graderd/internal/contest"
)

// A command opens a window. The meter passes Task on to the harness.
type command struct {
	Budget    int64          `json:"budget"`
	Weights   string         `json:"weights,omitempty"`
	Allowance contest.Rate   `json:"allowance"`
	Patience  float64        `json:"patience"` // how many seconds beyond the allowance the meter waits for the estimator
	PriceOnce bool           `json:"price_once"`
	Densely   bool           `json:"densely"`
	Task      map[string]any `json:"task"`
}

// A report closes a window. The meter has checked the types and sizes of what came from the harness.
type report struct {
	Fault  string `json:"fault"`  // ours: the window never opened
	Record uint64 `json:"record"` // only in the first report, which says that the harness is ready
	// An Interim report has only the Speed so far, and closes nothing.
	Interim bool          `json:"interim"`
	Speed   contest.Speed `json:"speed"`

	FLOPs          int64                        `json:"flops"`
	Operations     map[string]contest.Operation `json:"operations"`
	Requests       int64                        `json:"requests"`
	Values         int64                        `json:"values"`
	Repeats        int64                        `json:"repeats"`
	Discrepancy    string                       `json:"discrepancy"`
	Wall           float64                      `json:"wall"`
	Backend        float64                      `json:"backend"`
	Waited         float64                      `json:"waited"`
	Stalled        float64                      `json:"stalled"`
	ClientResidual float64                      `json:"client_residual"`
	ClientCPU      float64                      `json:"client_cpu"`

	Prediction []byte             `json:"prediction"`
	Returned   *contest.Returned  `json:"returned"`
	Error      *contest.Exception `json:"error"`
	Caught     *contest.Exception `json:"caught"`
	Imported   bool               `json:"imported"`
	Refused    *contest.Refused   `json:"refused"`
	Spent      bool               `json:"spent"` // the task left something behind that could harm the next

	BudgetRefused        bool   `json:"budget_refused"`
	EstimatorOutOfMemory bool   `json:"estimator_out_of_memory"`
	MeterOutOfMemory     bool   `json:"meter_out_of_memory"`
	Disconnected         bool   `json:"disconnected"`
	Violation            string `json:"violation"`
}

// A pipe carries JSON frames, each behind its length, on the meter's stdin and stdout.
type pipe struct {
	meterStdin  *os.File
	meterStdout *io.PipeWriter
	commands    *os.File
	reports     chan report                   // closed after a frame that cannot be read
	speed       atomic.Pointer[contest.Speed] // the latest that the meter has told
	broken      error                         // why; set before reports is closed
}

// newPipe reads reports that hold at most so many predicted values.
func newPipe(values int) (_ *pipe, err error) {
	defer contest.Doing(&err, "make the meter's pipes")
	// A kernel pipe has a buffer, so that a command to a dead meter does not block.
	stdin, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reader, stdout := io.Pipe()
	p := &pipe{meterStdin: stdin, meterStdout: stdout, commands: commands, reports: make(chan report, 1)}
	go func() {
		for p.broken == nil {
			p.broken = p.pass(reader, 2<<20+6*values)
		}
		close(p.reports)
		_, _ = io.Copy(io.Discard, reader)
	}()
	return p, nil
}

// pass hands one report on.
func (p *pipe) pass(reader io.Reader, limit int) error {
	r, err := readReport(reader, limit)
	if err != nil {
		return err
	}
	if r.Fault == "" {
		p.speed.Store(&r.Speed)
	}
	if r.Interim {
		return nil
	}
	select {
	case p.reports <- r:
		return nil
	default:
		return errors.New("a report that nobody asked for")
	}
}

func (p *pipe) send(c command) error {
	payload, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = p.commands.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), payload...))
	return err
}

func (p *pipe) close() {
	_ = errors.Join(p.commands.Close(), p.meterStdin.Close(), p.meterStdout.Close())
}

func readReport(r io.Reader, limit int) (report, error) {
	var size uint32
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return report{}, err
	}
	if int64(size) > int64(limit) {
		return report{}, fmt.Errorf("a frame of %d bytes; the limit is %d", size, limit)
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(r, payload); err != nil {
		return report{}, err
	}
	var read report
	if err := json.Unmarshal(payload, &read); err != nil {
		return report{}, err
	}
	for name := range read.Operations {
		if name != contest.CleanText(name) {
			return report{}, fmt.Errorf("an operation named %q", name)
		}
	}
	read.Fault, read.Violation = contest.CleanText(read.Fault), contest.CleanText(read.Violation)
	for _, e := range []*contest.Exception{read.Error, read.Caught} {
		if e != nil {
			e.Type, e.Message, e.Traceback = contest.CleanText(e.Type), contest.CleanText(e.Message), contest.CleanText(e.Traceback)
		}
	}
	if read.Returned != nil {
		read.Returned.Type = contest.CleanText(read.Returned.Type)
	}
	return read, nil
}
