package input

// A document is parsed into plain maps, and each key is then set by itself. A message can so name the key
// that is wrong, and the environment and flags set the same fields in the same way.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/go-viper/mapstructure/v2"
	"github.com/pelletier/go-toml/v2"
)

const (
	// MaxTOMLBytes bounds a document, since the parser's time is quadratic in its keys.
	MaxTOMLBytes = 64 << 10
	// longestKey includes the names of a key's tables, and so bounds their nesting.
	longestKey = 200
)

// Settings are the fields of a struct by their TOML keys, such as "nats.url".
type Settings map[string]reflect.Value

// SettingsOf lists the fields of the struct that v points to.
func SettingsOf(v any) Settings {
	settings := Settings{}
	for field, value := range reflect.ValueOf(v).Elem().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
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
	if len(data) > MaxTOMLBytes {
		return nil, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(MaxTOMLBytes))
	}
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return nil, cmp.Or(checkUTF8(text), explain(err, text))
	}
	return s.setTable("", document)
}

func explain(err error, text []byte) error {
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, column := syntax.Position()
	// The parser names only the first byte of a curly quote or a no-break space.
	rest := bytes.SplitAfterN(text, []byte("\n"), line)
	if r, size := utf8.DecodeRune(rest[len(rest)-1][column-1:]); size > 1 {
		err = fmt.Errorf("%#U may stand only in text or a comment; type plain spaces and straight quotes", r)
	}
	if strings.Contains(err.Error(), "strconv.") { // which repeats the value, and that may be a secret
		err = errors.New("not a valid number; put text in quotes")
	}
	return fmt.Errorf("line %d, column %d: %w", line, column, err)
}

func (s Settings) setTable(prefix string, table map[string]any) (set []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if len(prefix)+len(name) > longestKey {
			return nil, fmt.Errorf("the key that begins %.40q is longer than the limit of %d bytes", prefix+name, longestKey)
		}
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

// SetText sets a key from a variable or a flag, where text has no quotes and a list needs only commas.
func (s Settings) SetText(key, text string) error {
	field, known := s[key]
	if !known {
		return s.set(key, text)
	}
	return s.set(key, parseAs(field.Type(), text))
}

// parseAs leaves it to set to refuse what is not of the type.
func parseAs(t reflect.Type, text string) any {
	switch t.Kind() {
	case reflect.String:
		return text
	case reflect.Bool:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
	case reflect.Slice:
		list, ok := parseValue(text).([]any)
		if !ok {
			list = []any{}
			for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
				list = append(list, parseAs(t.Elem(), item))
			}
		}
		return list
	}
	return parseValue(text)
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
	if assign(field, value) == nil {
		return nil
	}
	if field.Kind() == reflect.Slice {
		return fmt.Errorf("%s must be a list in which each item is %s", key, kindName(field.Type().Elem()))
	}
	// Text, or anything in the place of text, may be a secret.
	found := kindName(reflect.TypeOf(value))
	switch value.(type) {
	case string:
		found = "text"
	case int64, float64, bool:
		if field.Kind() == reflect.String {
			found += ", so put it in quotes"
		} else {
			found = fmt.Sprint(value)
		}
	}
	return fmt.Errorf("%s must be %s; found %s", key, kindName(field.Type()), found)
}

func assign(field reflect.Value, value any) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: field.Addr().Interface(), ZeroFields: true, DecodeHook: wholeOnly})
	if err != nil {
		return err
	}
	return decoder.Decode(value)
}

// wholeOnly lets 2.72e11 stand for an integer, but no number that the decoder would round.
func wholeOnly(_, to reflect.Kind, value any) (any, error) {
	if f, ok := value.(float64); ok && to != reflect.Float64 && (f != math.Trunc(f) || math.Abs(f) > 1<<53) {
		return nil, errors.New("not a whole number")
	}
	return value, nil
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
