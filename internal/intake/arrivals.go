package intake

import (
	"context"
	"time"

	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/internal/rounds"
	"graderd/queue"
	"graderd/store"
)

// A round is not settled while a submission that was sent in time is on its way: as an upload on any host, or as a message in NATS.

// uploadTerm is how long an upload is taken to go on after its host has gone silent.
const uploadTerm = 30 * time.Second

// uploading lets every host know of an upload while take runs.
func (in Intake) uploading(ctx context.Context, sub contest.Submission, take func() error) error {
	if sub.Trial || sub.Imported {
		return take()
	}
	id, err := in.Store.BeginUpload(ctx, store.Arrival{Round: sub.Round, SentAt: sub.SubmittedAt}, uploadTerm)
	if err != nil {
		return err
	}
	going, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for loop.Pause(going, uploadTerm/4); going.Err() == nil; loop.Pause(going, uploadTerm/4) {
			_ = in.Store.RenewUpload(going, id, uploadTerm) // the next try is still in time
		}
	}()
	defer func() {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), loop.Farewell)
		defer cancel()
		_ = in.Store.EndUpload(ending, id) // or else its term runs out
	}()
	return take()
}

// mostRead is how many of the messages that wait are read. Those behind them may be anything.
const mostRead = 1000

// A Waiting is a message that no host has accepted or rejected yet.
type Waiting struct {
	rounds.Message
	Archive string // its SHA-256
}

// ListWaiting reads the oldest messages. If there are more, the last has only its time.
func ListWaiting(ctx context.Context, q *queue.Queue) (waiting []Waiting, err error) {
	stored, err := q.WaitingSubmissions(ctx, mostRead+1)
	for i, s := range stored {
		w := Waiting{Message: rounds.Message{Arrival: store.Arrival{SentAt: s.At}}}
		if i < mostRead {
			m, err := readMessage(s.Data)
			if err != nil { // it will be rejected
				continue
			}
			w.ID, w.Round, w.Archive = string(m.ID), m.Round, m.Archive.SHA256
		}
		waiting = append(waiting, w)
	}
	return waiting, err
}

// Inbox is what waits on a queue.
func Inbox(q *queue.Queue) rounds.Inbox {
	return func(ctx context.Context) (messages []rounds.Message, err error) {
		waiting, err := ListWaiting(ctx, q)
		for _, w := range waiting {
			messages = append(messages, w.Message)
		}
		return messages, err
	}
}
