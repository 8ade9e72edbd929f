package sampler

import "strings"

// An entry can have the client call C functions for it, by a patch, a hook or an argument. The stack then shows
// the client's frames, but the time goes to other places than when the client does its own work.

const (
	// An honest place may take so many times its usual share, and this share beside,
	shareMargin, anyShare = 5, 0.003
	// and so many samples by chance.
	anySamples = 2
	// A place is one of arithmetic if its share there is so many times that in any honest work.
	arithmeticRatio = 10
	// Honest work still strays into such places: this share of all, and this of what is unlike the client's in other places.
	strayShare, unlearntStrayShare = 0.01, 0.2
)

// standardPrefix begins the place of a function in the standard library's Python.
const standardPrefix = "standard/"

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

// Learn raises the share of each place to the one that it has in one more kind of work.
func (w Work) Learn(kind Work) {
	w.Functions.raise(kind.Functions)
	w.Blocks.raise(kind.Blocks)
}

func (s Spread) raise(kind Spread) {
	total := kind.total()
	for place, count := range kind {
		s[place] = max(s[place], count/total)
	}
}

// A Model is what a host has learnt.
type Model struct {
	Client     Work // its honest work
	Arithmetic Work // what trusted code can compute for an entry
}

// Unlike is how many of the samples were not the client's own work, less those that its traffic excuses.
// A forger can earn that excuse too, so it does not cover arithmetic.
func (m Model) Unlike(seen Work, excused float64) int64 {
	return int64(max(0,
		unlike(seen.Functions, m.Client.Functions, m.Arithmetic.Functions, excused),
		unlike(seen.Blocks, m.Client.Blocks, m.Arithmetic.Blocks, excused)))
}

func unlike(seen, client, arithmetic Spread, excused float64) float64 {
	var all, computing float64
	total := seen.total()
	for place, count := range seen {
		excess := count - shareMargin*client[place]*total
		all += max(0, excess-anyShare*total-anySamples)
		// The client needs little of the standard library's Python, and no host could learn all that an entry can compute with it.
		borrowed := client[place] == 0 && strings.HasPrefix(place, standardPrefix)
		if borrowed || arithmetic[place] > arithmeticRatio*client[place] {
			computing += max(0, excess)
		}
	}
	return max(all-excused, computing-strayShare*total-unlearntStrayShare*max(0, all-computing))
}
