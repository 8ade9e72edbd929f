// Package api declares what can be asked of a grader. An operation is a Spec, a typed request and one body.
// Its JSON route, its forms, its command, the client's call and the OpenAPI description all follow from that declaration.
package api

import (
	"context"
	"fmt"
	"reflect"

	"graderd/internal/report"
)

// Prefix begins the path of every JSON route.
const Prefix = "/api/v1"

// An Access is who may call an operation.
type Access int

// The strictest is the zero value, so that a Spec which says nothing lets only admins in.
const (
	Admins Access = iota
	AnyToken
	Anyone
)

// A Spec says how an operation is reached.
type Spec struct {
	Route   string // a method, and a path under Prefix
	Access  Access
	Status  int    // of success; 200 if it is not set
	Summary string // for the description and the command's help
	Details string
	// MediaType is that of an answer which is a Download.
	MediaType string
	// Command is the usage of a command that only calls the operation and says its Outcome, such as "round open NAME".
	// A command that does more is written in cmd/graderd.
	Command, Example string
	Forms            []Form
}

// A Form is a route that a page posts to. Page is that page's address, which may use the path values of Action.
type Form struct{ Action, Page string }

// An Outcome is what a command or a form tells its user once the operation is done.
type Outcome struct {
	Text     string
	Warnings []string
	Page     string // to see next, if it is not the form's own
	// Unless Secrets is nil, the form's page is its answer, since what leads to another page is stored in the browser.
	Secrets report.NewTokens `json:"-"`
}

func said(format string, args ...any) Outcome { return Outcome{Text: fmt.Sprintf(format, args...)} }

// An Endpoint is an operation without its types, for code that treats all alike. Its requests are pointers.
type Endpoint struct {
	Spec
	Request, Answer reflect.Type
	Outcome         func(request, answer any) Outcome
	body            func(context.Context, *Caller, any) (any, error)
}

// All holds every operation that is declared.
var All []*Endpoint

// NewRequest makes an empty request.
func (e *Endpoint) NewRequest() any { return reflect.New(e.Request).Interface() }

// Invoke checks a request against its tags, and runs the body. Whoever makes the Caller must have checked the Access.
func (e *Endpoint) Invoke(ctx context.Context, c *Caller, request any) (any, error) {
	for _, field := range Fields(request) {
		if err := field.check(c); err != nil {
			return nil, err
		}
	}
	return e.body(ctx, c, request)
}

// An Operation is an Endpoint with its types.
type Operation[Request, Answer any] struct{ *Endpoint }

func declare[Request, Answer any](spec Spec, body func(context.Context, *Caller, Request) (Answer, error)) Operation[Request, Answer] {
	e := &Endpoint{Spec: spec, Request: reflect.TypeFor[Request](), Answer: reflect.TypeFor[Answer]()}
	e.Outcome = func(any, any) Outcome { return said("It is done.") }
	e.body = func(ctx context.Context, c *Caller, request any) (any, error) {
		return body(ctx, c, *request.(*Request))
	}
	All = append(All, e)
	return Operation[Request, Answer]{e}
}

// then gives the operation its Outcome.
func (op Operation[Request, Answer]) then(outcome func(Request, Answer) Outcome) Operation[Request, Answer] {
	op.Outcome = func(request, answer any) Outcome { return outcome(*request.(*Request), answer.(Answer)) }
	return op
}

// Call is Invoke with types.
func (op Operation[Request, Answer]) Call(ctx context.Context, c *Caller, request Request) (Answer, error) {
	answer, err := op.Invoke(ctx, c, &request)
	typed, _ := answer.(Answer) // an error may come without one
	return typed, err
}
