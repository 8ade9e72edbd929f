package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/contest"
)

// The tests of package web use the client against the real handler. These are of what a proxy or a wrong URL may answer.
func TestStrangeAnswersBecomeClearErrors(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		refusal    bool
	}{
		{403, `{"error": "no\u001b[2J"}`, `no\x1b[2J`, true},
		{413, "<html>", "413 Request Entity Too Large", true},
		{429, `{"error": "wait"}`, "wait", true},
		{301, "", `redirects to "/moved"`, true},
		{502, "<html>", "502 Bad Gateway", false},
		{200, "<html>", "read the answer", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/moved")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := Call(t.Context(), Client{URL: server.URL}, api.GetQueue, struct{}{})
		server.Close()
		if err == nil || !strings.Contains(err.Error(), c.want) || contest.IsRefusal(err) != c.refusal || errors.Is(err, ErrTooManyRequests) != (c.status == 429) {
			t.Errorf("%d %s gave %v", c.status, c.body, err)
		}
	}
}

func TestBadURLIsRefusedWithoutARequest(t *testing.T) {
	for _, url := range []string{"grader.example", "localhost:8480", "http://", ""} {
		if _, err := Call(t.Context(), Client{URL: url}, api.GetQueue, struct{}{}); !contest.IsRefusal(err) {
			t.Errorf("%q gave %v", url, err)
		}
	}
}

func TestANameCannotLeadToAnotherRoute(t *testing.T) {
	for name, want := range map[string]string{"..": "%2E%2E", "../queue?x": "%2E%2E%2Fqueue%3Fx"} {
		request, err := Client{URL: "https://grader.example"}.encode(t.Context(), api.CheckRound.Endpoint, &api.RoundName{Round: name})
		if err != nil {
			t.Fatal(err)
		}
		if got := request.URL.EscapedPath(); got != "/api/v1/rounds/"+want+"/check" {
			t.Errorf("%q leads to %s", name, got)
		}
	}
}
