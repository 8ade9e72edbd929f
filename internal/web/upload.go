package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/store"
)

// sending is the submission that fields describe. It has an id only if they give one.
func (c *call) sending(fields url.Values) (none contest.Submission, err error) {
	participant, err := c.participant(fields.Get("participant"))
	switch {
	case err != nil:
		return none, err
	case participant == "":
		return none, deny(http.StatusBadRequest, "name the participant whose submission this is")
	case fields.Get("id") != "" && c.token.Role == contest.RoleParticipant:
		// The refusal of an id that is taken would tell of someone else's submission.
		return none, deny(http.StatusForbidden, "a participant's token cannot choose the id; leave it out")
	}
	trial, err := yesOrNo(fields, "trial")
	return contest.Submission{
		ID: fields.Get("id"), Participant: participant, Round: fields.Get("round"), Trial: trial, FileName: fields.Get("file_name"),
		SubmittedAt: c.began, Sender: c.sender(),
	}, err
}

// uploading counts an upload against the token's limit while take runs.
func (c *call) uploading(take func() error) error {
	end, err := c.uploads.begin(c.token.ID, c.Config.UploadsPerToken)
	if err != nil {
		return err
	}
	defer end()
	return take()
}

func (c *call) upload() (none report.Summary, err error) {
	if err := c.limitBody(submission.MaxArchiveBytes, uploadTime); err != nil {
		return none, err
	}
	if strings.HasPrefix(c.r.Header.Get("Content-Type"), "multipart/") {
		return none, deny(http.StatusBadRequest, "send the archive itself as the body, not a form; with curl, use --data-binary @FILE")
	}
	sub, err := c.sending(c.r.URL.Query())
	if sub.ID = cmp.Or(sub.ID, contest.NewID()); err == nil {
		err = c.uploading(func() error { return c.Intake.Take(c.ctx, sub, c.r.Body) })
	}
	if err != nil {
		return none, err
	}
	return c.accepted(sub.ID)
}

func (c *call) accepted(id string) (report.Summary, error) {
	c.w.Header().Set("Location", "/api/v1/submissions/"+id)
	return c.summary(id, report.Participant)
}

func (c *call) promote() (none report.Summary, err error) {
	trial, err := c.record(store.Lookup{Submission: c.r.PathValue("id")}, report.Participant, c.owns)
	if err != nil {
		return none, err
	}
	id, err := c.Intake.Promote(c.ctx, trial.Grading, c.sender())
	if err != nil {
		return none, err
	}
	promoted, err := c.accepted(id)
	if promoted.Withdrawal != nil {
		err = deny(http.StatusConflict, "this trial was submitted as %s, which was withdrawn; send the entry again", id)
	}
	return promoted, err
}

// formFile reads a form's fields up to its file, which it leaves to be streamed. The file must so come last.
func (c *call) formFile(field string) (name string, content io.Reader, err error) {
	const mostFields = 8
	if err := c.limitBody(submission.MaxArchiveBytes+maxFormBytes, uploadTime); err != nil {
		return "", nil, err
	}
	form, err := c.r.MultipartReader()
	if err != nil {
		return "", nil, unreadable(err)
	}
	c.sent = url.Values{}
	for range mostFields {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", nil, unreadable(err)
		}
		if part.FormName() == field {
			return part.FileName(), clientBody{part}, nil
		}
		value, err := io.ReadAll(io.LimitReader(part, maxFormBytes))
		if err != nil {
			return "", nil, unreadable(err)
		}
		c.sent.Set(part.FormName(), string(value))
	}
	return "", nil, deny(http.StatusBadRequest, "the form has no %s", field)
}

// uploadForm finds the choice of a trial in the address, since a form's buttons come after its file.
func (c *call) uploadForm() (id string, err error) {
	name, content, err := c.formFile("archive")
	if err != nil {
		return "", err
	}
	c.sent["trial"], c.sent["file_name"] = []string{c.query("trial")}, []string{name}
	sub, err := c.sending(c.sent)
	if err == nil {
		err = c.uploading(func() error {
			id, err = c.Intake.TakeFromPerson(c.ctx, sub, c.sent.Get("form"), content)
			return err
		})
	}
	return id, err
}

func toSubmission(id string) string { return "/submissions/" + id }

func toSummarized(s report.Summary) string { return toSubmission(s.ID) }
