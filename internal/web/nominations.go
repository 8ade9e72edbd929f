package web

import (
	"graderd/internal/report"
	"graderd/internal/standing"
	"graderd/store"
)

// ownAct is that of a participant, or of someone who acts for them. It needs no reason.
func (c *call) ownAct() (store.Act, error) {
	if why := c.query("why"); why != "" {
		return c.act(why)
	}
	return store.Act{Who: c.token.Name}, nil
}

// onOwn makes an action on a submission that the caller may see. It answers with the submission as it is afterwards.
func onOwn(action func(c *call, act store.Act, id string) error) func(*call) (report.Summary, error) {
	return func(c *call) (none report.Summary, err error) {
		id := c.r.PathValue("id")
		act, err := c.ownAct()
		if err == nil {
			_, err = c.record(store.Lookup{Submission: id}, report.Participant, c.owns)
		}
		if err == nil {
			err = action(c, act, id)
		}
		if err != nil {
			return none, err
		}
		return c.summary(id, report.Participant)
	}
}

var (
	nominate = onOwn(func(c *call, act store.Act, id string) error {
		return standing.Nominate(c.ctx, c.Store, act, id, false)
	})
	unnominate = onOwn(func(c *call, act store.Act, id string) error { return standing.Nominate(c.ctx, c.Store, act, id, true) })
	withdraw   = onOwn(func(c *call, act store.Act, id string) error { return standing.Withdraw(c.ctx, c.Store, act, id) })
)

func (c *call) nominees() (none list[standing.Nominee], err error) {
	round, err := c.findRound(c.r.PathValue("name"))
	if err != nil {
		return none, err
	}
	participant, err := c.participant(c.query("participant"))
	if err != nil {
		return none, err
	}
	all, err := standing.ListNominees(c.ctx, c.Store.Queries, round, participant)
	if err != nil {
		return none, err
	}
	return paged(c, from(all))
}

// A nomination is where a submission stands among its participant's nominees.
type nomination struct {
	Round    report.Round
	Nominees []standing.Nominee
	Counts   bool
}

// nominationOf is nil where a submission cannot be nominated.
func (c *call) nominationOf(s report.Summary) (*nomination, error) {
	round, err := c.Store.Round(c.ctx, s.Round)
	if err != nil || round.Nominations == 0 || c.token.Role == "" || !s.Current || s.Status.Ended() && s.Score == nil {
		return nil, err
	}
	n := &nomination{Round: report.NewRound(round)}
	n.Nominees, err = standing.ListNominees(c.ctx, c.Store.Queries, round, s.Participant)
	for _, nominee := range n.Nominees {
		n.Counts = n.Counts || nominee.Submission == s.ID
	}
	return n, err
}
