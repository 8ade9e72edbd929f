package web

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"

	"graderd/internal/rounds"
)

// A refusal is why a form was not taken. The form's page is then shown again, with the reason and with what was typed.
type refusal struct {
	Message string
	Address string // of the page
	status  int
	form    string // the last part of its action's path
	values  url.Values
}

// Sent gives a form the values with which it was refused. Other forms get none.
func (f frame) Sent(form string) url.Values {
	if f.Refusal.form != form {
		return nil
	}
	return f.Refusal.values
}

// A home is the page that a form is on. Its address may use the path values of the form's action.
type home struct {
	address string
	serve   func(*call) error
}

var pathValue = regexp.MustCompile(`\{\w+\}`)

// then makes a form's route from its action and the page to see afterwards.
func then[T any](action func(*call) (T, error), next func(T) string, h home) func(*call) error {
	return h.form(func(c *call) error {
		done, err := action(c)
		if err == nil {
			c.redirect(next(done))
		}
		return err
	})
}

// stay is then for a form that leads back to its own page.
func stay[T any](action func(*call) (T, error), h home) func(*call) error {
	return func(c *call) error { return then(action, func(T) string { return h.of(c) }, h)(c) }
}

func (h home) of(c *call) string {
	return pathValue.ReplaceAllStringFunc(h.address, func(name string) string { return url.PathEscape(c.r.PathValue(name[1 : len(name)-1])) })
}

// form shows the page again if serve refuses.
func (h home) form(serve func(*call) error) func(*call) error {
	return func(c *call) error {
		err := serve(c)
		if err == nil {
			return nil
		}
		status := statusOf(err)
		if status == http.StatusInternalServerError {
			return err
		}
		if errors.Is(err, rounds.ErrStalePage) {
			c.sent = url.Values{"why": c.sent["why"]}
		}
		address := h.of(c)
		c.refusal = refusal{messageOf(err), address, status, path.Base(c.r.URL.Path), c.sent}
		page, _ := url.Parse(address) // its parts are escaped
		if c.r = c.r.Clone(c.ctx); page != nil {
			c.r.URL = page
		}
		if h.serve(c) != nil { // its page is missing too
			c.refusal = refusal{}
			return err
		}
		return nil
	}
}
