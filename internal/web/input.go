package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	maxFormBytes = 64 << 10
	formTime     = 30 * time.Second
	uploadTime   = 10 * time.Minute
)

func (c *call) query(name string) string { return c.r.URL.Query().Get(name) }

// number reads a whole number from the query.
func (c *call) number(name string, absent, least, most int) (int, error) {
	text := c.query(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, deny(http.StatusBadRequest, "%s is %.40q; it must be a whole number from %d to %d", name, text, least, most)
	}
	return n, nil
}

func yesOrNo(fields url.Values, name string) (bool, error) {
	yes, err := strconv.ParseBool(cmp.Or(fields.Get(name), "false"))
	if err != nil {
		return false, deny(http.StatusBadRequest, "%s is %.40q; it must be true or false", name, fields.Get(name))
	}
	return yes, nil
}

// limitBody bounds the request's body in size and time, and makes every failure to read it the client's.
func (c *call) limitBody(size int64, patience time.Duration) error {
	if c.local != nil {
		return nil
	}
	if c.r.ContentLength > size {
		return tooLarge(size)
	}
	// The server keeps its own view of the body. Without that, it waits for a refused upload before it sends the refusal.
	c.r = c.r.WithContext(c.ctx)
	c.r.Body = clientBody{http.MaxBytesReader(c.w, c.r.Body, size)}
	return http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(patience))
}

func tooLarge(limit int64) error {
	return deny(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %s", humanize.IBytes(uint64(limit)))
}

type clientBody struct{ io.ReadCloser }

func (b clientBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(err)
	}
	return n, err
}

func unreadable(err error) error {
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(limit.Limit)
	}
	if d, ok := errors.AsType[denial](err); ok {
		return d
	}
	return deny(http.StatusBadRequest, "the request's body cannot be read: %.200v", err)
}

func (c *call) parseForm() error {
	if err := c.limitBody(maxFormBytes, formTime); err != nil {
		return err
	}
	if err := c.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	c.sent = c.r.PostForm
	for _, values := range c.sent {
		values[0] = strings.ReplaceAll(values[0], "\r\n", "\n") // as a browser sends a line's end
	}
	return nil
}
