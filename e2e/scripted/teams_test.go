package scripted

import (
	"errors"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/internal/teams"
)

func (b *bed) send(id, participant string, quota int) error {
	return b.accept(contest.Submission{ID: id, Participant: participant, Round: "main", Archive: id, SubmittedAt: b.clock}, quota, nil)
}

func TestAMergedTeamHasOneQuotaOnePlaceAndAllItsNames(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1", "c-1")
	_, secret, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleParticipant, "a")
	must(t, errors.Join(err, teams.SetPrize(b.ctx, b.Store, admin, "a", false)))
	b.drain()
	for range 2 {
		get(teams.Merge(b.ctx, b.Store, admin, "a", "b"))(t)
	}
	for range 2 {
		must(t, teams.Rename(b.ctx, b.Store, admin, "b", "both"))
	}
	team := get(b.Participant(b.ctx, "both"))(t)
	expect(t, "2 [a b] false both 3", len(b.leaders()), team.Aliases, team.Prize, get(b.Authenticate(b.ctx, secret))(t).Name,
		b.text(`SELECT count(*) FROM audit WHERE action LIKE 'participant %'`))
	refused(t, b.send("third", "a", 2), `"both" has made 2 submissions`)
	must(t, b.send("a-1", "a", 2)) // the pipeline repeats a message
	refused(t, teams.Rename(b.ctx, b.Store, admin, "c", "a"), `taken by participant "both"`)
	refused(t, standing.Ban(b.ctx, b.Store, admin, "a"), `"a" now goes by "both"`)

	must(t, standing.Ban(b.ctx, b.Store, admin, "both"))
	refused(t, b.send("third", "b", 0), "is banned")
	_, err = teams.Merge(b.ctx, b.Store, admin, "both", "c")
	refused(t, err, "lift the ban first")
	get(people.Erase(b.ctx, b.Store, admin, "both"))(t)
	expect(t, "0 0", b.text(`SELECT count(*) FROM aliases`), b.text(`SELECT count(*) FROM audit WHERE subject ~ '\m(both|b)\M'`))
}

func TestAGrantIsOneTeamsAndIsUsedOnlyBeyondTheQuota(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1")
	grant := func(g rounds.Grant) error {
		g.Participant, g.Round = "a", "main"
		_, err := g.Give(b.ctx, b.Store, admin)
		return err
	}
	must(t, errors.Join(grant(rounds.Grant{Submissions: new(1)}), grant(rounds.Grant{Submissions: new(1)})))
	must(t, errors.Join(b.send("a-2", "a", 2), b.send("a-3", "a", 2), b.send("a-3", "a", 2)))
	refused(t, b.send("a-4", "a", 2), "has made 3 submissions")
	refused(t, b.send("b-2", "b", 1), "has made 1 submission")

	deadline := b.clock.Add(time.Minute)
	must(t, errors.Join(b.close("main", &deadline), grant(rounds.Grant{Until: new(deadline.Add(time.Hour))})))
	b.clock = deadline.Add(time.Minute)
	must(t, b.send("a-5", "a", 0))
	refused(t, b.send("b-3", "b", 0), "closed at")
	refused(t, grant(rounds.Grant{Until: &deadline}), "would then be late: a-5")
}
