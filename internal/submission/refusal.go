package submission

import "fmt"

// The advice that most refusals end with.
const (
	repack   = "make the archive with `whest package`"
	leaveOut = "list what the estimator doesn't need in .whestignore and package it again"
)

// quote makes a participant's text short and printable.
func quote(text string) string {
	const keep = 80
	for i := range text {
		if i >= keep {
			return fmt.Sprintf("%q...", text[:i])
		}
	}
	return fmt.Sprintf("%q", text)
}
