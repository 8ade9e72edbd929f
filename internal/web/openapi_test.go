package web

import (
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

	"graderd/internal/api"
	"graderd/internal/testbed"
)

func TestOpenAPIDescribesExactlyTheRoutesOfTheAPI(t *testing.T) {
	served, described := map[string]bool{}, map[string]bool{} // whether each needs no token
	for _, route := range routes {
		if strings.Contains(route.pattern, " /api/") && !strings.HasSuffix(route.pattern, ".yaml") {
			served[route.pattern] = route.access == api.Anyone
		}
	}
	for path, item := range loadAPI(t).Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" /api/v1"+path] = operation.Security == nil
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("-served +described:\n%s", diff)
	}
}

func init() { openapi3filter.RegisterBodyDecoder("application/gzip", openapi3filter.FileBodyDecoder) }

func loadAPI(t *testing.T) *openapi3.T {
	t.Helper()
	text, err := api.OpenAPI()
	testbed.Must(t, err)
	description, err := openapi3.NewLoader().LoadFromData(text)
	testbed.Must(t, err)
	testbed.Must(t, description.Validate(t.Context()))
	return description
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
	for _, inner := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.AllOf, openapi3.SchemaRefs{schema.Items, schema.AdditionalProperties.Schema}) {
		forbidExtras(inner)
	}
}

// callAPI is expect for a route with one value in its path. It holds both the request and the answer to the API's description.
func (b *bed) callAPI(spec *openapi3.T, status int, who, pattern, value, body string) string {
	b.t.Helper()
	line := pathValue.ReplaceAllLiteralString(pattern, value)
	got := b.expect(status, who, line, body)
	checkAgainst(b.t, spec, pattern, b.request(who, line, body), got)
	return got.body
}

func checkAgainst(t testing.TB, spec *openapi3.T, pattern string, request *http.Request, got reply) {
	t.Helper()
	method, path, _ := strings.Cut(pattern, " /api/v1")
	item := spec.Paths.Value(path)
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
		Request: request, PathParams: map[string]string{"id": request.PathValue("id"), "name": request.PathValue("name"), "other": request.PathValue("other")},
		Route: &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation},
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

func TestOpenAPISaysWhatFieldsMeanAndWhichValuesTheyHave(t *testing.T) {
	schemas := loadAPI(t).Components.Schemas
	for _, c := range []struct{ schema, field, want string }{
		{"report.Summary", "status", "parked"},
		{"report.Summary", "late", "not ranked"},
		{"report.MLP", "reason", "bad_shape"},
		{"report.Report", "results", "null unless graded"},
		{"rounds.Problem", "blocks", "unseal"},
		{"CancelRequest", "only", "gradings"},
		{"SettingChanges", "daily_quota", "0 for any number"},
	} {
		text, err := schemas[c.schema].Value.Properties[c.field].MarshalJSON()
		testbed.Must(t, err)
		contains(t, string(text), c.want)
	}
	if got := schemas["StartRequest"].Value.Required; !slices.Equal(got, []string{"from", "to", "why"}) {
		t.Errorf("starting a re-score requires %v", got)
	}
}
