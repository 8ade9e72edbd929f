package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"graderd/internal/api"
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

// Filled is Sent for a form that a link may fill in, by naming it in the query. Nobody's reason comes from a link.
func (f frame) Filled(form string) url.Values {
	if f.query.Get("fill") != form {
		return f.Sent(form)
	}
	values := maps.Clone(f.query)
	values.Del("why")
	return values
}

var pathValue = regexp.MustCompile(`\{\w+\}`)

// serveForm runs an operation for a form. It leads on to a page that tells the outcome, or shows the form's own page again with the refusal.
func serveForm(e *api.Endpoint, form api.Form, showPage func(*call) error) func(*call) error {
	return func(c *call) error {
		address := pathValue.ReplaceAllStringFunc(form.Page, func(name string) string {
			return url.PathEscape(c.r.PathValue(strings.Trim(name, "{}")))
		})
		request, answer, err := c.run(e, c.readForm)
		if err != nil {
			return c.refuseForm(err, address, showPage)
		}
		if download, ok := answer.(api.Download); ok {
			return c.stream(download, e.MediaType)
		}
		outcome := e.Outcome(request, answer)
		outcome.Page = cmp.Or(outcome.Page, address)
		if outcome.Secrets != nil {
			c.done = outcome
			return c.showInPlace(address, showPage)
		}
		c.leaveOutcome(outcome)
		c.redirect(outcome.Page)
		return nil
	}
}

func (c *call) refuseForm(err error, address string, showPage func(*call) error) error {
	status := statusOf(err)
	if status == http.StatusInternalServerError {
		return err
	}
	if errors.Is(err, rounds.ErrStalePage) {
		c.sent = url.Values{"why": c.sent["why"]}
	}
	c.refusal = refusal{messageOf(err), address, status, path.Base(c.r.URL.Path), c.sent}
	if c.showInPlace(address, showPage) != nil { // its page is missing too
		c.refusal = refusal{}
		return err
	}
	return nil
}

// showInPlace answers a form with the page at an address.
func (c *call) showInPlace(address string, showPage func(*call) error) error {
	page, err := url.Parse(address)
	if err != nil {
		return err
	}
	c.r = c.r.Clone(c.ctx)
	c.r.URL = page
	return showPage(c)
}
