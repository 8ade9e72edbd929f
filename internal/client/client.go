// Package client calls the API's operations for the command line: over HTTP, or in this process.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

const maxAnswer = 256 << 20

// ErrTooManyRequests is wrapped by a refusal that a later request may not get.
var ErrTooManyRequests = errors.New("too many requests")

// A Client is a graderd's address and a token for it. What the server refuses is a contest.Refusal.
type Client struct {
	URL, Token string
	// Local, if set, runs the operations in place of a server.
	Local *api.Caller
}

// Call runs an operation.
func Call[Request, Answer any](ctx context.Context, c Client, op api.Operation[Request, Answer], request Request) (Answer, error) {
	answer, err := c.Invoke(ctx, op.Endpoint, &request)
	typed, _ := answer.(Answer) // an error may come without one
	return typed, err
}

// Paged is the pointer to a request that has an api.Page.
type Paged[Request any] interface {
	*Request
	TurnTo(api.Page)
}

// Pages passes each page of a list to use, until it has asked for so many items.
func Pages[Request any, Answer interface{ Neighbours() (_, _ *int) }, P Paged[Request]](
	ctx context.Context, c Client, op api.Operation[Request, Answer], request Request, most int, use func(Answer),
) error {
	size := api.MaxPageSize
	if c.Local != nil {
		size = api.Everything
	}
	for offset := new(0); offset != nil && *offset < most; {
		P(&request).TurnTo(api.Page{Offset: *offset, Limit: min(size, most-*offset)})
		page, err := Call(ctx, c, op, request)
		if err != nil {
			return err
		}
		use(page)
		_, offset = page.Neighbours()
	}
	return nil
}

// List joins the items of a list's pages.
func List[Request, T any, P Paged[Request]](ctx context.Context, c Client, op api.Operation[Request, api.List[T]], request Request, most int) (all []T, err error) {
	err = Pages[Request, api.List[T], P](ctx, c, op, request, most, func(page api.List[T]) { all = append(all, page.Items...) })
	return all, err
}

// Invoke is Call without types. The request is a pointer.
func (c Client) Invoke(ctx context.Context, e *api.Endpoint, request any) (any, error) {
	if c.Local != nil {
		return e.Invoke(ctx, c.Local, request)
	}
	message, err := c.encode(ctx, e, request)
	if err != nil {
		return nil, err
	}
	// A redirect would lose an upload's body, and could take the token elsewhere.
	httpClient := http.Client{Timeout: 15 * time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := httpClient.Do(message) //nolint:bodyclose // a Download closes it once it is written
	if err != nil {
		return nil, err
	}
	succeeded := response.StatusCode < http.StatusMultipleChoices
	if succeeded && e.Answer == reflect.TypeFor[api.Download]() {
		return api.Download{Write: func(w io.Writer) error {
			defer response.Body.Close()
			_, err := io.Copy(w, response.Body)
			return err
		}}, nil
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if !succeeded {
		return nil, refusal(response, decoder)
	}
	answer := reflect.New(e.Answer)
	if err := decoder.Decode(answer.Interface()); err != nil {
		return nil, fmt.Errorf("read the answer of %s: %w", c.URL, err)
	}
	return answer.Elem().Interface(), nil
}

func (c Client) encode(ctx context.Context, e *api.Endpoint, request any) (*http.Request, error) {
	method, path, _ := strings.Cut(e.Route, " ")
	query := url.Values{}
	for _, f := range api.Fields(request) {
		switch {
		case f.In == api.InPath:
			escaped := strings.ReplaceAll(url.PathEscape(f.Text()), ".", "%2E") // or ".." would lead to another route
			path = strings.Replace(path, "{"+f.Key+"}", escaped, 1)
		case f.In == api.InQuery && f.Text() != "":
			query.Set(f.Key, f.Text())
		}
	}
	header := http.Header{"Authorization": {"Bearer " + strings.TrimSpace(c.Token)}}
	var body io.Reader
	if upload := api.UploadOf(request); upload != nil {
		body = *upload.Content
		header.Set("Content-Type", upload.MediaType)
		header.Set("Expect", "100-continue") // so that a refusal need not wait for the upload
	} else if api.TakesJSON(request) {
		data, err := json.Marshal(request)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
		header.Set("Content-Type", "application/json")
	}
	message, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+api.Prefix+path+"?"+query.Encode(), body)
	if err != nil || message.URL.Host == "" || message.URL.Scheme != "http" && message.URL.Scheme != "https" {
		return nil, contest.Refuse("the URL %q must begin with https:// or http://, and name a host", c.URL)
	}
	message.Header = header
	return message, nil
}

func refusal(response *http.Response, body *json.Decoder) error {
	var problem api.Error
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
