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

// The pages that have forms.
var (
	submissionsHome = home{"/submissions", show("submissions", (*call).submissionsPage)}
	adminViewHome   = home{"/submissions/{id}?view=admin", show("submission", presented((*call).report))}
	submissionHome  = home{"/submissions/{id}", adminViewHome.serve}
	evidenceHome    = home{"/admin/review/{id}", show("evidence", (*call).evidence)}
	bansHome        = home{"/admin/participants", show("participants", (*call).bans)}
	queueHome       = home{"/admin/queue", show("queue", (*call).queuePage)}
	rescoresHome    = home{"/admin/rescores", show("rescores", (*call).rescoresPage)}
	previewHome     = home{"/admin/rescores/{id}", show("preview", (*call).previewPage)}
	manageHome      = home{"/admin/rounds/{name}", show("manage", (*call).managePage)}
)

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
	{"GET /submissions", anyToken, submissionsHome.serve},
	{"POST /submissions", anyToken, then((*call).uploadForm, toSubmission, submissionsHome)},
	{"GET /submissions/{id}", anyToken, adminViewHome.serve},
	{"POST /admin/submissions/{id}/disqualify", adminOnly, stay(disqualify, adminViewHome)},
	{"POST /admin/submissions/{id}/reinstate", adminOnly, stay(reinstate, adminViewHome)},
	{"POST /submissions/{id}/nominate", anyToken, stay(nominate, submissionHome)},
	{"POST /submissions/{id}/unnominate", anyToken, stay(unnominate, submissionHome)},
	{"POST /submissions/{id}/withdraw", anyToken, stay(withdraw, submissionHome)},
	{"POST /submissions/{id}/promote", anyToken, then((*call).promote, toSummarized, submissionHome)},
	{"GET /compare", anyToken, show("compare", (*call).comparisonPage)},
	{"GET /admin/review", adminOnly, show("review", (*call).desk)},
	{"GET /admin/review/{id}", adminOnly, evidenceHome.serve},
	{"POST /admin/review/{id}/clear", adminOnly, stay(clearFindings, evidenceHome)},
	{"POST /admin/review/{id}/reopen", adminOnly, stay(reopen, evidenceHome)},
	{"POST /admin/review/{id}/disqualify", adminOnly, stay(disqualify, evidenceHome)},
	{"POST /admin/review/{id}/reinstate", adminOnly, stay(reinstate, evidenceHome)},
	{"GET /admin/participants", adminOnly, bansHome.serve},
	{"POST /admin/participants/ban", adminOnly, stay(ban, bansHome)},
	{"POST /admin/participants/unban", adminOnly, stay(unban, bansHome)},
	{"POST /admin/participants/erase", adminOnly, then(erase, toAudit, bansHome)},
	{"GET /admin/audit", adminOnly, show("audit", (*call).audit)},
	{"GET /admin/queue", adminOnly, queueHome.serve},
	{"POST /admin/queue/retry", adminOnly, stay(ordered((*call).retry), queueHome)},
	{"POST /admin/queue/cancel", adminOnly, stay(ordered((*call).cancel), queueHome)},
	{"GET /admin/rescores", adminOnly, rescoresHome.serve},
	{"POST /admin/rescores", adminOnly, then(ordered((*call).startRescore), toPreview, rescoresHome)},
	{"GET /admin/rescores/{id}", adminOnly, previewHome.serve},
	{"GET /admin/rescores/{id}/preview.csv", adminOnly, (*call).previewCSV},
	{"POST /admin/rescores/{id}/apply", adminOnly, then(applyRescore, toPreview, previewHome)},
	{"POST /admin/rescores/{id}/cancel", adminOnly, then(cancelRescore, toPreview, previewHome)},
	{"POST /admin/rescores/{id}/revert", adminOnly, then(revertRescore, toPreview, previewHome)},
	{"GET /admin/rounds/{name}", adminOnly, manageHome.serve},
	{"POST /admin/rounds/{name}/amend", adminOnly, then(ordered((*call).amend), toPreview, manageHome)},
	{"POST /admin/rounds/{name}/predictions/drop", adminOnly, stay(ordered((*call).dropPredictions), manageHome)},
	{"POST /admin/rounds/{name}/settings", adminOnly, stay(setRound, manageHome)},
	{"POST /admin/rounds/{name}/close", adminOnly, stay(closeRound, manageHome)},
	{"POST /admin/rounds/{name}/open", adminOnly, stay(openRound, manageHome)},
	{"POST /admin/rounds/{name}/unseal", adminOnly, stay(unsealRound, manageHome)},
	{"POST /admin/rounds/{name}/publish", adminOnly, manageHome.form((*call).publish)},
	{"GET /admin/rounds/{name}/official", adminOnly, show("official", (*call).official)},
	{"GET /admin/rounds/{name}/official.csv", adminOnly, (*call).officialCSV},

	{"GET /api/v1/openapi.yaml", anyone, (*call).openAPI},
	{"GET /api/v1/rounds", anyone, answer(http.StatusOK, (*call).rounds)},
	{"GET /api/v1/rounds/{name}", anyone, answer(http.StatusOK, (*call).round)},
	{"GET /api/v1/rounds/{name}/leaderboard", anyone, answer(http.StatusOK, (*call).leaderboard)},
	{"POST /api/v1/rounds/{name}/amend", adminOnly, answer(http.StatusCreated, ordered((*call).amend))},
	{"POST /api/v1/rounds/{name}/predictions/drop", adminOnly, answer(http.StatusOK, ordered((*call).dropPredictions))},
	{"POST /api/v1/rounds/{name}/imports", adminOnly, answer(http.StatusAccepted, (*call).importOne)},
	{"GET /api/v1/rounds/{name}/check", adminOnly, answer(http.StatusOK, (*call).check)},
	{"GET /api/v1/rounds/{name}/official", adminOnly, answer(http.StatusOK, (*call).official)},
	{"GET /api/v1/rounds/{name}/nominations", anyToken, answer(http.StatusOK, (*call).nominees)},
	{"GET /api/v1/rounds/{name}/quota", anyToken, answer(http.StatusOK, (*call).quota)},
	{"POST /api/v1/rounds/{name}/settings", adminOnly, answer(http.StatusOK, setRound)},
	{"POST /api/v1/rounds/{name}/close", adminOnly, answer(http.StatusOK, closeRound)},
	{"POST /api/v1/rounds/{name}/open", adminOnly, answer(http.StatusOK, openRound)},
	{"POST /api/v1/rounds/{name}/unseal", adminOnly, answer(http.StatusOK, unsealRound)},
	{"POST /api/v1/rounds/{name}/publish", adminOnly, (*call).publish},
	{"GET /api/v1/runtimes", adminOnly, answer(http.StatusOK, (*call).runtimes)},
	{"GET /api/v1/submissions", anyToken, answer(http.StatusOK, (*call).submissions)},
	{"POST /api/v1/submissions", anyToken, answer(http.StatusAccepted, (*call).upload)},
	{"GET /api/v1/submissions/{id}", anyToken, answer(http.StatusOK, (*call).report)},
	{"POST /api/v1/submissions/{id}/disqualify", adminOnly, answer(http.StatusOK, disqualify)},
	{"POST /api/v1/submissions/{id}/reinstate", adminOnly, answer(http.StatusOK, reinstate)},
	{"POST /api/v1/submissions/{id}/nominate", anyToken, answer(http.StatusOK, nominate)},
	{"POST /api/v1/submissions/{id}/unnominate", anyToken, answer(http.StatusOK, unnominate)},
	{"POST /api/v1/submissions/{id}/withdraw", anyToken, answer(http.StatusOK, withdraw)},
	{"POST /api/v1/submissions/{id}/promote", anyToken, answer(http.StatusAccepted, (*call).promote)},
	{"GET /api/v1/submissions/{id}/evidence", adminOnly, answer(http.StatusOK, (*call).evidence)},
	{"POST /api/v1/submissions/{id}/clear", adminOnly, answer(http.StatusOK, clearFindings)},
	{"POST /api/v1/submissions/{id}/reopen", adminOnly, answer(http.StatusOK, reopen)},
	{"GET /api/v1/compare", anyToken, answer(http.StatusOK, (*call).comparison)},
	{"GET /api/v1/review", adminOnly, answer(http.StatusOK, (*call).desk)},
	{"GET /api/v1/bans", adminOnly, answer(http.StatusOK, (*call).bans)},
	{"POST /api/v1/participants/ban", adminOnly, answer(http.StatusOK, ban)},
	{"POST /api/v1/participants/unban", adminOnly, answer(http.StatusOK, unban)},
	{"POST /api/v1/participants/erase", adminOnly, answer(http.StatusOK, erase)},
	{"GET /api/v1/queue", adminOnly, answer(http.StatusOK, (*call).queue)},
	{"POST /api/v1/queue/retry", adminOnly, answer(http.StatusOK, ordered((*call).retry))},
	{"POST /api/v1/queue/cancel", adminOnly, answer(http.StatusOK, ordered((*call).cancel))},
	{"GET /api/v1/rescores", adminOnly, answer(http.StatusOK, (*call).rescores)},
	{"POST /api/v1/rescores", adminOnly, answer(http.StatusCreated, ordered((*call).startRescore))},
	{"GET /api/v1/rescores/{id}", adminOnly, answer(http.StatusOK, (*call).previewAnswer)},
	{"GET /api/v1/rescores/{id}/progress", adminOnly, answer(http.StatusOK, (*call).progress)},
	{"POST /api/v1/rescores/{id}/apply", adminOnly, answer(http.StatusOK, applyRescore)},
	{"POST /api/v1/rescores/{id}/cancel", adminOnly, answer(http.StatusOK, cancelRescore)},
	{"POST /api/v1/rescores/{id}/revert", adminOnly, answer(http.StatusOK, revertRescore)},
	{"GET /api/v1/audit", adminOnly, answer(http.StatusOK, (*call).audit)},

	{"GET " + whestPrefix + "/api_user", anyToken, whest((*call).whestUser)},
	{"GET " + whestPrefix + "/challenges/{name}/eligibility", anyToken, whest((*call).whestEligibility)},
	{"GET " + whestPrefix + "/submissions", anyToken, whest((*call).whestGrant)},
	{"POST " + whestPrefix + "/uploads", anyone, whest((*call).whestUpload)},
	{"POST " + whestPrefix + "/submissions", anyToken, whest((*call).whestCreate)},
	{"GET " + whestPrefix + "/submissions/{id}", anyToken, whest((*call).whestStatus)},
}
