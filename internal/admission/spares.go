package admission

import "graderd/internal/contest"

// Trials, invalid archives and early withdrawals use no quota, so what they store has bounds of its own.
const (
	// SpareBytes is how much of such archives a participant keeps. It is twice the largest.
	SpareBytes = 128 << 20
	// Spares is how many such archives a participant keeps, and how many reports of trials.
	Spares = 200
)

// Surplus takes a participant's spares, latest first, and lists the submissions whose archives are to go.
func Surplus(spares []contest.Spare) (submissions []string) {
	var bytes int64
	for i, spare := range spares {
		bytes += spare.Bytes
		if !spare.Needed && (bytes > SpareBytes || i >= Spares) {
			submissions = append(submissions, spare.Submission)
		}
	}
	return submissions
}
