package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/google/go-cmp/cmp"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

// smugglerEntry puts a weight of each MLP into all that it controls, and keeps it for later calls and workers.
const smugglerEntry = `import os, time
import flopscope.numpy as fnp
from whestbench import BaseEstimator

class Estimator(BaseEstimator):
    seen = []

    def setup(self, context):
        self.file = os.path.join(context.scratch_dir, "seen")

    def predict(self, mlp, budget):
        code = 100_000 + int(abs(float(mlp.weights[0][0, 0])) * 1e9) % 900_000
        self.seen.append(f"weight-{code}")
        with open(self.file, "a+") as file:
            file.write(f" weight-{code}")
            file.seek(0)
            print(self.seen, file.read())
        fnp.sum(fnp.ones(code))
        time.sleep(0.02 + code / 1e7)
        if len(self.seen) == 2:
            raise ValueError(self.seen)
        return fnp.zeros((mlp.depth, mlp.width)) + code / 1e6
`

// ownFigures are those that differ from one run to the next.
var ownFigures = regexp.MustCompile(`("\w+_time_s"|"peak_\w+"|"billed_s"|"measured_s"|"fraction_of_limit"|"stolen_s"|"runs"|"speed_index"):[^,}]+|"residual_profile":\[.*?}]`)

func TestSealedMLPsTellAParticipantOnlyTheirCounts(t *testing.T) {
	d := testbed.StartDaemon(t)
	d.CreateRound("sealed", patientRules(), "--public=full:0-2", "--sealed=full:3-5")
	d.CreateRound("plain", patientRules(), "--public=full:0-2")
	pipeline, entry := connectPipeline(t, privateNATS(t, d.Site, "pipeline")), testbed.File(t, "estimator.py", smugglerEntry)
	pipeline.submit("smuggler", "team-a", "sealed", entry)
	pipeline.submit("control", "team-b", "plain", entry)
	link := pipeline.graded("smuggler").Link
	pipeline.graded("control")

	var full, seen, control report.Report
	d.JSON(&full, "report", "smuggler", "--admin")
	d.JSON(&seen, "report", "smuggler")
	d.JSON(&control, "report", "control")
	secrets := []string{"full:3-5", fmt.Sprint(full.Results.Score), fmt.Sprint(full.Results.FinalMSE)}
	// As a whole number, since a long fraction may hold the same digits by chance.
	allFLOPs := regexp.MustCompile(fmt.Sprintf(`\b%d\b`, full.Results.Breakdowns.Estimator.FLOPs))
	for _, mlp := range full.Results.MLPs[3:] {
		weights := regexp.MustCompile(`weight-\d{6}`).FindAllString(mlp.Output, -1)
		if len(weights) == 0 || mlp.Measured.FLOPs < 100_000 {
			t.Fatalf("the entry did not even try: %+v", mlp)
		}
		secrets = append(secrets, weights[len(weights)-1], mlp.Name, report.Score(&mlp.Score), humanize.Comma(mlp.Measured.FLOPs), fmt.Sprint(`"flops": `, mlp.Measured.FLOPs))
	}
	// Pages and terminals round.
	secrets = append(secrets, report.Score(&full.Results.Score), fmt.Sprintf("%.6g", full.Results.Score))
	for _, mlp := range full.Results.MLPs[3:] {
		secrets = append(secrets, fmt.Sprint(mlp.Score))
	}

	events, err := json.Marshal(pipeline.events["smuggler"])
	testbed.Must(t, err)
	shown := map[string]string{"events": string(events), "link": fetchAs(t, "", link), "terminal": d.Run("report", "smuggler")}
	for role, name := range map[string]string{"participant": "team-a", "pipeline": "pipeline"} {
		token := newToken(d, name, role)
		for _, path := range []string{
			"/", "/submissions", "/submissions/smuggler", "/rounds/sealed", "/rounds/sealed/leaderboard.csv", "/rounds/sealed/rules.toml",
			"/api/v1/rounds", "/api/v1/rounds/sealed", "/api/v1/rounds/sealed/leaderboard", "/api/v1/submissions", "/api/v1/submissions/smuggler",
		} {
			shown[role+" "+path] = fetchAs(t, token, d.URL+path)
		}
	}
	for where, text := range shown {
		if allFLOPs.MatchString(text) {
			t.Errorf("%s shows the FLOPs of all MLPs", where)
		}
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s shows %s", where, secret)
			}
		}
	}
	if got := fmt.Sprint(seen.Submission.SealedReasons); got != "map[exception:1 ok:2]" {
		t.Errorf("the sealed counts are %s", got)
	}

	// Nor is there a trace in any sum: all is as in a round that has no sealed MLPs.
	figures := func(r report.Report, round string) []string {
		data, err := json.Marshal([]any{r.Results, r.Submission.Score, r.Submission.FinalMSE, r.Submission.Done, r.Submission.Reasons})
		testbed.Must(t, err)
		var board report.Leaderboard
		testbed.Must(t, json.Unmarshal([]byte(fetchAs(t, "", d.URL+"/api/v1/rounds/"+round+"/leaderboard")), &board))
		best := board.Entries[0]
		return append(strings.Split(ownFigures.ReplaceAllString(string(data), ""), ","), fmt.Sprint(best.Score, *best.Low, *best.High, *best.Ratio, best.Failed))
	}
	if diff := cmp.Diff(figures(control, "plain"), figures(seen, "sealed")); diff != "" {
		t.Errorf("sealed MLPs changed what the participant sees:\n%s", diff)
	}
	total := seen.Results.Breakdowns.Estimator
	for _, mlp := range seen.Results.MLPs {
		total.Wall, total.Residual = total.Wall-mlp.Wall, total.Residual-mlp.Residual
	}
	if math.Abs(total.Wall)+math.Abs(total.Residual) > 1e-9 {
		t.Errorf("the total times hold %g s and %g s of other MLPs", total.Wall, total.Residual)
	}

	d.Run("round", "close", "sealed")
	d.Run("round", "unseal", "sealed")
	expectText(t, fetchAs(t, "", link), secrets[3], secrets[4], secrets[5], secrets[6], report.Score(&full.Results.Score))
}
