package web

// The protocol of `whest submit`, which is AIcrowd's. The client asks where to upload, sends the archive there without its token,
// and then asks for the submission. Here the upload itself makes the submission, so nothing waits between the two requests.
// Its right is a grant, which is signed in the token's name and fixes the submission's id. Any request may so be repeated.

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/report"
	"graderd/store"
)

const (
	whestPrefix = "/aicrowd/api/v1"
	grantLife   = time.Hour
)

// A grant lets whoever has it make one submission.
type grant struct {
	Token   int64
	Round   string
	Expires int64
	Nonce   string
	MAC     []byte
}

func (g grant) signed() string {
	return fmt.Sprint(g.Token, " ", g.Round, " ", g.Expires, " ", g.Nonce)
}

func (g grant) key() string { return fmt.Sprintf("%s %x", g.signed(), g.MAC) }

// id is a number, as the client needs. It has 15 digits, which JSON keeps exactly.
func (g grant) id() int64 { return 1e14 + int64(binary.BigEndian.Uint64(g.MAC)%9e14) }

var errBadGrant = deny(http.StatusForbidden, "the upload's key is wrong or too old; run `whest submit` again")

func (c *call) readGrant(key string) (g grant, signer store.Token, err error) {
	if _, err := fmt.Sscanf(key, "%d %s %d %s %x", &g.Token, &g.Round, &g.Expires, &g.Nonce, &g.MAC); err != nil {
		return g, signer, errBadGrant
	}
	signer, mac, err := c.Store.Sign(c.ctx, g.Token, g.signed())
	if errors.Is(err, refuse.ErrNotFound) || err == nil && (!hmac.Equal(mac, g.MAC) || time.Now().Unix() > g.Expires) {
		err = errBadGrant
	}
	return g, signer, err
}

// whest makes a route of the protocol. The client would keep repeating a request that is refused with 429.
func whest(find func(*call) (any, error)) func(*call) error {
	return answer(http.StatusOK, func(c *call) (any, error) {
		if c.token.Role != "" && c.token.Role != store.Participant {
			return nil, deny(http.StatusForbidden, "`whest submit` needs a participant's token, and this one has the role %s", c.token.Role)
		}
		data, err := find(c)
		if errors.Is(err, refuse.ErrQuota) {
			err = deny(http.StatusForbidden, "%s", err)
		}
		return data, err
	})
}

type object = map[string]any

func (c *call) whestUser() (any, error) {
	return object{"id": c.token.ID, "username": c.token.Name}, nil
}

func (c *call) whestEligibility() (any, error) {
	_, err := c.Intake.Admit(c.ctx, contest.Submission{Participant: c.token.Name, Round: c.r.PathValue("name"), SubmittedAt: time.Now()})
	if !contest.IsRefusal(err) {
		return object{"submissions_allowed": true}, err
	}
	message := err.Error()
	if errors.Is(err, refuse.ErrNotFound) {
		message += "; name one of this grader's rounds with --challenge"
	}
	return object{"submissions_allowed": false, "message": sentence(message)}, nil
}

func (c *call) whestGrant() (any, error) {
	round, err := c.findRound(c.query("challenge_id"))
	if err != nil {
		return nil, err
	}
	g := grant{Token: c.token.ID, Round: round.Name, Expires: time.Now().Add(grantLife).Unix(), Nonce: rand.Text()}
	_, g.MAC, err = c.Store.Sign(c.ctx, g.Token, g.signed())
	address := cmp.Or(c.Config.PublicURL, "https://"+c.r.Host) + whestPrefix + "/uploads"
	return object{"data": object{"url": address, "fields": object{"key": g.key()}}}, err
}

func (c *call) whestUpload() (any, error) {
	name, content, err := c.formFile("file")
	if err != nil {
		return nil, err
	}
	g, signer, err := c.readGrant(c.sent.Get("key"))
	if c.token = signer; err != nil {
		return nil, err
	}
	sub := contest.Submission{ID: fmt.Sprint(g.id()), Participant: signer.Name, Round: g.Round, FileName: name, SubmittedAt: time.Now()}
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
	}
	if err := c.limitBody(maxFormBytes, formTime); err != nil {
		return nil, err
	}
	if err := json.NewDecoder(c.r.Body).Decode(&request); err != nil {
		return nil, unreadable(err)
	}
	g, _, err := c.readGrant(request.Files[0].Key)
	if err != nil {
		return nil, err
	}
	_, err = c.record(store.Lookup{Submission: fmt.Sprint(g.id())}, report.Participant, c.owns)
	return object{"data": object{"submission_id": g.id()}}, err
}

func (c *call) whestStatus() (any, error) {
	record, err := c.record(store.Lookup{Submission: c.r.PathValue("id")}, report.Participant, c.owns)
	if err != nil {
		return nil, err
	}
	s := report.Summarize(record.Grading, report.Participant)
	return object{"grading_status_cd": s.AIcrowdStatus(), "score": s.Score, "score_secondary": s.FinalMSE, "grading_message": report.Plain(s.Message)}, nil
}
