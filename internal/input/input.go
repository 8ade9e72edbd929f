// Package input reads the files and messages that people write.
package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"reflect"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes a file as editors save it: UTF-8, or whatever its byte-order mark says.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %s", path, humanize.IBytes(uint64(limit)))
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1)) // a pipe has no size
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

// JSON decodes a document within the usual limits, which leave room for a seed for each MLP of the largest dataset.
func JSON(data []byte, v any) error {
	return Limits{Items: 1_000_000, Keys: 1_000_000}.JSON(data, v)
}

// JSON decodes a document into v. Its errors name the line or the field.
func (l Limits) JSON(data []byte, v any) error {
	text, err := Text(data)
	if err != nil {
		return err
	}
	if err := l.check(text); err != nil {
		return err
	}
	err = json.Unmarshal(text, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid JSON at line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := "the document"
		if wrong.Field != "" {
			field = wrong.Field
		}
		return fmt.Errorf("%s must be %s; found %s", field, kindName(wrong.Type), wrong.Value)
	}
	// Package json would pass a name with its accents replaced.
	return cmp.Or(err, checkUTF8(text))
}

func checkUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return fmt.Errorf("line %d is not UTF-8; save it as UTF-8", number)
		}
	}
	return nil
}

// A Whole is a JSON integer that may also be written as 4.0 or 2.72e11.
type Whole int64

// UnmarshalJSON refuses a fraction, and never rounds.
func (w *Whole) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	notWhole := &json.UnmarshalTypeError{Value: fmt.Sprintf("%.40s", data), Type: reflect.TypeFor[Whole]()}
	const longest = 100 // parsing is quadratic in the digits
	if len(data) > longest {
		return notWhole
	}
	f, _, err := big.ParseFloat(string(data), 10, 256, big.ToNearestEven)
	if err != nil {
		return notWhole
	}
	n, accuracy := f.Int64()
	if accuracy != big.Exact {
		return notWhole
	}
	*w = Whole(n)
	return nil
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text in quotes"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
