package report

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/contest"
)

func profiled(sealed bool, lines ...contest.Line) contest.Result {
	return contest.Result{
		Sealed: sealed, Reason: contest.OK, Residual: 1, LayerMSE: []float64{0}, Runs: 2, Machine: contest.Machine{CPU: "a CPU", Speed: 31.2},
		Measurement: contest.Measurement{Samples: &contest.Samples{Lines: lines}},
	}
}

func profileReport(results ...contest.Result) Report {
	return Local(contest.Rulebook{Depth: 1, FLOPBudget: 1, WallLimit: 9, ResidualLimit: 9}, contest.Run{Results: results})
}

func TestTheProfileSumsPublicMLPsOnly(t *testing.T) {
	loop := contest.Line{File: "e.py", Line: 3, Function: "predict", Seconds: 0.75, Source: "spin()\x1b[2J"}
	older := contest.Result{Reason: contest.OK, Residual: 5, LayerMSE: []float64{0}}
	r := profileReport(profiled(false, loop), profiled(false, loop), profiled(true, contest.Line{File: "secret.py", Seconds: 0.9}), older)
	if got := fmt.Sprint(r.Results.MLPs[0].Profile[1], len(r.Results.MLPs[2].Profile), len(r.Results.MLPs[3].Profile)); got != "{<flopscope> 0 flopscope's client 0.25 } 0 0" {
		t.Errorf("got %s", got)
	}
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{`1.500 s 0.750 s 75% e.py:3 predict spin()\x1b[2J 0.500 s 0.250 s 25% flopscope's client`, "Host a CPU, speed index 31.2 "} {
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s\nlacks %q", &text, want)
		}
	}
}

func TestCheapLinesAreSummedInOneRow(t *testing.T) {
	var lines []contest.Line
	for n := range 16 {
		lines = append(lines, contest.Line{File: "e.py", Line: n, Seconds: 1.0 / 16})
	}
	rows := profileReport(profiled(false, lines...)).Results.Profile()
	if len(rows) != summedLines+1 || rows[0].Function != "other lines" || rows[0].Seconds != 6.0/16 || rows[0].Place != "" {
		t.Errorf("got %+v", rows)
	}
}

func TestTheTimeOfOtherThreadsIsNotTheClients(t *testing.T) {
	result := profiled(false, contest.Line{File: "e.py", Line: 3, Seconds: 0.25})
	result.Measurement.OtherCPU = 0.625
	rows := profileReport(result).Results.Profile()
	if len(rows) != 3 || rows[0].File != tasksRow || rows[0].Seconds != 0.625 || rows[0].Place != "" || rows[2].Seconds != 0.125 {
		t.Errorf("got %+v", rows)
	}
}

func TestNoLineHasMoreThanTheClientsClock(t *testing.T) {
	result := profiled(false, contest.Line{File: "e.py", Line: 3, Seconds: 1.5}, contest.Line{File: "e.py", Line: 4, Seconds: 0.5})
	for by, want := range map[contest.Figure]float64{contest.ByClient: 0.75, contest.BySamples: 1.5} {
		if result.Figures.Decided = by; profile(result)[0].Seconds != want {
			t.Errorf("by %s: got %+v", by, profile(result))
		}
	}
}
