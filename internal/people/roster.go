package people

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/store"
)

// MaxRosterBytes bounds a roster's file.
const MaxRosterBytes = 4 << 20

// All of a roster's tokens are issued under the lock, for which every host waits.
const mostRosterNames = 2000

// A list of people may name their teams too, and it is the team that takes part.
var teamColumn = input.Column{"team", "team_name", "participant", "participant_name", "name"}

// A Roster names participants, each once.
type Roster struct {
	Names   []string
	Ignored []string // its other columns
}

// ReadRoster reads a CSV file. A team may be on several rows, as with one for each member.
func ReadRoster(data []byte) (Roster, error) {
	if len(data) > MaxRosterBytes {
		return Roster{}, contest.RefuseAs(contest.ErrTooLarge, "the roster is larger than the limit of %s", humanize.IBytes(MaxRosterBytes))
	}
	sheet, err := input.ReadSheet(data, []input.Column{teamColumn}, nil)
	if err != nil {
		return Roster{}, contest.Refuse("the roster cannot be read: %w", err)
	}
	roster, seen := Roster{Ignored: sheet.Ignored}, map[string]bool{}
	var wrong input.Problems
	for _, row := range sheet.Rows {
		name, err := input.Name("the name", row.Cells["team"])
		wrong.Add(row.Line, err)
		if !seen[name] {
			roster.Names, seen[name] = append(roster.Names, name), true
		}
	}
	if len(roster.Names) == 0 || len(roster.Names) > mostRosterNames {
		return Roster{}, contest.Refuse("the roster has %d names; give 1 to %d in one file, below the header", len(roster.Names), mostRosterNames)
	}
	return roster, wrong.Refusal("no token was issued")
}

// Issued is what has become of a roster's participants, by their current names.
type Issued struct {
	Tokens  []contest.NewToken `json:"tokens" nullable:"false"`
	Kept    []string           `json:"kept,omitempty" doc:"those who have a token already"`
	Revoked []string           `json:"revoked,omitempty" doc:"those who get none, since an admin has revoked all of theirs"`
}

// Issue gives a token to each participant who has never had one, so doing it twice does no more.
// To replace is to give one to all of them, and to revoke those that they have.
func (r Roster) Issue(ctx context.Context, s *store.Store, act store.Act, replace bool) (Issued, error) {
	issued := Issued{Tokens: []contest.NewToken{}}
	err := s.Change(ctx, "issue a roster's tokens", func(tx store.Tx) error {
		names, err := currentNames(ctx, tx, r.Names)
		if err != nil {
			return err
		}
		valid, err := validTokens(ctx, tx)
		if err != nil {
			return err
		}
		for _, name := range names {
			switch theirs, hadAny := valid[name]; {
			case replace || !hadAny:
				token, err := reissue(ctx, tx, act.Changing("from a roster"), name, theirs)
				if err != nil {
					return err
				}
				issued.Tokens = append(issued.Tokens, token)
			case len(theirs) > 0:
				issued.Kept = append(issued.Kept, name)
			default:
				issued.Revoked = append(issued.Revoked, name)
			}
		}
		return nil
	})
	return issued, err
}

// currentNames has a merged team once.
func currentNames(ctx context.Context, tx store.Tx, names []string) (current []string, err error) {
	for _, name := range names {
		if name, err = tx.CurrentName(ctx, name); err != nil {
			return nil, err
		}
		if !slices.Contains(current, name) {
			current = append(current, name)
		}
	}
	return current, nil
}

// validTokens has a key for every participant who has had any token.
func validTokens(ctx context.Context, tx store.Tx) (map[string][]int64, error) {
	all, err := tx.Tokens(ctx)
	valid := map[string][]int64{}
	for _, token := range all {
		if token.Role != contest.RoleParticipant {
			continue
		}
		ids := valid[token.Name]
		if !token.Revoked {
			ids = append(ids, token.ID)
		}
		valid[token.Name] = ids
	}
	return valid, err
}

func reissue(ctx context.Context, tx store.Tx, act store.Act, name string, old []int64) (contest.NewToken, error) {
	for _, id := range old {
		if err := revoke(ctx, tx, act, id); err != nil {
			return contest.NewToken{}, err
		}
	}
	return issue(ctx, tx, act, contest.RoleParticipant, name)
}
