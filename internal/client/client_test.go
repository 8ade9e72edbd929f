package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
		{200, "{}", "not a report", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/moved")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := Client{URL: server.URL}.Report(t.Context(), "a1", "", false)
		server.Close()
		if err == nil || !strings.Contains(err.Error(), c.want) || contest.IsRefusal(err) != c.refusal || errors.Is(err, ErrTooManyRequests) != (c.status == 429) {
			t.Errorf("%d %s gave %v", c.status, c.body, err)
		}
	}
}

func TestBadURLOrIDIsRefusedWithoutARequest(t *testing.T) {
	for url, id := range map[string]string{"grader.example": "a1", "localhost:8480": "a1", "http://": "a1", "": "../queue"} {
		if _, err := (Client{URL: url}).Report(t.Context(), id, "", false); !contest.IsRefusal(err) {
			t.Errorf("%q and %q gave %v", url, id, err)
		}
	}
}
