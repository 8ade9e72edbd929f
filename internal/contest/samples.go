package contest

import (
	"cmp"
	"slices"
	"time"
)

const (
	// SampleInterval is the usual mean time between two samples. Each one interrupts the worker, so they are few.
	SampleInterval = 4 * time.Millisecond
	// Closer is how many times as often a run is sampled when the last one left its residual time in doubt.
	Closer = 4
)

// Samples are looks at the estimator's stack, at random moments. Times are in seconds.
type Samples struct {
	Interval   float64 `json:"interval_s"` // the mean time between two
	Span       float64 `json:"span_s"`     // the time over which they were taken
	Taken      int64   `json:"taken"`
	Entry      int64   `json:"entry"`     // those that found the entry's own code running
	Native     int64   `json:"native"`    // those of Entry that found the main thread in machine code that the entry loaded; 0 on several cores
	Unlike     int64   `json:"unlike"`    // those under the frames of flopscope's client that were not like its own work
	Disguised  int64   `json:"disguised"` // those of Unlike that no moved values explain
	Unreadable int64   `json:"unreadable"`
	Share      float64 `json:"share"` // what the sampler took of the worker's cores during the window

	Lines    []Line  `json:"lines,omitempty"` // the dearest first
	Unlisted float64 `json:"unlisted_s"`      // the entry's time on other lines
}

// ClientFigure is the estimator's own word, less the shares of the sampler and the probe: the client's clock runs on during both.
// An estimator that is not running loses nothing.
func (m Measurement) ClientFigure() float64 {
	work := min(m.ClientResidual, m.CPU)
	figure := m.ClientResidual - m.Speed.Delay(work)
	if m.Samples != nil {
		figure -= m.Samples.Share * work
	}
	return figure
}

// A Line is one line of an entry, and the time spent on it.
type Line struct {
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Function string  `json:"function"`
	Seconds  float64 `json:"seconds"`
	Source   string  `json:"source,omitempty"`
}

// SumLines adds up the times of each line, and puts the dearest first.
func SumLines(lines []Line) (sums []Line) {
	places := map[Line]int{}
	for _, line := range lines {
		key := Line{File: line.File, Line: line.Line}
		if place, seen := places[key]; seen {
			sums[place].Seconds += line.Seconds
		} else {
			places[key], sums = len(sums), append(sums, line)
		}
	}
	slices.SortStableFunc(sums, func(a, b Line) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return sums
}

// A Figure is one way to measure residual time.
type Figure string

// The largest figure decides.
const (
	ByClient  Figure = "client"
	ByCPU     Figure = "cpu"
	BySamples Figure = "samples"
	ByStall   Figure = "stall"
)

// Figures are the residual time, in measured seconds, by each way of measuring it.
type Figures struct {
	Client  float64 `json:"client_s"`
	CPU     float64 `json:"cpu_s"`
	Sampled float64 `json:"sampled_s"`           // a lower confidence bound
	Stalled float64 `json:"stalled_s,omitempty"` // of an estimator that was stopped for hanging
	Decided Figure  `json:"decided_by"`
}

// Largest is the one that decides.
func (f Figures) Largest() float64 { return max(f.Client, f.CPU, f.Sampled, f.Stalled) }
