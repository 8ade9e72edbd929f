package web

import (
	"slices"
	"strings"

	"graderd/internal/api"
)

type route struct {
	pattern string
	access  api.Access
	serve   func(*call) error
}

var routes = slices.Concat(ownRoutes, operationRoutes())

// ownRoutes are those that no operation declares.
var ownRoutes = []route{
	{"GET /{$}", api.Anyone, show("home", answerOf(api.ListRounds))},
	{"GET /assets/{file}", api.Anyone, (*call).asset},
	{"GET /login", api.Anyone, (*call).loginPage},
	{"POST /login", api.Anyone, (*call).login},
	{"POST /logout", api.Anyone, (*call).logout},
	{"GET /rounds/{name}", api.Anyone, show("leaderboard", (*call).leaderboardPage)},
	{"GET /rounds/{name}/leaderboard.csv", api.Anyone, (*call).leaderboardCSV},
	{"GET /rounds/{name}/rules.toml", api.Anyone, (*call).rulesFile},
	{"GET /r/{id}/{key}", api.Anyone, show("submission", presented((*call).linkedReport))},
	{"GET " + api.Prefix + "/openapi.yaml", api.Anyone, (*call).openAPI},

	{"GET /submissions", api.AnyToken, show("submissions", (*call).submissionsPage)},
	{"GET /submissions/{id}", api.AnyToken, show("submission", presented(answerOf(api.GetReport)))},
	{"GET /submissions/{id}/archive", api.AnyToken, serveJSON(api.GetArchive.Endpoint)},
	{"GET /submissions.csv", api.AnyToken, (*call).submissionsCSV},
	{"GET /compare", api.AnyToken, show("compare", (*call).comparisonPage)},

	{"GET /admin/review", api.Admins, show("review", answerOf(api.ListReview))},
	{"GET /admin/review/{id}", api.Admins, show("evidence", answerOf(api.GetEvidence))},
	{"GET /admin/review/{id}/similar/{other}", api.Admins, show("similar", answerOf(api.GetSideBySide))},
	{"GET /admin/participants", api.Admins, show("participants", (*call).participantsPage)},
	{"GET /admin/tokens", api.Admins, show("tokens", (*call).tokensPage)},
	{"GET /admin/audit", api.Admins, show("audit", (*call).auditPage)},
	{"GET /admin/queue", api.Admins, show("queue", (*call).queuePage)},
	{"GET /admin/storage", api.Admins, show("storage", answerOf(api.GetStorage))},
	{"GET /admin/rescores", api.Admins, show("rescores", (*call).rescoresPage)},
	{"GET /admin/rescores/{id}", api.Admins, show("preview", (*call).previewPage)},
	{"GET /admin/rescores/{id}/preview.csv", api.Admins, (*call).previewCSV},
	{"GET /admin/rounds/{name}", api.Admins, show("manage", (*call).managePage)},
	{"GET /admin/rounds/{name}/official", api.Admins, show("official", answerOf(api.ListOfficial))},
	{"GET /admin/rounds/{name}/official.csv", api.Admins, (*call).officialCSV},

	{"GET " + whestPrefix + "/api_user", api.AnyToken, whest((*call).whestUser)},
	{"GET " + whestPrefix + "/challenges/{name}/eligibility", api.AnyToken, whest((*call).whestEligibility)},
	{"GET " + whestPrefix + "/submissions", api.AnyToken, whest((*call).whestGrant)},
	{"POST " + whestPrefix + "/uploads", api.Anyone, whest((*call).whestUpload)},
	{"POST " + whestPrefix + "/submissions", api.AnyToken, whest((*call).whestCreate)},
	{"GET " + whestPrefix + "/submissions/{id}", api.AnyToken, whest((*call).whestStatus)},
}

// operationRoutes gives each operation its JSON route, and one for each of its forms.
func operationRoutes() (all []route) {
	for _, e := range api.All {
		method, path, _ := strings.Cut(e.Route, " ")
		all = append(all, route{method + " " + api.Prefix + path, e.Access, serveJSON(e)})
		for _, form := range e.Forms {
			all = append(all, route{"POST " + form.Action, e.Access, serveForm(e, form, pageAt(form.Page))})
		}
	}
	return all
}

func pageAt(address string) func(*call) error {
	path, _, _ := strings.Cut(address, "?")
	for _, r := range ownRoutes {
		if r.pattern == "GET "+path {
			return r.serve
		}
	}
	panic("a form is declared on " + address + ", which is no page")
}
