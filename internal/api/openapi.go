package api

import (
	"cmp"
	"math/big"
	"net/http"
	"path"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/review"
	"graderd/internal/rounds"
)

const (
	schemaPrefix = "#/components/schemas/"
	about        = "Uploads, reports and leaderboards of WhestBench rounds. Until a round is unsealed, every answer but an admin's view " +
		"leaves out its sealed MLPs, apart from their count per reason. Times are in seconds."
	errorStatuses = "400 bad input, 401 no valid token, 403 wrong role or banned, 404 missing, 409 conflict or a closed round, " +
		"413 too large, 429 rate, quota or too many uploads at once, 500 our fault"
)

// An Error is the body of every refusal and fault.
type Error struct {
	Error string `json:"error" doc:"it may have several lines"`
}

// enums has the values of the answers' string types, which reflection cannot find.
var enums = map[reflect.Type][]any{
	reflect.TypeFor[contest.State]():        {contest.Queued, contest.Running, contest.Parked, contest.Graded, contest.Failed, contest.Cancelled},
	reflect.TypeFor[contest.RescoreState](): {contest.RescoreOpen, contest.RescoreApplied, contest.RescoreCancelled, contest.RescoreReverted},
	reflect.TypeFor[contest.Role]():         {contest.RoleParticipant, contest.RolePipeline, contest.RoleAdmin},
	reflect.TypeFor[contest.Figure]():       {"client", "cpu", "samples", "stall"},
	reflect.TypeFor[contest.Reason](): {
		contest.OK, contest.MemoryExhausted, contest.BudgetExhausted, contest.TimeExhausted, contest.ResidualExhausted,
		contest.CombinedBudgetExhausted, contest.Crashed, contest.Raised, contest.BadShape, contest.NonFinite,
		contest.InvalidSubmission, contest.ImportFailed, contest.SetupFailed, contest.SetupTimeout,
	},
	reflect.TypeFor[review.Kind](): {review.Suspects, review.Copied, review.Similar, review.Noise},
	reflect.TypeFor[rounds.Step](): {rounds.Filling, rounds.Unsealing, rounds.Publishing},
	reflect.TypeFor[rounds.Kind](): {
		rounds.StillOpen, rounds.Granted, rounds.Nominating, rounds.BrokenTie,
		rounds.Arriving, rounds.LateEntries, rounds.Unfinished, rounds.Parked, rounds.OpenRescore, rounds.Unrestored,
		rounds.Unfilled, rounds.MissingResult, rounds.Leaking, rounds.SharedWithFinal, rounds.EmptyBoard, rounds.NoPredictions,
	},
	reflect.TypeFor[ranking.Cause](): {ranking.Verdict, ranking.Bill, ranking.ResidualTime, ranking.Truth, ranking.Suite, ranking.Budget, ranking.Prediction},
}

// OpenAPI describes every operation, as YAML. Huma derives the schemas from the types and their tags.
var OpenAPI = sync.OnceValues(func() ([]byte, error) {
	schemas := huma.NewMapRegistry(schemaPrefix, schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[contest.Limit](), reflect.TypeFor[*float64]())
	schemas.RegisterTypeAlias(reflect.TypeFor[big.Int](), reflect.TypeFor[uint]())
	token := &huma.SecurityScheme{Type: "http", Scheme: "bearer", Description: "From `graderd token`: a participant's, the pipeline's or an admin's."}
	description := huma.OpenAPI{
		OpenAPI:    "3.1.0",
		Info:       &huma.Info{Title: "graderd", Version: "1", Description: about},
		Servers:    []*huma.Server{{URL: Prefix}},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{"token": token}},
	}
	for _, e := range All {
		description.AddOperation(e.describe(schemas))
	}
	for name, schema := range schemas.Map() {
		refine(schema, schemas.TypeFromRef(schemaPrefix+name))
	}
	return description.DowngradeYAML() // to 3.0, which more tools read
})

// schemaName begins with the type's package, since several have a Round or a Report.
func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if pkg := path.Base(t.PkgPath()); t.Name() != "" && pkg != "api" {
		return pkg + "." + name
	}
	return name
}

func (e *Endpoint) describe(schemas huma.Registry) *huma.Operation {
	content := func(t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(t, true, "")}}
	}
	binary := func(mediaType string) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
	}
	op := &huma.Operation{Summary: e.Summary, Description: e.Details}
	op.Method, op.Path, _ = strings.Cut(e.Route, " ")
	if e.Access != Anyone {
		op.Security = []map[string][]string{{"token": {}}}
	}
	if e.Access == Admins {
		op.Summary += " (admins)"
	}

	request := e.NewRequest()
	for _, f := range Fields(request) {
		if f.In == InPath || f.In == InQuery {
			schema := huma.SchemaFromField(schemas, f.StructField, "")
			schema.Description, schema.Nullable = "", false
			schema.Format = "" // a time may also be a day
			op.Parameters = append(op.Parameters, &huma.Param{Name: f.Key, In: string(f.In), Required: f.Required(), Description: f.Tag.Get("doc"), Schema: schema})
		}
	}
	switch file := UploadOf(request); {
	case file != nil:
		op.RequestBody = &huma.RequestBody{Required: true, Description: file.Doc, Content: binary(file.MediaType)}
	case TakesJSON(request):
		op.RequestBody = &huma.RequestBody{Required: true, Description: "An unknown field is refused.", Content: content(e.Request)}
	}

	status := cmp.Or(e.Status, http.StatusOK)
	success := &huma.Response{Description: http.StatusText(status), Content: binary(e.MediaType)}
	if e.Answer != reflect.TypeFor[Download]() {
		success.Content = content(e.Answer)
	}
	if status == http.StatusAccepted {
		success.Headers = map[string]*huma.Param{"Location": {Description: "The report's address.", Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	op.Responses = map[string]*huma.Response{
		strconv.Itoa(status): success,
		"default":            {Description: errorStatuses, Content: content(reflect.TypeFor[Error]())},
	}
	return op
}

// refine adds what Huma leaves out of a struct's schema: the values of string types, and that a nil map or struct is null.
func refine(schema *huma.Schema, t reflect.Type) {
	schema.AdditionalProperties = nil // later releases may add fields
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[key]
		if property == nil {
			continue
		}
		kind := field.Type.Kind()
		mayBeNull := options == "" && (kind == reflect.Map || kind == reflect.Pointer && property.Ref != "")
		if property.Ref != "" && (mayBeNull || property.Description != "") { // OpenAPI 3.0 ignores what stands beside a reference
			*property = huma.Schema{Type: huma.TypeObject, Description: property.Description, AllOf: []*huma.Schema{{Ref: property.Ref}}}
		}
		property.Nullable = property.Nullable || mayBeNull
		if kind == reflect.Slice && property.Items != nil {
			property.Items.Enum = enums[field.Type.Elem()]
		} else if values := enums[field.Type]; values != nil {
			property.Enum = values
		}
	}
}
