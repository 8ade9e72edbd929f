package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"graderd/internal/api"
)

const (
	maxFormBytes = 64 << 10
	formTime     = 30 * time.Second
	uploadTime   = 10 * time.Minute
)

func (c *call) query(name string) string { return c.r.URL.Query().Get(name) }

// limitBody bounds the request's body in size and time, and makes every failure to read it the client's.
func (c *call) limitBody(size int64, patience time.Duration) error {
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
		values[0] = strings.ReplaceAll(values[0], "\r\n", "\n") // as a browser ends a line, and a refused form shows it again
	}
	return nil
}

// fill sets a request's fields from the path, and from the values of a query or a form.
// A blank value is one that was left out, since a browser sends them all.
func (c *call) fill(request any, values url.Values, places ...api.Place) error {
	for _, field := range api.Fields(request) {
		if field.In == api.InPath {
			if err := field.Parse(field.Key, c.r.PathValue(field.Key)); err != nil {
				return deny(http.StatusNotFound, "%s", err)
			}
		}
		if !slices.Contains(places, field.In) {
			continue
		}
		for _, text := range values[field.Key] {
			if text == "" {
				continue
			}
			if err := field.Parse(field.Key, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) readAddress(request any) error { return c.fill(request, c.r.URL.Query(), api.InQuery) }

// readMessage reads a request of the API, and leaves a file to be streamed.
func (c *call) readMessage(request any) error {
	if err := c.readAddress(request); err != nil {
		return err
	}
	if upload := api.UploadOf(request); upload != nil {
		if strings.HasPrefix(c.r.Header.Get("Content-Type"), "multipart/") {
			return deny(http.StatusBadRequest, "send the %s itself as the body, not a form; with curl, use --data-binary @FILE", upload.Key)
		}
		err := c.limitBody(upload.MaxBytes, uploadTime)
		*upload.Content = c.r.Body
		return err
	}
	if !api.TakesJSON(request) {
		return nil
	}
	if err := c.limitBody(maxFormBytes, formTime); err != nil {
		return err
	}
	decoder := json.NewDecoder(c.r.Body)
	decoder.DisallowUnknownFields() // a misspelt condition would widen a selection
	if err := decoder.Decode(request); err != nil {
		return unreadable(err)
	}
	return nil
}

// readForm reads the same request from a page's form.
func (c *call) readForm(request any) error {
	var err error
	if upload := api.UploadOf(request); upload != nil {
		err = c.openUploadForm(request, upload)
	} else {
		err = c.parseForm()
	}
	if err != nil {
		return err
	}
	values := url.Values{}
	for _, field := range api.Fields(request) {
		for _, text := range c.sent[field.Key] {
			text = strings.TrimSpace(text)
			if _, err := time.Parse("2006-01-02T15:04", text); err == nil && field.IsTime() {
				text += ":00Z" // a browser gives no zone, and the pages ask for UTC
			}
			values.Add(field.Key, text)
		}
	}
	return c.fill(request, values, api.InQuery, api.InJSON, api.InForm)
}

func (c *call) openUploadForm(request any, upload *api.File) error {
	name, content, err := c.formFile(upload.Key, upload.MaxBytes)
	if err != nil {
		return err
	}
	*upload.Content = content
	if submit, ok := request.(*api.SubmitRequest); ok {
		c.sent.Set("trial", c.query("trial")) // it is in the address, since a form's buttons come after its file
		c.sent.Set("file_name", name)
		submit.FromPerson = true
	}
	return nil
}

// formFile reads a form's fields up to its file, which it leaves to be streamed. The file must so come last.
func (c *call) formFile(field string, maxBytes int64) (name string, content io.Reader, err error) {
	const mostFields = 8
	if err := c.limitBody(maxBytes+maxFormBytes, uploadTime); err != nil {
		return "", nil, err
	}
	form, err := c.r.MultipartReader()
	if err != nil {
		return "", nil, unreadable(err)
	}
	c.sent = url.Values{}
	for range mostFields {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", nil, unreadable(err)
		}
		if part.FormName() == field {
			return part.FileName(), clientBody{part}, nil
		}
		value, err := io.ReadAll(io.LimitReader(part, maxFormBytes))
		if err != nil {
			return "", nil, unreadable(err)
		}
		c.sent.Set(part.FormName(), string(value))
	}
	return "", nil, deny(http.StatusBadRequest, "the form has no %s", field)
}
