package scripted

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The model is a contest as its rules would be told to a participant. It knows nothing of gradings, queues or graderd's packages.
// It has one round, with a public and a sealed MLP, and a final with an MLP of its own.

const (
	mainRound = iota
	finalRound
)

// Its figures are powers of two apart, so that equal scores are equal to the last bit.
const (
	modelBudget = 1024
	modelFLOPs  = 256
)

type modelEntry struct {
	id, team string
	sent     time.Time
	miss     [3]float64 // on each MLP
	residual float64
	invalid  bool

	chosen, withdrawn, disqualified, erased bool
}

type model struct {
	places   int // nominations
	entries  []*modelEntry
	banned   map[string]bool
	closes   *time.Time
	price    [2]float64
	unsealed [2]bool
	// fills are the re-scores in force in the final, each with the ids that it names, if any.
	fills map[int64][]string

	// inLine is each team's order for the final, once that is unsealed.
	inLine      map[string][]*modelEntry
	finalPlaces int
	// absent were barred then. One that comes back takes its place by the source as it is by then, which may have moved on.
	absent map[*modelEntry]bool
	moved  bool
}

func (m *model) closedAt(t time.Time) bool { return m.closes != nil && !t.Before(*m.closes) }

func (m *model) takes(team string, t time.Time) bool { return !m.closedAt(t) && !m.banned[team] }

func (m *model) out(e *modelEntry) bool {
	return e.invalid || e.withdrawn || e.erased || m.closedAt(e.sent)
}

func (m *model) barred(e *modelEntry) bool { return m.out(e) || e.disqualified || m.banned[e.team] }

// mayChoose is about a choice that is new.
func (m *model) mayChoose(e *modelEntry, now time.Time) bool {
	chosen := 0
	for _, other := range m.entries {
		if other.team == e.team && other.chosen && !m.barred(other) {
			chosen++
		}
	}
	return !m.closedAt(now) && !m.barred(e) && chosen < m.places
}

func (m *model) nominate(e *modelEntry, chosen bool) {
	if e.chosen == chosen {
		return
	}
	for _, other := range m.entries {
		other.chosen = other.chosen && (other.team != e.team || !m.barred(other))
	}
	e.chosen, m.moved = chosen, true
}

func (m *model) score(e *modelEntry, round int, mlps ...int) (mean float64) {
	for _, mlp := range mlps {
		mean += e.miss[mlp] * e.miss[mlp] / 2 * (modelFLOPs + m.price[round]*e.residual) / modelBudget / float64(len(mlps))
	}
	return mean
}

// shown is the score on a round's leaderboard.
func (m *model) shown(e *modelEntry, round int) float64 {
	switch {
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

// order lines up those of each team's entries that are picked: first what it chose, then by score.
func (m *model) order(picked func(*modelEntry) bool) map[string][]*modelEntry {
	teams := map[string][]*modelEntry{}
	for _, e := range slices.SortedFunc(slices.Values(m.entries), byKey(func(e *modelEntry) float64 {
		if e.chosen {
			return -1
		}
		return m.score(e, mainRound, 0)
	})) {
		if !m.out(e) && picked(e) {
			teams[e.team] = append(teams[e.team], e)
		}
	}
	return teams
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

// unsure reports whether the model leaves open which of a team's entries are in the final.
func (m *model) unsure(team string) bool {
	return m.moved && slices.ContainsFunc(m.inLine[team], func(e *modelEntry) bool { return m.absent[e] })
}

// board is that of an unsealed round. Where the model is unsure, it takes any unbarred entry of the team that is among ranked.
func (m *model) board(round int, ranked []string) (lines []string) {
	teams, places := m.order(everyEntry), m.places
	if round == finalRound {
		teams, places = m.inLine, m.finalPlaces
	}
	byScore := byKey(func(e *modelEntry) float64 { return m.shown(e, round) })
	var best []*modelEntry
	for team, line := range teams {
		line = slices.DeleteFunc(slices.Clone(line), m.barred)
		if i := slices.IndexFunc(line, func(e *modelEntry) bool { return slices.Contains(ranked, e.id) }); i >= 0 && round == finalRound && m.unsure(team) {
			line = line[i : i+1]
		}
		if places > 0 {
			line = line[:min(places, len(line))]
		}
		if len(line) > 0 {
			best = append(best, slices.MinFunc(line, byScore))
		}
	}
	for _, e := range slices.SortedFunc(slices.Values(best), byScore) {
		lines = append(lines, boardLine(e.id, m.shown(e, round)))
	}
	return lines
}

func boardLine(id string, score float64) string { return fmt.Sprint(id, "=", score) }
