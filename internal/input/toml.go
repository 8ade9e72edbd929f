package input

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
)

// Settings are the fields of a struct by their TOML keys, such as "nats.url".
type Settings map[string]reflect.Value

// SettingsOf lists the fields of the struct that v points to.
func SettingsOf(v any) Settings {
	settings := Settings{}
	for field, value := range reflect.ValueOf(v).Elem().Fields() {
		key := field.Tag.Get("toml")
		if value.Kind() != reflect.Struct {
			settings[key] = value
			continue
		}
		for inner, value := range SettingsOf(value.Addr().Interface()) {
			settings[key+"."+inner] = value
		}
	}
	return settings
}

// Keys lists the keys in order.
func (s Settings) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// ReadTOML sets what a document sets, and returns those keys.
func (s Settings) ReadTOML(data []byte) ([]string, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
		return nil, err
	}
	return s.setTable("", document)
}

func (s Settings) setTable(prefix string, table map[string]any) (set []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		keys := []string{prefix + name}
		if inner, ok := table[name].(map[string]any); ok {
			keys, err = s.setTable(prefix+name+".", inner)
		} else {
			err = s.set(prefix+name, table[name])
		}
		if err != nil {
			return nil, err
		}
		set = append(set, keys...)
	}
	return set, nil
}

// SetText sets a key from a variable or a flag, where text has no quotes and a list has only commas.
func (s Settings) SetText(key, text string) error {
	field, known := s[key]
	if !known || field.Kind() == reflect.String {
		return s.set(key, text)
	}
	if field.Kind() != reflect.Slice {
		return s.set(key, parseValue(text))
	}
	list := []any{}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(`, []"`, r) }) {
		if field.Type().Elem().Kind() == reflect.String {
			list = append(list, item)
		} else {
			list = append(list, parseValue(item))
		}
	}
	return s.set(key, list)
}

func parseValue(text string) any {
	var document struct{ Value any }
	if toml.Unmarshal([]byte("value = "+text), &document) != nil {
		return text
	}
	return document.Value
}

func (s Settings) set(key string, value any) error {
	field, known := s[key]
	if !known {
		return fmt.Errorf("unknown key %q; the nearest is %q", key, Nearest(key, s.Keys()))
	}
	if !assign(field, value) {
		// The value may be a secret, so a text is not repeated.
		found := fmt.Sprint(value)
		if _, isText := value.(string); isText {
			found = "text"
		}
		return fmt.Errorf("%s must be %s; found %s", key, kindName(field.Type()), found)
	}
	return nil
}

func assign(field reflect.Value, value any) bool {
	given := reflect.ValueOf(value)
	if f, ok := value.(float64); ok && field.CanInt() && f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
		given = reflect.ValueOf(int64(f)) // such as 2.72e11
	}
	switch {
	case field.Kind() == reflect.Slice && given.Kind() == reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), given.Len(), given.Len()))
		for i := range given.Len() {
			if !assign(field.Index(i), given.Index(i).Interface()) {
				return false
			}
		}
	case field.Kind() == given.Kind(), given.CanInt() && (field.CanInt() || field.CanFloat()):
		field.Set(given.Convert(field.Type()))
	default:
		return false
	}
	return true
}

// Nearest returns the name that is most like a misspelt or misplaced one.
func Nearest(wrong string, names []string) string {
	lastPart := func(key string) string { return key[strings.LastIndex(key, ".")+1:] }
	wrong = strings.ToLower(wrong[:min(len(wrong), 200)])
	distance := func(name string) int {
		name = strings.ToLower(name)
		return levenshtein.ComputeDistance(wrong, name) + 2*levenshtein.ComputeDistance(lastPart(wrong), lastPart(name))
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
