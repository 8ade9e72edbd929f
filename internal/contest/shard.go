package contest

// A Span is the MLPs of a suite that make one shard.
type Span struct {
	First, Count int
	Sealed       bool
}

// Spans cuts a suite into shards. A worker keeps state, so none holds both public and sealed MLPs.
func Spans(sealed []bool, shardSize int) []Span {
	var spans []Span
	for position, isSealed := range sealed {
		if n := len(spans); n == 0 || spans[n-1].Count == shardSize || spans[n-1].Sealed != isSealed {
			spans = append(spans, Span{First: position, Sealed: isSealed})
		}
		spans[len(spans)-1].Count++
	}
	return spans
}

// An Outcome is how an attempt at a shard ended, if not by a fault.
type Outcome struct {
	Run
	Discarded   []Run       `json:"discarded,omitempty"` // the disturbed runs before it
	Calibration Calibration `json:"calibration"`
	Image       string      `json:"image"` // the runtime image's SHA-256
}
