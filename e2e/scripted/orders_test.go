package scripted

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/store"
)

var (
	contests  = flag.Int("contests", 60, "how many random contests to play")
	firstSeed = flag.Int("seed", 1, "the seed of the first random contest")
)

// Each contest is a random order of acts, after which an organiser does what `round check` says until both rounds are published.
func TestNoOrderOfActsChangesTheWinner(t *testing.T) {
	const databases = 2
	tallies := [databases]map[string]int{{}, {}}
	t.Cleanup(func() {
		for act, n := range tallies[1] {
			tallies[0][act] += n
		}
		t.Log(tallies[0])
		for _, act := range acts {
			if tallies[0][act.name] == 0 && *contests >= 60 && !t.Failed() {
				t.Errorf("%s was never accepted", act.name)
			}
		}
	})
	for i := range databases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b := newBed(t)
			for seed := *firstSeed + i; seed < *firstSeed+*contests; seed += databases {
				newGame(b, seed, tallies[i]).play()
			}
		})
	}
}

// A game is one contest, played on graderd and on the model alike.
type game struct {
	*bed
	model
	seed   int
	random *rand.Rand
	names  [2]string
	log    []string
	tally  map[string]int // of the acts that were accepted

	rescores []*playedRescore
	// final is the unsealed final's board as last seen. Touched are the teams for which an admin's act may yet change it.
	final   []report.Entry
	touched map[*modelTeam]bool
}

func newGame(b *bed, seed int, tally map[string]int) *game {
	g := &game{bed: b, seed: seed, random: seeded(seed), tally: tally, touched: map[*modelTeam]bool{}}
	g.model = model{places: pick(g.random, 0, 1, 1, 2), teams: map[string]*modelTeam{}, fills: map[int64][]string{}, absent: map[*modelEntry]bool{}}
	g.names = [2]string{fmt.Sprint("main", seed), fmt.Sprint("final", seed)}
	b.empty(seed%100 < 2)
	for _, name := range senders {
		g.teams[name] = &modelTeam{name: name}
	}
	rules, suite := smallRules(), modelSuite()
	rules.FLOPBudget = modelBudget
	b.addRound(g.names[mainRound], rules, 1, suite[:2], func(r *contest.Round) { r.Nominations = g.places })
	b.addRound(g.names[finalRound], rules, 0, suite[2:3], func(r *contest.Round) { r.Final = true })
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		e := g.find(id)
		return contest.Measurement{FLOPs: modelFLOPs, Wall: 1, ClientResidual: e.residual, Prediction: []float32{0, 0, float32(e.miss[mlp.Seed]), 0}}
	}
	return g
}

func modelSuite() []contest.MLP {
	suite := newSuite(4, 1)
	for i := range suite {
		clear(suite[i].Truth)
	}
	return suite
}

// empty deletes every contest, which is far quicker than making a database.
func (b *bed) empty(vacuum bool) {
	b.sql(`SET LOCAL session_replication_role = replica;` + b.text(`SELECT string_agg('DELETE FROM ' || tablename, ';') FROM pg_tables
		WHERE schemaname = 'public' AND tablename NOT IN ('hosts', 'bucket', 'goose_db_version')`))
	if vacuum {
		b.sql(`VACUUM`)
	}
}

func (g *game) find(id string) *modelEntry {
	return g.entries[slices.IndexFunc(g.entries, func(e *modelEntry) bool { return e.id == id })]
}

func (g *game) fail(format string, args ...any) {
	g.t.Helper()
	g.t.Fatalf("-seed %d -contests 1, with %d nominations: %s\n%s", g.seed, g.places, fmt.Sprintf(format, args...), strings.Join(g.log, "\n"))
}

func (g *game) play() {
	for range 4 + g.random.IntN(4) {
		g.do("submit", g.submit)
	}
	// Acts in any order seldom get far, so between them an organiser takes some steps, or all up to the final's publication.
	for _, steps := range []int{0, g.random.IntN(7), pick(g.random, 3, 20, 20)} {
		for steps > 0 && !g.organise(finalRound) {
			steps--
		}
		for range 5 + g.random.IntN(9) {
			a := acts[g.random.IntN(len(acts))]
			g.do(a.name, func() (string, error) { return a.do(g) })
		}
	}
	for _, round := range pick(g.random, []int{mainRound, finalRound}, []int{finalRound, mainRound}) {
		for steps := 0; !g.organise(round); steps++ {
			if steps > 30 {
				g.fail("the commands of `round check` lead nowhere")
			}
		}
	}
	for _, r := range g.rescores {
		if r.applied != "" {
			if now := pairs(get(rescore.Show(g.ctx, g.Store, r.id))(g.t)); now != r.applied {
				g.fail("re-score %d showed %s when it was applied, and now shows %s", r.id, r.applied, now)
			}
		}
	}
}

// do takes an act that returns what it was done to. A refusal must leave the final as it was, like any act that is not on it.
func (g *game) do(name string, act func() (string, error)) {
	g.log = append(g.log, name)
	at := len(g.log) - 1
	subject, err := act()
	if g.log[at] += " " + subject; err == nil {
		g.tally[name]++
	} else if g.log[at] += ": " + err.Error(); !contest.IsRefusal(err) {
		g.fail("that is no refusal")
	}
	if !g.unsealed[finalRound] {
		return
	}
	was := g.final
	g.final = g.onBoard(finalRound)
	others := func(board []report.Entry) (lines []string) {
		for _, e := range board {
			if !g.touched[g.find(e.Submission).team] {
				lines = append(lines, boardLine(e.Submission, e.Score))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	if before, after := others(was), others(g.final); !slices.Equal(before, after) {
		g.fail("the unsealed final changed from %v to %v, though admins have acted on none of those", before, after)
	}
	if len(g.touched) > 0 && g.text(`SELECT count(*) FROM gradings WHERE state IN ('queued', 'running', 'parked')`) == "0" {
		clear(g.touched)
	}
}

func (g *game) onBoard(round int) []report.Entry {
	return report.NewLeaderboard(get(g.Standings(g.ctx, g.names[round], store.Page{Limit: 9}))(g.t), report.Admin).Entries
}

// organise takes one step towards a round's publication, and reports whether none is left.
func (g *game) organise(round int) bool {
	problems := get(rounds.Look{At: time.Now()}.Problems(g.ctx, g.Queries, g.names[round]))(g.t)
	command := ""
	if len(problems) > 0 {
		command = problems[0].Command
	}
	switch {
	case strings.Contains(command, "--from ROUND"):
		if problems := get(rounds.Look{At: time.Now()}.Problems(g.ctx, g.Queries, g.names[mainRound]))(g.t); len(problems) > 0 && problems[0].Kind != rounds.EmptyBoard {
			g.obey(problems[0].Command)
			return false
		}
		g.do("fill", g.fill)
		return !slices.ContainsFunc(senders, func(name string) bool { return len(g.counting(g.teams[name], mainRound, nil)) > 0 })
	case command != "" && problems[0].Kind != rounds.EmptyBoard:
		g.obey(command)
	case !g.unsealed[round]:
		g.do("unseal", func() (string, error) { return g.unsealRound(round) })
	case command != "":
		if want := g.board(round, nil); len(want) > 0 {
			g.fail("%s ranks nobody, and the model has %v", g.names[round], want)
		}
		return true
	default:
		g.do("publish", func() (string, error) {
			name, err := g.publish(round)
			if err != nil {
				g.fail("`round check` found nothing, but %v", err)
			}
			return name, nil
		})
		return true
	}
	return false
}

// obey does what a command of `round check` would.
func (g *game) obey(command string) {
	g.do("obey", func() (_ string, err error) {
		words := strings.Fields(command)
		id, _ := strconv.ParseInt(words[len(words)-1], 10, 64) // not every command ends in one
		switch strings.Join(words[1:min(3, len(words))], " ") {
		case "round close":
			_, err = g.setDeadline(rounds.Deadline{})
		case "round set":
			_, err = g.closeNominations(moment(0))
		case "round tie":
			_, err = g.setTie(strings.Split(words[5], ","), true)
		case "participant list":
			for _, name := range senders {
				if team := g.teams[name]; team.until != nil && team.until.After(time.Now()) && err == nil {
					_, err = g.grant(team, moment(0))
				}
			}
		case "round check":
			g.organise(slices.Index(g.names[:], words[3]))
		case "retry --all":
			_, err = g.retry()
		case "queue":
			g.drain()
		case "rescore cancel":
			err = g.cancel(g.rescore(id))
		case "rescore apply":
			g.do("retry", g.retry)
			g.drain()
			g.rescore(id).seen = nil
			err = g.apply(g.rescore(id))
		case "rescore start":
			_, err = g.start(slices.Index(g.names[:], words[4]), slices.Index(g.names[:], words[6]), contest.Selection{IDs: strings.Split(words[8], ",")})
		default:
			g.fail("no organiser here knows `%s`", command)
		}
		if err != nil {
			g.fail("`%s` was refused: %v", command, err)
		}
		return command, nil
	})
}

func (g *game) publish(round int) (string, error) {
	results, _, err := g.tryPublish(g.names[round])
	if err != nil {
		return g.names[round], err
	}
	var ids, got []string
	for _, e := range results.Entries {
		ids, got = append(ids, e.Submission), append(got, boardLine(e.Submission, e.Score, e.Participant, e.Rank, e.PrizeRank))
		if g.unsure(g.find(e.Submission).team, round) {
			g.tally["(lines that the model left open)"]++
		}
	}
	if want := g.board(round, ids); !slices.Equal(got, want) {
		g.fail("%s was published with %v, and the model has %v", g.names[round], got, want)
	}
	g.tally["(lines published)"] += len(got)
	return g.names[round], nil
}
