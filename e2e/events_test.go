package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

// An eventWatch compares what the pipeline and AIcrowd hear of some submissions with what they should.
// A submission's id is its id at AIcrowd too.
type eventWatch struct {
	t        *testing.T
	pipeline *natsPipeline
	aicrowd  *localAIcrowd
	ids      []string
	markers  int
	sequence map[string]int64 // of the last event that was compared
	updates  map[string]int   // how many were compared
}

// news is what should be heard of one submission: its events as "round type status score", and its updates as "status score".
type news struct{ events, updates []string }

func scoreText(score *float64) string {
	if score == nil {
		return "-"
	}
	return fmt.Sprintf("%.9g", *score)
}

// catchUp reads all events so far. They go out in the order of their causes, so one that is caused now comes after them.
func (w *eventWatch) catchUp() {
	w.markers++
	marker := fmt.Sprint("marker-", w.markers)
	w.pipeline.publish(map[string]any{"version": 1, "id": marker})
	w.pipeline.await(marker, "rejected")
}

func (w *eventWatch) newEvents(id string) (lines []string) {
	for _, e := range w.pipeline.events[id] {
		if e.Sequence > w.sequence[id] { // an event may come twice
			w.sequence[id] = e.Sequence
			lines = append(lines, fmt.Sprint(e.Summary.Round, " ", e.Type, " ", e.Summary.Status, " ", scoreText(e.Summary.Score)))
		}
	}
	return lines
}

// nextUpdates waits for so many. One too many takes the place of the submission's next, and shows then.
func (w *eventWatch) nextUpdates(id string, count int) (lines []string) {
	first := w.updates[id]
	w.updates[id] += count
	testbed.Eventually(w.t, "AIcrowd has the updates of "+id, func() bool { return len(w.aicrowd.updatesOf(id)) >= w.updates[id] })
	for _, update := range w.aicrowd.updatesOf(id)[first:w.updates[id]] {
		var score *float64
		if value, err := strconv.ParseFloat(update.Get("score"), 64); err == nil {
			score = &value
		}
		lines = append(lines, update.Get("grading_status")+" "+scoreText(score))
	}
	return lines
}

// expect checks all that has been heard since it was last called.
func (w *eventWatch) expect(after string, want func(id string) news) {
	w.t.Helper()
	w.catchUp()
	for _, id := range w.ids {
		if diff := cmp.Diff(want(id).events, w.newEvents(id)); diff != "" {
			w.t.Fatalf("after %s, the pipeline's events of %s (-want +got):\n%s", after, id, diff)
		}
		if diff := cmp.Diff(want(id).updates, w.nextUpdates(id, len(want(id).updates))); diff != "" {
			w.t.Fatalf("after %s, AIcrowd's updates of %s (-want +got):\n%s", after, id, diff)
		}
	}
}

// meanScore averages the scores of a submission's first MLPs.
func meanScore(r report.Report, mlps int) string {
	var sum float64
	for _, mlp := range r.Results.MLPs[:mlps] {
		sum += mlp.Score
	}
	return scoreText(new(sum / float64(mlps)))
}

func adminsActsReachThePipelineAndAIcrowd(t *testing.T, d *testbed.Daemon, p *natsPipeline, aicrowd *localAIcrowd) {
	d.CreateRound("spring", testbed.Rules(), "--public=full:0-1", "--sealed=full:8-9")
	d.CreateRound("final", testbed.Rules(), "--final", "--sealed=full:10-11")
	w := &eventWatch{t: t, pipeline: p, aicrowd: aicrowd, ids: []string{"101", "102"}, sequence: map[string]int64{}, updates: map[string]int{}}
	for i, entry := range []string{"mean_propagation", "monte_carlo"} {
		message := submitMessage(w.ids[i], "team-"+w.ids[i], "spring", p.upload(archiveOf(t, examplePath(entry))))
		message["aicrowd_id"] = w.ids[i]
		p.publish(message)
	}
	reportOf := func(id string, flags ...string) (r report.Report) {
		d.JSON(&r, slices.Concat([]string{"report", id, "--admin"}, flags)...)
		return r
	}
	spring := map[string]report.Report{}
	for _, id := range w.ids {
		p.graded(id)
		aicrowd.await(t, id, "graded")
		spring[id] = reportOf(id)
		w.newEvents(id)
		w.updates[id] = len(aicrowd.updatesOf(id))
	}

	nothing := func(string) news { return news{} }
	// The round's MLPs are two public ones and then two sealed ones.
	scoredOn := func(mlps int) func(string) news {
		return func(id string) news {
			score := meanScore(spring[id], mlps)
			return news{[]string{"spring graded graded " + score}, []string{"graded " + score}}
		}
	}
	only := func(one string, want news) func(string) news {
		return func(id string) news { return map[string]news{one: want}[id] }
	}

	amendment := startRescore(d.Site, "round", "amend", "spring", "--drop=full:1", "--why=bad truth", "--wait")
	w.expect("judging an amendment", nothing)
	d.Run("rescore", "apply", amendment)
	w.expect("applying it", scoredOn(1))
	d.Run("rescore", "revert", amendment)
	w.expect("reverting it", scoredOn(2))

	d.Run("round", "close", "spring")
	d.Run("rescore", "apply", startRescore(d.Site, "rescore", "start", "--from=spring", "--to=final", "--wait"))
	w.expect("filling a sealed final", nothing)

	// It is in the final too, of which nothing is said.
	d.Run("disqualify", "102", "--why=a mistake")
	w.expect("a disqualification", only("102", news{[]string{"spring failed cancelled -"}, []string{"failed -"}}))
	d.Run("reinstate", "102", "--restore")
	w.expect("lifting it", only("102", scoredOn(2)("102")))

	d.Run("round", "unseal", "spring")
	w.expect("unsealing the round", scoredOn(4))

	// AIcrowd hears only of the round that a submission was sent to.
	d.Run("round", "unseal", "final")
	w.expect("unsealing the final", func(id string) news {
		return news{events: []string{"final graded graded " + meanScore(reportOf(id, "--round=final"), 2)}}
	})
	for _, id := range w.ids {
		d.Run("disqualify", id, "--why=a late finding")
	}
	w.expect("a disqualification from both rounds", func(string) news {
		return news{[]string{"spring failed cancelled -", "final failed cancelled -"}, []string{"failed -"}}
	})
}
