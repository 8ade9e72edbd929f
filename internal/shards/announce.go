package shards

import (
	"cmp"
	"context"

	"graderd/internal/contest"
	"graderd/store"
)

// newsOf says who hears how a grading stands. Nobody hears of one that does not count, of an import, or of a secret round.
// AIcrowd hears only of the round that the submission was sent to.
func newsOf(f store.EventFacts) (news store.News, heard bool) {
	news = store.News{Grading: f.Grading, Type: contest.Progressed, ToAIcrowd: f.AIcrowdID != "" && f.OwnRound}
	switch {
	case f.State == contest.Graded:
		news.Type = contest.Scored
	case f.State.Ended():
		news.Type = contest.Unscored
	}
	secret := f.Hidden || f.Final && !f.Unsealed
	return news, f.Current && !f.Imported && !secret
}

// Announce tells the pipeline how some gradings stand.
func Announce(ctx context.Context, tx store.Tx, gradings ...int64) error {
	return announceAs(ctx, tx, "", gradings...)
}

// announceAs takes an empty type for the one that follows from each grading's state.
func announceAs(ctx context.Context, tx store.Tx, eventType contest.EventType, gradings ...int64) error {
	facts, err := tx.EventFacts(ctx, gradings)
	if err != nil {
		return err
	}
	var all []store.News
	for _, f := range facts {
		if news, heard := newsOf(f); heard {
			news.Type = cmp.Or(eventType, news.Type)
			all = append(all, news)
		}
	}
	return tx.AddEvents(ctx, all)
}
