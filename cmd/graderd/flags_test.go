package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestABadValueOfAFlagGetsAPlainMessage(t *testing.T) {
	for line, want := range map[string]string{
		"round set r --daily-trials off":    `--daily-trials is "off"; it must be a whole number, or "hosts" for the hosts' setting`,
		"round create r --nominations many": `--nominations is "many"; it must be a whole number`,
		"round create r --cores 1.5":        `--cores is "1.5"; it must be a whole number`,
		"round set r --hidden=maybe":        `--hidden is "maybe"; it must be true or false`,
		"list --limit -1":                   `--limit is "-1"; it must be a whole number, and not negative`,
		"review list --page 70000":          `--page is "70000"; that is too large`,
		"report a1 --grading 0":             `--grading is "0"; it must be a whole number, and at least 1`,
		"rescore apply last":                `the id is "last"; it must be a whole number`,
	} {
		a := &app{}
		root := newRoot(a)
		root.SetArgs(strings.Fields(line))
		if err := root.Execute(); err == nil || err.Error() != want || a.started {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestFlagsFillInOnlyWhatIsGiven(t *testing.T) {
	for line, want := range map[string]string{
		"--daily-quota 0":                     `{"settings":{"daily_quota":0},"why":""}`,
		"--daily-trials hosts --hidden=false": `{"settings":{"daily_trials":null,"hidden":false},"why":""}`,
		"--hidden --nominations 0 --why test": `{"settings":{"nominations":0,"hidden":true},"why":"test"}`,
	} {
		var request api.SettingsRequest
		command := &cobra.Command{}
		requestFlags(command, &request)
		testbed.Must(t, command.ParseFlags(strings.Fields(line)))
		if got, _ := json.Marshal(request); string(got) != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestRoundShowSaysWhatAQuotaOfZeroMeans(t *testing.T) {
	round := shownRound{Round: contest.Round{Settings: contest.Settings{DailyQuota: new(0), DailyTrials: new(0)}}}
	if got := fmt.Sprint(round.rows()); !strings.Contains(got, "Daily quota 0 (any number)") || !strings.Contains(got, "Daily trials 0 (no trials)") {
		t.Errorf("got %s", got)
	}
}

func TestAnAnswerThatIsNoReportSaysToCheckTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer server.Close()
	err := (&app{}).showReport(t.Context(), client.Client{URL: server.URL}, reportView{})
	if err == nil || !strings.Contains(err.Error(), "not a report") {
		t.Errorf("got %v", err)
	}
}
