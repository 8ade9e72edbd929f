package scripted

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The model is a contest as its rules would be told to a participant. It knows nothing of gradings, queues or graderd's packages.
// It has one round, with a public and a sealed MLP, and a final with an MLP of its own and one that an extension may add.

const (
	mainRound = iota
	finalRound
)

// Its figures are powers of two apart, so that equal scores are equal to the last bit.
const (
	modelBudget = 1024
	modelFLOPs  = 256
)

type modelTeam struct {
	name               string
	banned, ineligible bool
	until              *time.Time // granted
}

type modelEntry struct {
	id       string
	team     *modelTeam
	sent     time.Time
	miss     [4]float64 // on each MLP
	residual float64
	invalid  bool

	chosen, withdrawn, disqualified, erased, late bool
	// since is when it was disqualified or banned. Its score of that time holds while the model's epoch is scoredIn.
	since    time.Time
	scoredIn int
}

// A version is what an amendment can change.
type version struct {
	price    float64
	extended bool
	tied     []string // for which alone, if any
}

// A place is an entry in line for its team's places.
type place struct {
	*modelEntry
	chosen bool
	closed *time.Time // when its team's nominations did
}

type model struct {
	places  int                   // nominations
	teams   map[string]*modelTeam // by the names that entries are sent under
	entries []*modelEntry

	closes, nominationsClose *time.Time
	versions                 [2]version
	epoch                    int // counts the main round's re-scores that were applied or reverted
	unsealed                 [2]bool
	ties                     [][]string
	// fills are the re-scores in force in the final, each with the ids that it names, if any.
	fills map[int64][]string

	// inLine is the order for the final, once that is unsealed.
	inLine      []place
	finalPlaces int
	// absent were barred then. One that comes back takes its place by the source as it is by then, which may have moved on.
	absent map[*modelEntry]bool
	moved  bool
}

func passed(deadline *time.Time, t time.Time) bool { return deadline != nil && !t.Before(*deadline) }

// own is a deadline as it holds for the team.
func (team *modelTeam) own(deadline *time.Time) *time.Time {
	if team.until != nil && passed(deadline, *team.until) {
		return team.until
	}
	return deadline
}

func (m *model) closedFor(team *modelTeam, t time.Time) bool { return passed(team.own(m.closes), t) }

func (m *model) nominationsEnd(team *modelTeam) *time.Time {
	return team.own(cmp.Or(m.nominationsClose, m.closes))
}

func (m *model) choicesAreFinal(team *modelTeam) bool {
	return m.places > 0 && (m.unsealed[mainRound] || passed(m.nominationsEnd(team), time.Now()))
}

// applyDeadlines returns the entries that are late now and were not, and those that are in time again.
func (m *model) applyDeadlines() (late, inTime []*modelEntry) {
	for _, e := range m.entries {
		was := m.out(e)
		if !m.unsealed[mainRound] {
			e.late = m.closedFor(e.team, e.sent)
		}
		if !was && m.out(e) {
			late = append(late, e)
		}
		if was && !m.out(e) {
			inTime = append(inTime, e)
		}
	}
	return late, inTime
}

func (m *model) out(e *modelEntry) bool { return e.invalid || e.withdrawn || e.erased || e.late }

func (m *model) barred(e *modelEntry) bool { return m.out(e) || e.disqualified || e.team.banned }

func (m *model) chosenBy(team *modelTeam) []*modelEntry {
	return slices.DeleteFunc(slices.Clone(m.entries), func(e *modelEntry) bool { return e.team != team || !e.chosen || m.barred(e) })
}

// mayChoose is about a choice that is new, and in time.
func (m *model) mayChoose(e *modelEntry) bool {
	return !m.barred(e) && len(m.chosenBy(e.team)) < m.places
}

func (m *model) setChoices(team *modelTeam, chosen []*modelEntry) {
	for _, e := range m.entries {
		e.chosen = e.team != team && e.chosen || slices.Contains(chosen, e)
	}
	m.moved = true
}

func (m *model) toggleChoice(e *modelEntry) {
	chosen := slices.DeleteFunc(m.chosenBy(e.team), func(other *modelEntry) bool { return other == e })
	if !e.chosen {
		chosen = append(chosen, e)
	}
	m.setChoices(e.team, chosen)
}

func (m *model) merge(from, into *modelTeam, deadlinesMoved func()) {
	for name, team := range m.teams {
		if team == from {
			m.teams[name] = into
		}
	}
	for _, e := range m.entries {
		if e.team == from {
			e.team = into
		}
	}
	into.ineligible = into.ineligible || from.ineligible
	into.until = cmp.Or(from.own(into.until), from.until)
	deadlinesMoved()
	chosen := slices.DeleteFunc(slices.Clone(m.entries), func(e *modelEntry) bool {
		lost := place{modelEntry: e, closed: m.nominationsEnd(into)}.isLost()
		return e.team != into || !e.chosen || m.out(e) || m.barred(e) && !lost
	})
	if len(chosen) > m.places {
		m.setChoices(into, chosen[:m.places])
	}
}

func (m *model) score(e *modelEntry, round int, mlps ...int) (mean float64) {
	for _, mlp := range mlps {
		mean += e.miss[mlp] * e.miss[mlp] / 2 * (modelFLOPs + m.versions[round].price*e.residual) / modelBudget / float64(len(mlps))
	}
	return mean
}

// shown is the score on a round's leaderboard.
func (m *model) shown(e *modelEntry, round int) float64 {
	switch v := m.versions[round]; {
	case v.extended && v.tied == nil:
		return m.score(e, round, 2, 3)
	case round == finalRound:
		return m.score(e, round, 2)
	case m.unsealed[round]:
		return m.score(e, round, 0, 1)
	}
	return m.score(e, round, 0)
}

func byKey(key func(*modelEntry) float64) func(a, b *modelEntry) int {
	return func(a, b *modelEntry) int { return cmp.Or(cmp.Compare(key(a), key(b)), a.sent.Compare(b.sent)) }
}

// order lines up the entries that are picked: first what was chosen, then by score.
func (m *model) order(picked func(*modelEntry) bool) (line []place) {
	for _, e := range slices.SortedFunc(slices.Values(m.entries), byKey(func(e *modelEntry) float64 {
		if e.chosen {
			return -1
		}
		return m.score(e, mainRound, 0)
	})) {
		if m.out(e) || !picked(e) {
			continue
		}
		if line = append(line, place{modelEntry: e, chosen: e.chosen}); m.places > 0 {
			line[len(line)-1].closed = m.nominationsEnd(e.team)
		}
	}
	return line
}

func everyEntry(*modelEntry) bool { return true }

func (m *model) unseal(round int) {
	if m.unsealed[round] {
		return
	}
	if m.unsealed[round], m.moved = true, true; round == mainRound {
		return
	}
	// Without nominations, the final has each team's best, or else only those that the admin has named.
	general, named := m.places > 0, []string{}
	for _, ids := range m.fills {
		general, named = general || ids == nil, append(named, ids...)
	}
	m.inLine = m.order(func(e *modelEntry) bool { return general || slices.Contains(named, e.id) })
	if m.moved = false; general {
		m.finalPlaces = max(m.places, 1)
	}
	for _, e := range m.entries {
		m.absent[e] = m.barred(e)
	}
}

// isLost reports whether the place went with its entry, which was disqualified when the team's choices were final.
func (p place) isLost() bool { return (p.disqualified || p.team.banned) && passed(p.closed, p.since) }

func (m *model) lineOf(team *modelTeam, round int) (line []place, places int) {
	line, places = m.order(everyEntry), m.places
	if round == finalRound {
		line, places = slices.Clone(m.inLine), m.finalPlaces
	}
	return slices.DeleteFunc(line, func(p place) bool { return p.team != team }), places
}

// unsure reports whether the model leaves open which of a team's entries count. It does not know the score of one that is no longer judged.
func (m *model) unsure(team *modelTeam, round int) bool {
	line, _ := m.lineOf(team, round)
	return slices.ContainsFunc(line, func(p place) bool {
		unscored := !p.chosen && p.scoredIn != m.epoch
		if round == finalRound {
			return m.absent[p.modelEntry] && (m.moved || p.isLost() && unscored)
		}
		return p.isLost() && unscored
	})
}

// counting lists a team's entries that have its places. Where the model is unsure, it takes any that is among ranked.
func (m *model) counting(team *modelTeam, round int, ranked []string) (entries []*modelEntry) {
	line, places := m.lineOf(team, round)
	if m.unsure(team, round) {
		listed := func(p place) bool { return slices.Contains(ranked, p.id) && !m.barred(p.modelEntry) }
		if slices.ContainsFunc(line, listed) || slices.ContainsFunc(line, place.isLost) {
			line = slices.DeleteFunc(line, func(p place) bool { return !listed(p) })
		}
	}
	line = slices.DeleteFunc(line, func(p place) bool { return m.barred(p.modelEntry) && !p.isLost() })
	for i, p := range line {
		if (places == 0 || i < places) && p.chosen == line[0].chosen && !m.barred(p.modelEntry) {
			entries = append(entries, p.modelEntry)
		}
	}
	return entries
}

// board is that of an unsealed round.
func (m *model) board(round int, ranked []string) (lines []string) {
	byScore := byKey(func(e *modelEntry) float64 { return m.shown(e, round) })
	var best []*modelEntry
	for _, team := range m.teams {
		if entries := m.counting(team, round, ranked); len(entries) > 0 {
			best = append(best, slices.MinFunc(entries, byScore))
		}
	}
	best = slices.Compact(slices.SortedFunc(slices.Values(best), byScore))

	tied := func(e *modelEntry) bool { return slices.Contains(m.versions[round].tied, e.id) }
	larger := func(e *modelEntry) float64 { return m.score(e, round, 2, 3) }
	reordered := slices.DeleteFunc(slices.Clone(best), func(e *modelEntry) bool { return !tied(e) })
	slices.SortStableFunc(reordered, func(a, b *modelEntry) int { return cmp.Compare(larger(a), larger(b)) })
	ranks := make([]int, len(best))
	for i := range best {
		if tied(best[i]) {
			best[i], reordered = reordered[0], reordered[1:]
		}
		if ranks[i] = i + 1; i == 0 {
			continue
		}
		a, b := best[i-1], best[i]
		equal := m.shown(a, round) == m.shown(b, round)
		if tied(a) && tied(b) {
			equal = larger(a) == larger(b)
		}
		decided := slices.ContainsFunc(m.ties, func(ids []string) bool { return slices.Contains(ids, a.id) && slices.Contains(ids, b.id) })
		if equal || decided && round == finalRound {
			ranks[i] = ranks[i-1]
		}
	}
	for i, e := range best {
		prize := 1
		for j, other := range best {
			if ranks[j] < ranks[i] && !other.team.ineligible {
				prize++
			}
		}
		if e.team.ineligible {
			prize = 0
		}
		lines = append(lines, boardLine(e.id, m.shown(e, round), e.team.name, ranks[i], prize))
	}
	return lines
}

// tie joins the decisions that have an entry in common with a new one, or ends them.
func (m *model) tie(ids []string, undo bool) {
	joined := ids
	m.ties = slices.DeleteFunc(m.ties, func(tie []string) bool {
		common := slices.ContainsFunc(tie, func(id string) bool { return slices.Contains(ids, id) })
		if common {
			joined = slices.Concat(joined, tie)
		}
		return common
	})
	if !undo {
		m.ties = append(m.ties, joined)
	}
}

func boardLine(parts ...any) string { return strings.TrimSpace(fmt.Sprintln(parts...)) }
