package api

import (
	"encoding"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// The tests of package web call each operation. This one finds what reflection would otherwise trip over in a running grader.
func TestEveryDeclarationIsOneThatRoutesFormsAndFlagsCanFollow(t *testing.T) {
	pathValue := regexp.MustCompile(`\{\w+\}`)
	for _, e := range All {
		request := e.NewRequest()
		var keys, inPath []string
		for _, f := range Fields(request) {
			if slices.Contains(keys, f.Key) {
				t.Errorf("%s has two fields %s, which a form could not tell apart", e.Route, f.Key)
			}
			keys = append(keys, f.Key)
			if f.In == InPath {
				inPath = append(inPath, "{"+f.Key+"}")
			}
			if !readsText(f) {
				t.Errorf("%s: Field.Parse cannot read %s, which is a %s", e.Route, f.Key, f.Type)
			}
			if TakesJSON(request) && f.In != InJSON && f.Tag.Get("json") != "-" {
				t.Errorf(`%s: tag %s with json:"-", or the body could set it`, e.Route, f.Key)
			}
		}
		addresses := []string{e.Route}
		for _, form := range e.Forms {
			addresses = append(addresses, form.Action)
		}
		for _, address := range addresses {
			if got := pathValue.FindAllString(address, -1); !slices.Equal(got, inPath) {
				t.Errorf("%s has the values %v, and its request %v", address, got, inPath)
			}
		}
		if e.Access == Admins && strings.HasPrefix(e.Route, "POST") && !slices.Contains(keys, "why") {
			t.Errorf("%s asks for no reason", e.Route)
		}
	}
}

func readsText(f Field) bool {
	switch f.value.Addr().Interface().(type) {
	case **time.Time, *[]string, encoding.TextUnmarshaler:
		return true
	}
	return slices.Contains([]reflect.Kind{reflect.String, reflect.Bool, reflect.Int, reflect.Int64}, f.Kind())
}

func TestOnlyACallerWithTheDatabaseMayGiveNoReason(t *testing.T) {
	for _, c := range []struct {
		request        any
		local, refused bool
	}{
		{&Reason{" "}, false, true},
		{&Reason{strings.Repeat("é", LongestWhy)}, false, false},
		{&Reason{strings.Repeat("é", LongestWhy+1)}, false, true},
		{&Reason{}, true, false},
		{&ChoiceRequest{}, false, false},
	} {
		fields := Fields(c.request)
		if err := fields[len(fields)-1].check(&Caller{Local: c.local}); (err != nil) != c.refused {
			t.Errorf("%.20v, local %v: got %v", c.request, c.local, err)
		}
	}
}
