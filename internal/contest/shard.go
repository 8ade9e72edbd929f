package contest

// A Span is the MLPs of a suite that make one shard.
type Span struct {
	First, Count int
	Sealed       bool
}

// Spans cuts a suite of public and then sealed MLPs into shards.
// A worker keeps state, so no shard holds both kinds.
func Spans(public, sealed, shardSize int) []Span {
	var spans []Span
	for first := 0; first < public; first += shardSize {
		spans = append(spans, Span{first, min(shardSize, public-first), false})
	}
	for first := 0; first < sealed; first += shardSize {
		spans = append(spans, Span{public + first, min(shardSize, sealed-first), true})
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
