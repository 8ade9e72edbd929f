package web

import (
	"net/http"

	"graderd/store"
)

// An access is who may use a route.
type access int

const (
	anyone access = iota
	anyToken
	adminOnly
)

type route struct {
	pattern string
	access  access
	serve   func(*call) error
}

var routes = []route{
	{"GET /api/v1/rounds", anyone, answer(http.StatusOK, (*call).rounds)},
	{"GET /api/v1/rounds/{name}", anyone, answer(http.StatusOK, (*call).round)},
	{"GET /api/v1/rounds/{name}/leaderboard", anyone, answer(http.StatusOK, (*call).leaderboard)},
	{"GET /api/v1/submissions", anyToken, answer(http.StatusOK, (*call).submissions)},
	{"POST /api/v1/submissions", anyToken, answer(http.StatusAccepted, (*call).upload)},
	{"GET /api/v1/submissions/{id}", anyToken, answer(http.StatusOK, (*call).report)},
	{"GET /api/v1/queue", adminOnly, answer(http.StatusOK, (*call).queue)},
	{"POST /api/v1/queue/retry", adminOnly, answer(http.StatusOK, ordered((*call).retry))},
	{"POST /api/v1/queue/cancel", adminOnly, answer(http.StatusOK, ordered((*call).cancel))},
	{"GET /api/v1/rescores", adminOnly, answer(http.StatusOK, (*call).rescores)},
	{"POST /api/v1/rescores", adminOnly, answer(http.StatusCreated, ordered((*call).startRescore))},
	{"GET /api/v1/rescores/{id}", adminOnly, answer(http.StatusOK, (*call).preview)},
	{"POST /api/v1/rescores/{id}/apply", adminOnly, answer(http.StatusOK, ordered(conclude((*store.Store).ApplyRescore)))},
	{"POST /api/v1/rescores/{id}/cancel", adminOnly, answer(http.StatusOK, ordered(conclude((*store.Store).CancelRescore)))},
	{"POST /api/v1/rescores/{id}/revert", adminOnly, answer(http.StatusOK, ordered(conclude((*store.Store).RevertRescore)))},
	{"GET /api/v1/audit", adminOnly, answer(http.StatusOK, (*call).audit)},
}
