package web

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"

	"graderd/internal/testbed"
	"graderd/store"
)

// The admin comes last, so that an action that a refused caller had got through would show.
var callers = [...]string{"nobody", "impostor", "team-a", "team-b", "pipeline", "admin"}

type statuses [len(callers)]int

func public(status int) statuses { return statuses{status, status, status, status, status, status} }
func tokens(status int) statuses { return statuses{401, 401, status, status, status, status} }
func admins(status int) statuses { return statuses{401, 401, 403, 403, 403, status} }

type trial struct {
	pattern, path, body string
	want                statuses
	prepare             func()
}

// trials go through every route in an order that makes each action possible.
func trials(b *bed) []trial {
	const why, whyJSON = "why=test", `{"why": "test"}`
	owner := func(others, status int) statuses { return statuses{401, 401, status, others, status, status} }
	parked := func(id string) func() { return func() { b.submit(id, "team-b", "main"); b.park() } }
	start := func() {
		_, err := b.store.StartRescore(b.t.Context(), store.Act{}, "main", "main", store.Selection{IDs: []string{"a1"}})
		testbed.Must(b.t, err)
	}
	return []trial{
		{"GET /{$}", "/", "", public(200), nil},
		{"GET /assets/{file}", "/assets/style.css", "", public(200), nil},
		{"GET /login", "", "", public(200), nil},
		{"POST /login", "", "token=" + b.secrets["team-a"], public(303), nil},
		{"POST /logout", "", "", public(303), nil},
		{"GET /rounds/{name}", "/rounds/main", "", public(200), nil},
		{"GET /rounds/{name}/leaderboard.csv", "/rounds/main/leaderboard.csv", "", public(200), nil},
		{"GET /rounds/{name}/rules.toml", "/rounds/main/rules.toml", "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1"), "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1") + "?view=admin", "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1")[1:], "", public(404), nil},
		{"POST /submissions", "", multipartForm("round", "main", "participant", "team-a", "archive", string(b.archive)), owner(403, 303), nil},
		{"GET /submissions", "", "", tokens(200), nil},
		{"GET /submissions", "/submissions?view=admin", "", admins(200), nil},
		{"GET /submissions/{id}", "/submissions/a1", "", owner(404, 200), nil},
		{"GET /submissions/{id}", "/submissions/a1?view=admin", "", admins(200), nil},
		{"GET /admin/queue", "", "", admins(200), parked("b1")},
		{"POST /admin/queue/retry", "", why, admins(303), nil},
		{"POST /admin/queue/cancel", "", why + "&submission=b1", admins(303), nil},
		{"POST /admin/rescores", "", why + "&from=main&to=other", admins(303), nil},
		{"GET /admin/rescores", "", "", admins(200), nil},
		{"GET /admin/rescores/{id}", "/admin/rescores/1", "", admins(200), nil},
		{"GET /admin/rescores/{id}/preview.csv", "/admin/rescores/1/preview.csv", "", admins(200), b.grade},
		{"POST /admin/rescores/{id}/apply", "/admin/rescores/1/apply", why, admins(303), nil},
		{"POST /admin/rescores/{id}/revert", "/admin/rescores/1/revert", why, admins(303), nil},
		{"POST /admin/rescores/{id}/cancel", "/admin/rescores/2/cancel", why, admins(303), start},
		{"POST /admin/submissions/{id}/disqualify", "/admin/submissions/b1/disqualify", why, admins(303), nil},
		{"POST /admin/submissions/{id}/reinstate", "/admin/submissions/b1/reinstate", why, admins(303), nil},

		{"GET /api/v1/openapi.yaml", "", "", public(200), nil},
		{"GET /api/v1/rounds", "/api/v1/rounds?limit=1", "", public(200), nil},
		{"GET /api/v1/rounds/{name}", "/api/v1/rounds/main", "", public(200), nil},
		{"GET /api/v1/rounds/{name}/leaderboard", "/api/v1/rounds/main/leaderboard", "", public(200), nil},
		{"POST /api/v1/submissions", "/api/v1/submissions?round=main&participant=team-a", string(b.archive), owner(403, 202), nil},
		{"POST /api/v1/submissions", "/api/v1/submissions?round=main&participant=team-a&id=a2", string(b.archive), statuses{401, 401, 403, 403, 202, 202}, nil},
		{"GET /api/v1/submissions", "", "", tokens(200), nil},
		{"GET /api/v1/submissions", "/api/v1/submissions?participant=team-a", "", owner(403, 200), nil},
		{"GET /api/v1/submissions", "/api/v1/submissions?view=admin", "", admins(200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a2", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/junk", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1?view=admin", "", admins(200), nil},
		{"GET /api/v1/queue", "", "", admins(200), parked("b2")},
		{"POST /api/v1/queue/retry", "", whyJSON, admins(200), nil},
		{"POST /api/v1/queue/cancel", "", `{"why": "test", "submission": "b2"}`, admins(200), nil},
		{"POST /api/v1/rescores", "", `{"why": "test", "from": "main", "to": "other", "selection": {"participant": "team-a"}}`, admins(201), nil},
		{"GET /api/v1/rescores", "", "", admins(200), nil},
		{"GET /api/v1/rescores/{id}", "/api/v1/rescores/3", "", admins(200), b.grade},
		{"POST /api/v1/rescores/{id}/apply", "/api/v1/rescores/3/apply", whyJSON, admins(200), nil},
		{"POST /api/v1/rescores/{id}/revert", "/api/v1/rescores/3/revert", whyJSON, admins(200), nil},
		{"POST /api/v1/rescores/{id}/cancel", "/api/v1/rescores/4/cancel", whyJSON, admins(200), start},
		{"POST /api/v1/submissions/{id}/disqualify", "/api/v1/submissions/a1/disqualify", whyJSON, admins(200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1?view=admin", "", admins(200), nil},
		{"POST /api/v1/submissions/{id}/reinstate", "/api/v1/submissions/a1/reinstate", whyJSON, admins(200), nil},
		{"GET /api/v1/audit", "", "", admins(200), nil},

		{"GET /admin/rounds/{name}", "/admin/rounds/main", "", admins(200), nil},
		{"POST /admin/rounds/{name}/amend", "/admin/rounds/other/amend", why + "&drop=1", admins(303), nil},
		{"POST /api/v1/rounds/{name}/amend", "/api/v1/rounds/main/amend", `{"why": "test", "drop": ["secret:4"]}`, admins(201), nil},
		{"GET /api/v1/rescores/{id}", "/api/v1/rescores/6?limit=1", "", admins(200), b.judge},
		{"POST /api/v1/rescores/{id}/apply", "/api/v1/rescores/6/apply", whyJSON, admins(200), nil},
		{"GET /api/v1/rounds/{name}", "/api/v1/rounds/main", "", public(200), nil},
		{"GET /rounds/{name}", "/rounds/main", "", public(200), nil},
		{"POST /admin/rounds/{name}/predictions/drop", "/admin/rounds/main/predictions/drop", why + "&before=2026-01-01", admins(303), nil},
		{"POST /api/v1/rounds/{name}/predictions/drop", "/api/v1/rounds/main/predictions/drop", `{"why": "test", "before": "2026-01-01T00:00:00Z"}`, admins(200), nil},
		{"POST /api/v1/rounds/{name}/imports", "/api/v1/rounds/main/imports?id=old&participant=team-c&submitted_at=2020-01-01&official_score=0.5&" + why, string(b.archive), admins(202), nil},
		{"GET /api/v1/rounds/{name}/official", "/api/v1/rounds/main/official", "", admins(200), b.grade},
		{"GET /admin/rounds/{name}/official", "/admin/rounds/main/official", "", admins(200), nil},
		{"GET /admin/rounds/{name}/official.csv", "/admin/rounds/main/official.csv", "", admins(200), nil},
		{"GET /api/v1/runtimes", "", "", admins(200), nil},
	}
}

func TestEveryRouteAnswersEachRoleAsDocumented(t *testing.T) {
	b, api := newBed(t), loadAPI(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(202, "admin", "POST /api/v1/submissions?round=main&participant=team-a&id=junk", "not an archive")

	tried := map[string]bool{}
	for _, trial := range trials(b) {
		tried[trial.pattern] = true
		method, path, _ := strings.Cut(trial.pattern, " ")
		if trial.path != "" {
			path = trial.path
		}
		if trial.prepare != nil {
			trial.prepare()
		}
		for i, who := range callers {
			got := b.expect(trial.want[i], who, method+" "+path, trial.body)
			if got.header.Get("Content-Security-Policy") != contentPolicy || got.header.Get("X-Content-Type-Options") != "nosniff" {
				t.Errorf("%s as %s has the headers %v", trial.pattern, who, got.header)
			}
			if who != "admin" || !strings.Contains(path, "view=admin") && trial.want != admins(got.status) {
				lacks(t, got.body, "secret-", "secret:", "too much CPU")
			}
			if strings.HasPrefix(path, "/api/") {
				checkAgainst(t, api, trial.pattern, b.request(who, method+" "+path, trial.body), got)
			}
		}
	}
	for _, route := range routes {
		if !tried[route.pattern] {
			t.Errorf("%s was not tried", route.pattern)
		}
	}
	if got := strings.Count(b.get("admin", "/api/v1/audit"), `"why": "test"`); got != 22 {
		t.Errorf("the audit log has %d of the admin's 22 actions", got)
	}
	logged := fmt.Sprint(b.logs.All())
	contains(t, logged, "GET /r/{id}/{key}")
	lacks(t, logged, b.linkKey("a1")[1:], "graderd_", "request failed")
}

func TestOpenAPIFileDescribesExactlyTheRoutesOfTheAPI(t *testing.T) {
	served, described := map[string]bool{}, map[string]bool{} // whether each needs no token
	for _, route := range routes {
		if strings.Contains(route.pattern, " /api/") {
			served[route.pattern] = route.access == anyone
		}
	}
	for path, item := range loadAPI(t).Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" /api/v1"+path] = operation.Security != nil && len(*operation.Security) == 0
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("-served +described:\n%s", diff)
	}
}

func loadAPI(t *testing.T) *openapi3.T {
	t.Helper()
	api, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	testbed.Must(t, err)
	testbed.Must(t, api.Validate(t.Context()))
	return api
}

// forbidExtras makes a field that the file does not describe an error.
func forbidExtras(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
	for _, inner := range append(slices.Collect(maps.Values(schema.Properties)), schema.Items, schema.AdditionalProperties.Schema) {
		forbidExtras(inner)
	}
}

func checkAgainst(t *testing.T, api *openapi3.T, pattern string, request *http.Request, got reply) {
	t.Helper()
	method, path, _ := strings.Cut(pattern, " /api/v1")
	item := api.Paths.Value(path)
	operation := item.GetOperation(method)
	for _, response := range operation.Responses.Map() {
		for _, media := range response.Value.Content {
			forbidExtras(media.Schema)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc(pattern, func(http.ResponseWriter, *http.Request) {})
	mux.ServeHTTP(nil, request) // fills in the path's values
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: map[string]string{"id": request.PathValue("id"), "name": request.PathValue("name")},
		Route: &routers.Route{Spec: api, Path: path, PathItem: item, Method: method, Operation: operation},
		Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, ExcludeRequestBody: request.Header.Get("Content-Type") == "application/gzip",
		},
	}
	if err := openapi3filter.ValidateRequest(t.Context(), input); err != nil {
		t.Errorf("the request of %s: %.600v", pattern, err)
	}
	err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: got.status, Header: got.header, Body: io.NopCloser(strings.NewReader(got.body)),
	})
	if err != nil {
		t.Errorf("the answer %d of %s: %.600v", got.status, pattern, err)
	}
}
