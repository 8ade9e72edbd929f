package api

import (
	"cmp"
	"context"
	"io"

	"graderd/internal/contest"
)

// GetArchive gives back what was sent.
var GetArchive = declare(Spec{
	Route:     "GET /submissions/{id}/archive",
	Access:    AnyToken,
	Summary:   "Save a submission's archive: your own, or for an admin anyone's. Never run another's outside graderd",
	Details:   "Another participant's submission is answered like a missing one. The pipeline's token is refused.",
	MediaType: "application/gzip",
}, func(ctx context.Context, c *Caller, r SubmissionID) (Download, error) {
	if c.Token.Role == contest.RolePipeline { // or its token would open every team's code
		return Download{}, contest.RefuseAs(ErrForbidden, "an archive is only for its participant and for admins")
	}
	g, err := c.OwnGrading(ctx, r.ID)
	if err != nil {
		return Download{}, err
	}
	if kept, err := c.Store.HasArchive(ctx, g.Submission.Archive); !kept {
		return Download{}, cmp.Or(err, contest.RefuseAs(contest.ErrNotFound, "the archive of %s is no longer kept", r.ID))
	}
	return Download{r.ID + ".tar.gz", func(w io.Writer) error { return c.Store.CopyArchive(ctx, g.Submission.Archive, w) }}, nil
})
