// Package client calls graderd's HTTP API from a participant's own machine.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
)

const maxAnswer = 256 << 20

// ErrTooManyRequests is wrapped by a refusal that a later request may not get.
var ErrTooManyRequests = errors.New("too many requests")

// A redirect would lose an upload's body, and could take the token elsewhere.
var httpClient = &http.Client{
	Timeout:       15 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Client is a graderd's address and a token for it. What the server refuses is a contest.Refusal.
type Client struct{ URL, Token string }

// Submit uploads an archive. With a participant's token, participant may be empty and id must be.
func (c Client) Submit(ctx context.Context, archive io.Reader, round, participant, id string) (summary report.Summary, err error) {
	query := url.Values{"round": {round}, "participant": {participant}, "id": {id}}
	err = c.call(ctx, http.MethodPost, "/submissions", query, archive, &summary)
	return summary, err
}

// Report fetches a submission's current grading in a round, or in its own if round is empty.
func (c Client) Report(ctx context.Context, id, round string, admin bool) (r report.Report, err error) {
	if err := contest.CheckID("id", id); err != nil {
		return r, err
	}
	query := url.Values{"round": {round}}
	if admin {
		query.Set("view", "admin")
	}
	if err = c.call(ctx, http.MethodGet, "/submissions/"+id, query, nil, &r); err == nil && r.Submission == nil {
		err = fmt.Errorf("the answer of %s is not a report; check the URL", c.URL)
	}
	return r, err
}

func (c Client) call(ctx context.Context, method, path string, query url.Values, body io.Reader, answer any) error {
	for key := range query {
		if query.Get(key) == "" {
			query.Del(key)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+"/api/v1"+path+"?"+query.Encode(), body)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return contest.Refuse("the URL %q must begin with https:// or http://, and name a host", c.URL)
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	if body != nil {
		request.Header.Set("Content-Type", "application/gzip")
		request.Header.Set("Expect", "100-continue") // so that a refusal need not wait for the upload
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response, decoder)
	}
	if err := decoder.Decode(answer); err != nil {
		return fmt.Errorf("read the answer of %s: %w", c.URL, err)
	}
	return nil
}

func refusal(response *http.Response, body *json.Decoder) error {
	var problem struct{ Error string }
	_ = body.Decode(&problem) // a proxy's answer is not JSON; the status then has to do
	message := report.Plain(cmp.Or(problem.Error, "the server answered "+response.Status))
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError:
		return errors.New(message)
	case status < http.StatusBadRequest:
		return contest.Refuse("the server redirects to %q; use that address as the URL", response.Header.Get("Location"))
	case status == http.StatusTooManyRequests:
		return contest.Refuse("%w: %s", ErrTooManyRequests, message)
	}
	return contest.Refuse("%s", message)
}
