// Package client calls graderd's HTTP API for the command line.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
)

const maxAnswer = 256 << 20

// ErrTooManyRequests is wrapped by a refusal that a later request may not get.
var ErrTooManyRequests = errors.New("too many requests")

// A Client is a graderd's address and a token for it. What the server refuses is a contest.Refusal.
type Client struct {
	URL, Token string
	// Local, if set, answers in place of a server, and gives a list in one page.
	Local http.RoundTripper
}

// Path escapes each part of a route.
func Path(parts ...string) (path string) {
	for _, part := range parts {
		path += "/" + strings.ReplaceAll(url.PathEscape(part), ".", "%2E")
	}
	return path
}

// Get decodes the answer of a route. Empty values are left out of the query.
func Get[T any](ctx context.Context, c Client, path string, query url.Values) (answer T, err error) {
	err = c.call(ctx, http.MethodGet, path, query, nil, &answer)
	return answer, err
}

// Fields are a request's body.
type Fields map[string]any

// Post is Get for an action. An answer of the type io.Writer is copied there as it is.
func (c Client) Post(ctx context.Context, path string, query url.Values, body any, answer any) error {
	return c.call(ctx, http.MethodPost, path, query, body, answer)
}

// Pages passes each page of a list to use, until it has asked for so many items. A page must have next_offset.
func Pages[T any](ctx context.Context, c Client, path string, query url.Values, most int, use func(T)) error {
	size := 200
	if c.Local != nil {
		size = math.MaxInt32 - 1
	}
	for offset := new(0); offset != nil && *offset < most; {
		page := url.Values{"offset": {strconv.Itoa(*offset)}, "limit": {strconv.Itoa(min(size, most-*offset))}}
		maps.Copy(page, query)
		raw, err := Get[json.RawMessage](ctx, c, path, page)
		if err != nil {
			return err
		}
		var items T
		var paging struct {
			Next *int `json:"next_offset"`
		}
		if err := errors.Join(json.Unmarshal(raw, &items), json.Unmarshal(raw, &paging)); err != nil {
			return fmt.Errorf("read the answer of %s: %w", c.URL, err)
		}
		use(items)
		offset = paging.Next
	}
	return nil
}

// All asks Pages or List for a whole list.
const All = math.MaxInt32

// List joins the items of a list's pages.
func List[T any](ctx context.Context, c Client, path string, query url.Values, most int) (all []T, err error) {
	err = Pages(ctx, c, path, query, most, func(page struct{ Items []T }) { all = append(all, page.Items...) })
	return all, err
}

// Submit uploads an archive. With a participant's token, the participant may be empty and the id must be.
func (c Client) Submit(ctx context.Context, archive io.Reader, sub contest.Submission) (summary report.Summary, err error) {
	query := url.Values{"round": {sub.Round}, "participant": {sub.Participant}, "id": {sub.ID}, "file_name": {sub.FileName}}
	if sub.Trial {
		query.Set("trial", "true")
	}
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

// call sends a body that is an io.Reader as an archive, and any other as JSON.
func (c Client) call(ctx context.Context, method, path string, query url.Values, body, answer any) error {
	content, isArchive := body.(io.Reader)
	if body != nil && !isArchive {
		data, err := json.Marshal(body)
		if content = bytes.NewReader(data); err != nil {
			return err
		}
	}
	for key := range query {
		if query.Get(key) == "" {
			query.Del(key)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+"/api/v1"+path+"?"+query.Encode(), content)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return contest.Refuse("the URL %q must begin with https:// or http://, and name a host", c.URL)
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if isArchive {
		request.Header.Set("Content-Type", "application/gzip")
		request.Header.Set("Expect", "100-continue") // so that a refusal need not wait for the upload
	}
	// A redirect would lose an upload's body, and could take the token elsewhere.
	httpClient := http.Client{Transport: c.Local, Timeout: 15 * time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response, decoder)
	}
	if file, raw := answer.(io.Writer); raw {
		_, err = io.Copy(file, response.Body)
	} else {
		err = decoder.Decode(answer)
	}
	if err != nil {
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
