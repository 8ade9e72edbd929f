package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/queue"
)

const (
	downloadTimeout = 2 * time.Minute
	maxRedirects    = 5
)

// readArchive passes a message's archive to use. A failure to get it is a refusal or unavailable.
func (r Receiver) readArchive(ctx context.Context, m Message, use func(io.Reader) error) error {
	blameSource := func(source io.Reader) error { return use(sourceReader{source}) }
	if m.Archive.URL != "" {
		return download(ctx, m.Archive.URL, r.AllowedHosts, blameSource)
	}
	err := r.Queue.Uploads().Read(ctx, m.Archive.Object, blameSource)
	if errors.Is(err, queue.ErrNoObject) {
		return unavailable{err, throughLag} // a replica may lag a moment behind
	}
	return err
}

// A sourceReader marks its errors, to tell them from those of our disk or database.
type sourceReader struct{ io.Reader }

func (r sourceReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = unavailable{fmt.Errorf("read the archive: %w", err), throughOutage}
	}
	return n, err
}

// download keeps the URL out of its errors, since a presigned one is a secret.
func download(ctx context.Context, address string, allowed []string, use func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(address), nil)
	if err != nil {
		return contest.Refuse("archive.url is not a valid URL")
	}
	if err := checkHost(request.URL, allowed); err != nil {
		return err
	}
	// Or else an archive that is served as "Content-Encoding: gzip" would be unpacked, and its hash be wrong.
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return contest.Refuse("archive.url redirects more than %d times", maxRedirects)
		}
		next.Header.Del("Referer")
		return checkHost(next.URL, allowed)
	}}
	response, err := client.Do(request)
	if err != nil {
		if err = errors.Unwrap(err); contest.IsRefusal(err) {
			return err
		}
		return unavailable{fmt.Errorf("download the archive from %s: %w", request.URL.Host, err), throughOutage}
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return use(response.Body)
	}
	err = fmt.Errorf("%s answered archive.url with status %d", request.URL.Host, response.StatusCode)
	if loop.MayPass(response.StatusCode) {
		return unavailable{err, throughOutage}
	}
	return contest.Refuse("%w; send the message again with a fresh URL", err)
}

func checkHost(u *url.URL, allowed []string) error {
	if u.Scheme != "https" {
		return contest.Refuse("archive.url, and wherever it redirects, must begin with https://")
	}
	same := func(host string) bool {
		return strings.EqualFold(strings.TrimSuffix(host, ":443"), strings.TrimSuffix(u.Host, ":443"))
	}
	if !slices.ContainsFunc(allowed, same) {
		return contest.Refuse("archive.url leads to %.200q, which is not in the grader's serving.allowed_hosts", u.Host)
	}
	return nil
}
