package web

import (
	"cmp"
	"net/http"

	"go.uber.org/zap"

	"graderd/internal/api"
)

// run reads an operation's request, and calls it.
func (c *call) run(e *api.Endpoint, read func(request any) error) (request, answer any, err error) {
	request = e.NewRequest()
	if err := read(request); err != nil {
		return nil, nil, err
	}
	invoke := func() error {
		answer, err = e.Invoke(c.ctx, c.caller(), request)
		return err
	}
	if api.UploadOf(request) != nil {
		err = c.uploading(invoke)
	} else {
		err = invoke()
	}
	return request, answer, err
}

func serveJSON(e *api.Endpoint) func(*call) error {
	return func(c *call) error {
		_, answer, err := c.run(e, c.readMessage)
		if err != nil {
			return err
		}
		if download, ok := answer.(api.Download); ok {
			return c.stream(download, e.MediaType)
		}
		if receipt, ok := answer.(interface{ Address() string }); ok {
			c.w.Header().Set("Location", api.Prefix+receipt.Address())
		}
		return c.json(cmp.Or(e.Status, http.StatusOK), answer)
	}
}

func (c *call) stream(download api.Download, mediaType string) error {
	c.attach(download.Name)
	c.w.Header().Set("Content-Type", mediaType)
	c.status = http.StatusOK
	if err := download.Write(c.w); err != nil {
		if c.ctx.Err() == nil {
			c.Log.Error("could not send a file", zap.String("route", c.r.Pattern), zap.Error(err))
		}
		panic(http.ErrAbortHandler) // or half a file would pass for a whole one
	}
	return nil
}

// ask calls an operation for a page, with what the page's address adds to the request.
func ask[Request, Answer any](c *call, op api.Operation[Request, Answer], request Request) (none Answer, err error) {
	if err := c.readAddress(&request); err != nil {
		return none, err
	}
	return op.Call(c.ctx, c.caller(), request)
}

// answerOf finds the data of a page that shows one operation's answer.
func answerOf[Request, Answer any](op api.Operation[Request, Answer]) func(*call) (Answer, error) {
	return func(c *call) (Answer, error) {
		var empty Request
		return ask(c, op, empty)
	}
}
