package web

import "net/http"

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
	{"GET /{$}", anyone, show("home", (*call).rounds)},
	{"GET /assets/{file}", anyone, (*call).asset},
	{"GET /login", anyone, (*call).loginPage},
	{"POST /login", anyone, (*call).login},
	{"POST /logout", anyone, (*call).logout},
	{"GET /rounds/{name}", anyone, show("leaderboard", (*call).leaderboardPage)},
	{"GET /rounds/{name}/leaderboard.csv", anyone, (*call).leaderboardCSV},
	{"GET /rounds/{name}/rules.toml", anyone, (*call).rulesFile},
	{"GET /r/{id}/{key}", anyone, show("submission", presented((*call).linkedReport))},
	{"GET /submissions", anyToken, show("submissions", (*call).submissionsPage)},
	{"POST /submissions", anyToken, (*call).uploadForm},
	{"GET /submissions/{id}", anyToken, show("submission", presented((*call).report))},
	{"POST /admin/submissions/{id}/disqualify", adminOnly, then(disqualify, toAdminView)},
	{"POST /admin/submissions/{id}/reinstate", adminOnly, then(reinstate, toAdminView)},
	{"GET /admin/queue", adminOnly, show("queue", (*call).queue)},
	{"POST /admin/queue/retry", adminOnly, then(ordered((*call).retry), toQueue)},
	{"POST /admin/queue/cancel", adminOnly, then(ordered((*call).cancel), toQueue)},
	{"GET /admin/rescores", adminOnly, show("rescores", (*call).rescoresPage)},
	{"POST /admin/rescores", adminOnly, then(ordered((*call).startRescore), toPreview)},
	{"GET /admin/rescores/{id}", adminOnly, show("preview", (*call).previewPage)},
	{"GET /admin/rescores/{id}/preview.csv", adminOnly, (*call).previewCSV},
	{"POST /admin/rescores/{id}/apply", adminOnly, then(applyRescore, toPreview)},
	{"POST /admin/rescores/{id}/cancel", adminOnly, then(cancelRescore, toPreview)},
	{"POST /admin/rescores/{id}/revert", adminOnly, then(revertRescore, toPreview)},

	{"GET /api/v1/openapi.yaml", anyone, (*call).openAPI},
	{"GET /api/v1/rounds", anyone, answer(http.StatusOK, (*call).rounds)},
	{"GET /api/v1/rounds/{name}", anyone, answer(http.StatusOK, (*call).round)},
	{"GET /api/v1/rounds/{name}/leaderboard", anyone, answer(http.StatusOK, (*call).leaderboard)},
	{"GET /api/v1/submissions", anyToken, answer(http.StatusOK, (*call).submissions)},
	{"POST /api/v1/submissions", anyToken, answer(http.StatusAccepted, (*call).upload)},
	{"GET /api/v1/submissions/{id}", anyToken, answer(http.StatusOK, (*call).report)},
	{"POST /api/v1/submissions/{id}/disqualify", adminOnly, answer(http.StatusOK, disqualify)},
	{"POST /api/v1/submissions/{id}/reinstate", adminOnly, answer(http.StatusOK, reinstate)},
	{"GET /api/v1/queue", adminOnly, answer(http.StatusOK, (*call).queue)},
	{"POST /api/v1/queue/retry", adminOnly, answer(http.StatusOK, ordered((*call).retry))},
	{"POST /api/v1/queue/cancel", adminOnly, answer(http.StatusOK, ordered((*call).cancel))},
	{"GET /api/v1/rescores", adminOnly, answer(http.StatusOK, (*call).rescores)},
	{"POST /api/v1/rescores", adminOnly, answer(http.StatusCreated, ordered((*call).startRescore))},
	{"GET /api/v1/rescores/{id}", adminOnly, answer(http.StatusOK, (*call).preview)},
	{"POST /api/v1/rescores/{id}/apply", adminOnly, answer(http.StatusOK, applyRescore)},
	{"POST /api/v1/rescores/{id}/cancel", adminOnly, answer(http.StatusOK, cancelRescore)},
	{"POST /api/v1/rescores/{id}/revert", adminOnly, answer(http.StatusOK, revertRescore)},
	{"GET /api/v1/audit", adminOnly, answer(http.StatusOK, (*call).audit)},
}
