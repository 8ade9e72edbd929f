package contest

// The refusals of names that nothing has.

// NoRound is also the answer about a round that the asker may not know of.
func NoRound(name string) error { return RefuseAs(ErrNotFound, "there is no round %.100q", name) }

// NoSubmission refuses an unknown id.
func NoSubmission(id string) error { return RefuseAs(ErrNotFound, "there is no submission %.100q", id) }

// NoGrading refuses a round or a grading's number that a submission does not have.
func NoGrading(submission string) error {
	return RefuseAs(ErrNotFound, "submission %q has no such grading", submission)
}

// NoRescore refuses an unknown number.
func NoRescore(id int64) error { return RefuseAs(ErrNotFound, "there is no re-score %d", id) }

// NoToken refuses an unknown number.
func NoToken(id int64) error { return RefuseAs(ErrNotFound, "there is no token %d", id) }

// NoParticipant refuses a name that is unknown, or that has given way to a current one.
func NoParticipant(name, current string) error {
	if current != name {
		return RefuseAs(ErrNotFound, "%q now goes by %q; use that name if you mean the whole team", name, current)
	}
	return RefuseAs(ErrNotFound, "there is no participant %.100q; names differ by case", name)
}

// These repeat no secret.
var (
	ErrUnknownToken = RefuseAs(ErrNotFound, "the token is unknown or revoked")
	ErrUnknownGrant = RefuseAs(ErrNotFound, "the upload's key is wrong or too old")
)
