package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/input"
)

const (
	endpointVariable = "HF_ENDPOINT"
	commitHeader     = "X-Repo-Commit"

	stallTimeout = time.Minute
)

var (
	errNotFound = errors.New("not found")
	errStalled  = fmt.Errorf("the hub sent nothing for %v", stallTimeout)
)

// A hub is one dataset repository on Hugging Face or a mirror of it.
type hub struct {
	endpoint     *url.URL
	token        hubToken
	repo, commit string
	progress     io.Writer

	waiting    sync.Mutex
	waitsUntil time.Time // the end of the last pause that was shown
}

func newHub(repo string, progress io.Writer) (*hub, error) {
	address := cmp.Or(os.Getenv(endpointVariable), "https://huggingface.co")
	endpoint, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, contest.Refuse("%s is %q; set it to a URL that starts with https:// or http://, or unset it", endpointVariable, address)
	}
	return &hub{endpoint: endpoint, token: findToken(), repo: repo, progress: progress}, nil
}

func (h *hub) apiURL(rest string) string {
	return fmt.Sprintf("%s/api/datasets/%s/%s", h.endpoint, h.repo, rest)
}

func (h *hub) fileURL(revision, name string) string {
	return fmt.Sprintf("%s/datasets/%s/resolve/%s/%s", h.endpoint, h.repo, url.PathEscape(revision), name)
}

// RoundTrip gives the token to the endpoint alone. http.Client would pass it on to subdomains, such as the hub's CDN.
func (h *hub) RoundTrip(request *http.Request) (*http.Response, error) {
	if h.token.secret != "" && request.URL.Scheme == h.endpoint.Scheme && request.URL.Host == h.endpoint.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+h.token.secret)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// get makes one request and copies at most length bytes from offset to out.
func (h *hub) get(ctx context.Context, address string, offset, length int64, out io.Writer) (http.Header, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "graderd")
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	response, err := (&http.Client{Transport: h}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// After a redirect, the error's own URL is a signed one.
		return nil, fmt.Errorf("get %s: %w", request.URL.Redacted(), failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := h.statusError(request.URL.Redacted(), response); err != nil {
		return nil, err
	}

	body := io.TeeReader(response.Body, resetter{watchdog})
	if response.StatusCode == http.StatusOK {
		_, err = io.CopyN(io.Discard, body, offset) // a server may ignore Range
	}
	if err == nil {
		_, err = io.Copy(out, io.LimitReader(body, length))
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", request.URL.Redacted(), err)
	}
	// The hub names the commit in its redirect to where the file is.
	for hop := response; hop != nil && response.Header.Get(commitHeader) == ""; hop = hop.Request.Response {
		response.Header.Set(commitHeader, hop.Header.Get(commitHeader))
	}
	return response.Header, nil
}

// A resetter puts off the stall timeout whenever bytes arrive.
type resetter struct{ timer *time.Timer }

func (r resetter) Write(p []byte) (int, error) {
	r.timer.Reset(stallTimeout)
	return len(p), nil
}

func (h *hub) statusError(address string, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return contest.Refuse("%s answers %s; check the dataset's name and, if it is private or gated, %s",
			address, response.Status, h.token.advice())
	case http.StatusNotFound:
		return contest.Refuse("%s was %w; check the dataset's name and tag and, if it is private, %s", address, errNotFound, h.token.advice())
	}
	err := fmt.Errorf("%s answers %s", address, response.Status)
	if seconds, asked := askedWait(response.StatusCode, response.Header); asked {
		return fmt.Errorf("%w: %w", err, backoff.RetryAfter(seconds))
	}
	return err
}

// read fetches a small document.
func (h *hub) read(ctx context.Context, address string) (data []byte, header http.Header, err error) {
	var body bytes.Buffer
	err = h.retry(ctx, func() error {
		body.Reset()
		header, err = h.get(ctx, address, 0, maxJSONBytes+1, &body)
		return err
	})
	if body.Len() > maxJSONBytes {
		err = contest.Refuse("a document of %s%s is larger than the limit of %s; name a WhestBench dataset", hubScheme, h.repo, humanize.IBytes(maxJSONBytes))
	}
	return body.Bytes(), header, err
}

func (h *hub) readJSON(ctx context.Context, address string, v any) (http.Header, error) {
	data, header, err := h.read(ctx, address)
	if err != nil {
		return nil, err
	}
	if err := input.JSON(data, v); err != nil {
		return nil, fmt.Errorf("%s does not answer like a Hugging Face hub (%w); check %s", h.endpoint.Redacted(), err, endpointVariable)
	}
	return header, nil
}
