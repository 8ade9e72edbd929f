package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/store"
)

// take hands an archive to the intake, with the round, participant and id that fields give. It returns the id.
func (c *call) take(fields url.Values, archive io.Reader) (string, error) {
	participant, err := c.participant(fields.Get("participant"))
	switch {
	case err != nil:
		return "", err
	case participant == "":
		return "", deny(http.StatusBadRequest, "name the participant whose submission this is")
	case fields.Get("id") != "" && c.token.Role == store.Participant:
		// The refusal of an id that is taken would tell of someone else's submission.
		return "", deny(http.StatusForbidden, "a participant's token cannot choose the id; leave it out")
	}
	end, err := c.uploads.begin(c.token.ID, c.Config.UploadsPerToken)
	if err != nil {
		return "", err
	}
	defer end()
	sub := contest.Submission{
		ID:          cmp.Or(fields.Get("id"), contest.NewID()),
		Participant: participant, Round: fields.Get("round"), SubmittedAt: time.Now(), ByAdmin: c.isAdmin(),
	}
	return sub.ID, c.Intake.Take(c.ctx, sub, archive)
}

func (c *call) upload() (none report.Summary, err error) {
	if err := c.limitBody(submission.MaxArchiveBytes, uploadTime); err != nil {
		return none, err
	}
	if strings.HasPrefix(c.r.Header.Get("Content-Type"), "multipart/") {
		return none, deny(http.StatusBadRequest, "send the archive itself as the body, not a form; with curl, use --data-binary @FILE")
	}
	id, err := c.take(c.r.URL.Query(), c.r.Body)
	if err != nil {
		return none, err
	}
	c.w.Header().Set("Location", "/api/v1/submissions/"+id)
	return c.summary(id, report.Participant)
}

// uploadForm streams the archive, so it must be the form's last field.
func (c *call) uploadForm() (id string, err error) {
	if err := c.limitBody(submission.MaxArchiveBytes+maxFormBytes, uploadTime); err != nil {
		return "", err
	}
	form, err := c.r.MultipartReader()
	if err != nil {
		return "", unreadable(err)
	}
	c.sent = url.Values{}
	for range 3 { // round, participant and archive
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", unreadable(err)
		}
		if part.FormName() == "archive" {
			return c.take(c.sent, clientBody{part})
		}
		value, err := io.ReadAll(io.LimitReader(part, maxFormBytes))
		if err != nil {
			return "", unreadable(err)
		}
		c.sent.Set(part.FormName(), string(value))
	}
	return "", deny(http.StatusBadRequest, "the form has no archive")
}

func toSubmission(id string) string { return "/submissions/" + id }
