package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"time"

	"go.uber.org/zap"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

// A call is one request, and who made it.
type call struct {
	*server
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context
	began   time.Time
	api     bool
	token   contest.Token // zero without a valid one
	status  int
	sent    url.Values // the fields of its form
	refusal refusal
	done    api.Outcome // of a form that is answered in place
}

func (c *call) caller() *api.Caller {
	return &api.Caller{Service: c.service, Token: c.token, Arrived: c.began}
}

// A denial is a refusal with a status of its own.
type denial struct {
	status  int
	message string
}

func (d denial) Error() string { return d.message }

func deny(status int, format string, args ...any) error {
	return denial{status, fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	if d, ok := errors.AsType[denial](err); ok {
		return d.status
	}
	switch {
	case errors.Is(err, contest.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, contest.ErrConflict), errors.Is(err, contest.ErrClosed):
		return http.StatusConflict
	case errors.Is(err, contest.ErrBanned), errors.Is(err, api.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, contest.ErrQuota):
		return http.StatusTooManyRequests
	case errors.Is(err, contest.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case contest.IsRefusal(err):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func messageOf(err error) string {
	if d, ok := errors.AsType[denial](err); ok {
		return d.message // without what the callers in between were doing
	}
	return err.Error()
}

// fail shows a refusal as it is. Of our own faults it says nothing, but to the log.
func (c *call) fail(err error) {
	status, message := statusOf(err), messageOf(err)
	switch status {
	case http.StatusInternalServerError:
		message = "the grader has a fault of its own; try again shortly"
		if c.ctx.Err() == nil {
			c.Log.Error("request failed", zap.String("route", c.r.Pattern), zap.Error(err))
		}
	case http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	switch {
	case c.api:
		err = c.json(status, api.Error{Error: message})
	case status == http.StatusUnauthorized:
		err = c.page(status, c.frame("login", loginPage{Problem: message, Next: c.afterLogin()}))
	default:
		err = c.page(status, c.frame("error", struct{ Title, Message string }{http.StatusText(status), message}))
	}
	if err != nil {
		c.Log.Error("could not show an error", zap.Error(err))
	}
}

func (c *call) noRoute() error {
	return deny(http.StatusNotFound, "there is nothing to %.10s at this address", c.r.Method)
}

// send renders the whole body first, so that a fault cannot leave half an answer.
func (c *call) send(status int, contentType string, render func(io.Writer) error) error {
	var body bytes.Buffer
	if err := render(&body); err != nil {
		return err
	}
	c.status = status
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	_, _ = body.WriteTo(c.w) // fails only if the client has gone
	return nil
}

func (c *call) json(status int, v any) error {
	return c.send(status, "application/json", func(w io.Writer) error { return report.JSON(w, v) })
}

const csvType = "text/csv; charset=utf-8"

func (c *call) attach(name string) {
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func (c *call) download(name, contentType string, render func(io.Writer) error) error {
	c.attach(name)
	return c.send(http.StatusOK, contentType, render)
}
