package web

// The protocol of `whest submit`, which is AIcrowd's. The client asks where to upload, sends the archive there without its token,
// and then asks for the submission. Here the upload itself makes the submission, so nothing waits between the two requests.
// Its right is a grant, which is stored in the token's name and fixes the submission's id. Any request may so be repeated.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/store"
)

const (
	whestPrefix        = "/aicrowd/api/v1"
	grantLife          = time.Hour
	longestDescription = 1000
)

func (c *call) readGrant(key string) (store.Grant, error) {
	grant, err := c.Store.Grant(c.ctx, key)
	if errors.Is(err, contest.ErrNotFound) {
		err = deny(http.StatusForbidden, "%s; run `whest submit` again", err)
	}
	return grant, err
}

// whest makes a route of the protocol. The client would keep repeating a request that is refused with 429.
func whest(find func(*call) (any, error)) func(*call) error {
	return func(c *call) error {
		if c.token.Role != "" && c.token.Role != contest.RoleParticipant {
			return deny(http.StatusForbidden, "`whest submit` needs a participant's token, and this one has the role %s", c.token.Role)
		}
		data, err := find(c)
		if errors.Is(err, contest.ErrQuota) {
			return deny(http.StatusForbidden, "%s", err)
		}
		if err != nil {
			return err
		}
		return c.json(http.StatusOK, data)
	}
}

type object = map[string]any

func (c *call) whestUser() (any, error) {
	return object{"id": c.token.ID, "username": c.token.Name}, nil
}

func (c *call) whestEligibility() (any, error) {
	_, err := c.Intake.Admit(c.ctx, contest.Submission{Participant: c.token.Name, Round: c.r.PathValue("name"), SubmittedAt: c.began, Sender: contest.FromParticipant})
	if !contest.IsRefusal(err) {
		return object{"submissions_allowed": true}, err
	}
	message := err.Error()
	if errors.Is(err, contest.ErrNotFound) {
		message += "; name one of this grader's rounds with --challenge"
	}
	return object{"submissions_allowed": false, "message": sentence(message)}, nil
}

func (c *call) whestGrant() (any, error) {
	round, err := c.round(c.query("challenge_id"), api.Viewer{})
	if err != nil {
		return nil, err
	}
	// The client needs a number for an id. This has 15 digits, which JSON keeps exactly.
	key, err := c.Store.CreateGrant(c.ctx, store.Grant{Token: c.token, Round: round.Name, Submission: 1e14 + rand.Int64N(9e14)}, grantLife)
	address := cmp.Or(c.Config.PublicURL, "https://"+c.r.Host) + whestPrefix + "/uploads"
	return object{"data": object{"url": address, "fields": object{"key": key}}}, err
}

func (c *call) whestUpload() (any, error) {
	name, content, err := c.formFile("file", submission.MaxArchiveBytes)
	if err != nil {
		return nil, err
	}
	g, err := c.readGrant(c.sent.Get("key"))
	if err != nil {
		return nil, err
	}
	c.token = g.Token
	sub := contest.Submission{ID: fmt.Sprint(g.Submission), Participant: g.Name, Round: g.Round, FileName: name, SubmittedAt: c.began, Sender: contest.FromParticipant}
	return object{}, c.uploading(func() error {
		_, err := c.Intake.TakeFromPerson(c.ctx, sub, "", content)
		return err
	})
}

func (c *call) whestCreate() (any, error) {
	var request struct {
		Files [1]struct {
			Key string `json:"submission_file_s3_key"`
		} `json:"submission_files"`
		Submission struct{ Description string }
	}
	if err := c.limitBody(maxFormBytes, formTime); err != nil {
		return nil, err
	}
	if err := json.NewDecoder(c.r.Body).Decode(&request); err != nil {
		return nil, unreadable(err)
	}
	g, err := c.readGrant(request.Files[0].Key)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprint(g.Submission)
	if _, err := c.caller().OwnGrading(c.ctx, id); err != nil {
		return nil, err
	}
	// The upload has made the submission, so a long description is cut and not refused.
	err = c.Store.Describe(c.ctx, id, fmt.Sprintf("%.*s", longestDescription, strings.TrimSpace(request.Submission.Description)))
	return object{"data": object{"submission_id": g.Submission}}, err
}

func (c *call) whestStatus() (any, error) {
	grading, err := c.caller().OwnGrading(c.ctx, c.r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	s := report.Summarize(grading, report.Participant)
	return object{"grading_status_cd": s.AIcrowdStatus(), "score": s.Score, "score_secondary": s.FinalMSE, "grading_message": report.Plain(s.Message)}, nil
}
