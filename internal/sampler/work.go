package sampler

// An entry can have the client call C functions for it, by a patch, a hook or an argument. The stack then shows
// the client's frames, but the time goes to other places than when the client does its own work.

const (
	// An honest place may take so many times its usual share, and this share beside,
	shareMargin, anyShare = 5, 0.003
	// and so many samples by chance.
	anySamples = 2
)

// Work says where the main thread's time went while it ran under the client's frames.
type Work struct {
	Functions Spread // of Python
	Blocks    Spread // of machine code
}

// A Spread has a count or a share for each place.
type Spread map[string]float64

// NewWork is empty.
func NewWork() Work { return Work{Spread{}, Spread{}} }

func (s Spread) total() (sum float64) {
	for _, count := range s {
		sum += count
	}
	return sum
}

func (s Spread) add(more Spread) {
	for place, count := range more {
		s[place] += count
	}
}

// Learn raises the usual share of each place to the one that it has in some honest work.
func (usual Work) Learn(honest Work) {
	usual.Functions.learn(honest.Functions)
	usual.Blocks.learn(honest.Blocks)
}

func (s Spread) learn(honest Spread) {
	total := honest.total()
	for place, count := range honest {
		s[place] = max(s[place], count/total)
	}
}

// Unlike is how many of the samples fit no mix of the honest work that was learnt.
func (usual Work) Unlike(seen Work) int64 {
	return int64(max(usual.Functions.unlike(seen.Functions), usual.Blocks.unlike(seen.Blocks)))
}

func (s Spread) unlike(seen Spread) (excess float64) {
	total := seen.total()
	for place, count := range seen {
		excess += max(0, count-(shareMargin*s[place]+anyShare)*total-anySamples)
	}
	return excess
}
