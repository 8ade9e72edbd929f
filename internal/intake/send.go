package intake

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/queue"
	"graderd/store"
)

const intakePatience = 30 * time.Second

// Send enqueues a submission as the pipeline does, and returns once a daemon has accepted or rejected it.
func Send(ctx context.Context, s *store.Store, q *queue.Queue, sub contest.Submission, archive []byte) error {
	sub.Archive = fmt.Sprintf("%x", sha256.Sum256(archive))
	m := Message{Version: contest.MessageVersion, ID: ID(sub.ID), Participant: ID(sub.Participant), Round: sub.Round, FileName: sub.FileName}
	// An object of its own, since one that an earlier submission left may be about to expire.
	m.Archive.Object, m.Archive.SHA256 = sub.ID+"-"+sub.Archive, sub.Archive
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if m, err = readMessage(data); err != nil {
		return err
	}
	in := Intake{Store: s} // the daemon knows the hosts' quota
	sub.Participant, sub.SubmittedAt = string(m.Participant), time.Now()
	if isNew, err := in.Admit(ctx, sub); err != nil || !isNew {
		return err
	}
	before, _, err := s.LastRejection(ctx, sub.ID)
	if err != nil {
		return err
	}
	if err := q.Uploads().Put(ctx, m.Archive.Object, bytes.NewReader(archive), int64(len(archive))); err != nil {
		return fmt.Errorf("upload the archive: %w", err)
	}
	if err := q.Submit(ctx, data); err != nil {
		return fmt.Errorf("publish the submission: %w", err)
	}

	waiting, cancel := context.WithTimeout(ctx, intakePatience)
	defer cancel()
	go s.Listen(waiting)
	err = s.Watch(waiting, loop.Poll, func() (bool, error) {
		if last, rejection, err := s.LastRejection(ctx, sub.ID); err == nil && last > before {
			return true, contest.Refuse("%s", rejection.Message)
		}
		isNew, err := in.Admit(ctx, sub)
		return !isNew, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("submission %s waits in NATS, but no serving daemon has taken it yet; it will be graded when one does", sub.ID)
	}
	return err
}
