package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/rescore"
	"graderd/internal/review"
	"graderd/store"
)

const longestWhy = 500

// An order is what an admin asks for, in JSON or in a form. Each route reads the fields that it needs.
type order struct {
	Why         string            `json:"why"`
	Submission  string            `json:"submission"`
	Rescore     int64             `json:"rescore"`
	Only        string            `json:"only"`
	From        string            `json:"from"`
	To          string            `json:"to"`
	Selection   contest.Selection `json:"selection"`
	Reuse       bool              `json:"reuse"`
	Rules       string            `json:"rules"` // a rulebook's text
	Drop        []string          `json:"drop"`
	Before      *time.Time        `json:"before"`
	At          *time.Time        `json:"at"`
	Restore     bool              `json:"restore"`
	Participant string            `json:"participant"`
	Settings    settings          `json:"settings"`
	Unrank      bool              `json:"unrank"`
	PublicTruth bool              `json:"public_truth"`
	With        []string          `json:"with"`
	Digest      string            `json:"digest"`
	Kind        review.Kind       `json:"kind"`
	Findings    []string          `json:"findings"`

	form          string     // tells a form that is sent twice from two forms
	shownDeadline *time.Time // zero if the form's page had none
	act           store.Act
}

// ordered reads the order for an action, which must give a reason for the audit log.
func ordered[T any](action func(*call, order) (T, error)) func(*call) (T, error) {
	return func(c *call) (none T, err error) {
		read := c.formOrder
		if c.api {
			read = c.jsonOrder
		}
		o, err := read()
		if err != nil {
			return none, err
		}
		if o.act, err = c.act(o.Why); err != nil {
			return none, err
		}
		return action(c, o)
	}
}

func (c *call) act(why string) (store.Act, error) {
	act := store.Act{Who: c.token.Name, Why: strings.TrimSpace(why)}
	if c.local == nil && (act.Why == "" || utf8.RuneCountInString(act.Why) > longestWhy) {
		return act, deny(http.StatusBadRequest, "say why, for the audit log, in 1 to %d characters", longestWhy)
	}
	return act, nil
}

func (c *call) jsonOrder() (o order, err error) {
	if err := c.limitBody(maxFormBytes, formTime); err != nil {
		return o, err
	}
	var body bytes.Buffer
	decoder := json.NewDecoder(io.TeeReader(c.r.Body, &body))
	decoder.DisallowUnknownFields() // a misspelt condition would widen a selection
	if err := decoder.Decode(&o); err != nil {
		return o, unreadable(err)
	}
	var given struct{ Selection struct{ Participant *string } }
	if err := json.NewDecoder(&body).Decode(&given); err != nil {
		return o, unreadable(err)
	}
	// A script's unset variable must not pass for a condition that was left out.
	if name := given.Selection.Participant; name != nil && strings.TrimSpace(*name) == "" {
		return o, rescore.EmptyCondition("participant")
	}
	return o, nil
}

func (c *call) field(name string) string { return strings.TrimSpace(c.r.PostForm.Get(name)) }

// formOrder takes a blank field for one that was left out, since a browser sends them all.
func (c *call) formOrder() (o order, err error) {
	if err := c.parseForm(); err != nil {
		return o, err
	}
	field := c.field
	o = order{Why: field("why"), Submission: field("submission"), Only: field("only"), From: field("from"), To: field("to")}
	words := func(name string) []string { return strings.Fields(strings.ReplaceAll(field(name), ",", " ")) }
	o.Reuse, o.Rules, o.Drop, o.form = field("reuse") != "", field("rules"), words("drop"), field("form")
	if field("rescore") != "" {
		if o.Rescore, err = strconv.ParseInt(field("rescore"), 10, 64); err != nil {
			return o, deny(http.StatusBadRequest, "rescore is %.40q; it must be a re-score's number", field("rescore"))
		}
	}
	o.Selection = contest.Selection{Participant: field("participant"), Best: field("best") != "", Nominated: field("nominated") != ""}
	o.Participant, o.Restore = field("participant"), field("restore") != ""
	o.Unrank, o.PublicTruth, o.With = field("unrank") != "", field("public_truth") != "", c.r.PostForm["with"]
	o.Digest, o.Kind, o.Findings = field("digest"), review.Kind(field("kind")), c.r.PostForm["findings"]
	if c.r.PostForm.Has("shown_deadline") {
		shown, err := input.Time("shown_deadline", field("shown_deadline"))
		if err != nil {
			return o, err
		}
		o.shownDeadline = cmp.Or(shown, &time.Time{})
	}
	if at := field("at"); at != "" {
		parsed, err := time.Parse("2006-01-02T15:04", at)
		if o.At = &parsed; err != nil {
			return o, deny(http.StatusBadRequest, "the time is %.40q; it must be one such as 2026-07-31T12:00, in UTC", at)
		}
	}
	if ids := words("ids"); len(ids) > 0 {
		o.Selection.IDs = ids
	} else if field("ids") != "" {
		return o, rescore.EmptyCondition("ids")
	}
	for name, day := range map[string]**time.Time{"since": &o.Selection.Since, "until": &o.Selection.Until, "before": &o.Before} {
		if field(name) == "" {
			continue
		}
		parsed, err := time.Parse(time.DateOnly, field(name))
		if err != nil {
			return o, deny(http.StatusBadRequest, "%s is %.40q; it must be a date such as 2026-07-31", name, field(name))
		}
		*day = &parsed
	}
	return o, nil
}
