// Package web serves the pages, and the operations of package api as JSON routes and as forms.
package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/httprate"
	"go.uber.org/zap"

	"graderd/internal/api"
	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/rounds"
	"graderd/store"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options are what the handler works with.
type Options struct {
	Store   *store.Store
	Intake  intake.Intake
	Inbox   rounds.Inbox
	Config  config.HTTP
	Log     *zap.Logger
	Version string
	BuiltIn []contest.Runtime // the versions of flopscope that need not be added
	// PromisedWait is the setting serving.promised_wait_s.
	PromisedWait float64
}

type server struct {
	Options
	limiter *httprate.RateLimiter
	origins *http.CrossOriginProtection
	tokens  knownTokens
	uploads uploads
	service *api.Service
}

// New returns the handler of every page and of /api/v1.
func New(options Options) http.Handler {
	s := &server{
		Options: options,
		limiter: httprate.NewRateLimiter(options.Config.RequestsPerMinute, time.Minute),
		origins: http.NewCrossOriginProtection(),
		uploads: uploads{byToken: map[int64]int{}},
		service: &api.Service{Store: options.Store, Intake: options.Intake, Inbox: options.Inbox, BuiltIn: options.BuiltIn, PromisedWait: options.PromisedWait},
	}
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, s.handler(r))
	}
	mux.Handle("/", s.handler(route{"/", api.Anyone, (*call).noRoute}))
	return mux
}

func (s *server) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		// With no-referrer, a form's Origin would be null, and over plain HTTP that is all that vouches for it.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		c := &call{server: s, w: w, r: r, ctx: r.Context(), began: time.Now(), api: strings.HasPrefix(strings.TrimPrefix(r.URL.Path, "/aicrowd"), "/api/")}
		err := c.admit(route.access)
		if err == nil {
			err = route.serve(c)
		}
		if err != nil {
			c.fail(err)
		}
		// The path is never logged, as it may hold a link's key.
		s.Log.Debug("request", zap.String("route", route.pattern), zap.Int("status", c.status), zap.Duration("took", time.Since(c.began)))
	}
}
