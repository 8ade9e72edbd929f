package submission

import (
	"fmt"

	"graderd/internal/contest"
)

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

// Invalid turns the refusal of a submission into its Failure, and passes any other error on.
func Invalid(err error) (*contest.Failure, error) {
	if contest.IsRefusal(err) {
		return &contest.Failure{Reason: contest.InvalidSubmission, Message: contest.CleanText(err.Error())}, nil
	}
	return nil, err
}
