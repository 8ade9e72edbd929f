package api

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/submission"
)

// LongestWhy bounds a reason, in characters.
const LongestWhy = 500

// A Place is where a request's field travels over HTTP, and the tag that gives its key there.
type Place string

// A form may send every field that is not in the path. It alone sends those InForm.
const (
	InPath  Place = "path"
	InQuery Place = "query"
	InForm  Place = "form"
	InJSON  Place = "json"
)

// A Field is one value of a request. Beside that of its Place, it may have these tags:
//
//	doc               for the description and the flag's help; a word in capitals stands for the value
//	required          for a query's field; a JSON field is required unless it is omitzero
//	enum              the values that it may have, with commas between
//	minimum, maximum  the range of a number that is given as text
//	cli               "arg" for an argument of the command, as a path's value is, or "-" for no flag
type Field struct {
	reflect.StructField
	In    Place
	Key   string
	value reflect.Value
}

// Fields lists those of a request, given as a pointer. A struct within it is flattened, as forms and flags have it.
func Fields(request any) (all []Field) {
	for field, value := range reflect.ValueOf(request).Elem().Fields() {
		pointer := value.Addr().Interface()
		if _, isText := pointer.(encoding.TextUnmarshaler); value.Kind() == reflect.Struct && !isText {
			all = append(all, Fields(pointer)...)
			continue
		}
		for _, place := range []Place{InPath, InQuery, InForm, InJSON} {
			key, _, _ := strings.Cut(field.Tag.Get(string(place)), ",")
			if key != "" && key != "-" {
				all = append(all, Field{field, place, key, value})
			}
		}
	}
	return all
}

// TakesJSON reports whether a request has a JSON body.
func TakesJSON(request any) bool {
	return slices.ContainsFunc(Fields(request), func(f Field) bool { return f.In == InJSON })
}

// Required reports whether a request over HTTP must have the field.
func (f Field) Required() bool {
	if f.In == InJSON {
		return !strings.HasSuffix(f.Tag.Get("json"), ",omitzero")
	}
	return f.In == InPath || f.Tag.Get("required") == "true"
}

// Kind looks through a pointer.
func (f Field) Kind() reflect.Kind {
	if f.Type.Kind() == reflect.Pointer {
		return f.Type.Elem().Kind()
	}
	return f.Type.Kind()
}

// Text is the value as a path or a query has it. That of a zero value is empty, but in a path.
func (f Field) Text() string {
	if f.value.IsZero() && f.In != InPath {
		return ""
	}
	if moment, ok := f.value.Interface().(*time.Time); ok {
		return moment.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(reflect.Indirect(f.value))
}

// Parse sets the value from text, or adds to it if it is a list. The name is what a refusal calls the field.
func (f Field) Parse(name, text string) (err error) {
	switch target := f.value.Addr().Interface().(type) {
	case **time.Time:
		*target, err = input.Time(name, text)
		return err
	case *[]string:
		words := strings.Fields(strings.ReplaceAll(text, ",", " "))
		*target = append(append([]string{}, *target...), words...) // never nil, which would mean that it was left out
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	default:
		err = f.parseScalar(text)
	}
	if err != nil {
		return contest.Refuse("%s is %.40q; %w", name, text, err)
	}
	return nil
}

func (f Field) parseScalar(text string) error {
	value := f.value
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(f.Type.Elem()))
		value = value.Elem()
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(text)
	case reflect.Bool:
		yes, err := strconv.ParseBool(text)
		if err != nil && text != "on" { // as a checkbox has it
			return errors.New("it must be true or false")
		}
		value.SetBool(yes || text == "on")
	default:
		n, err := f.parseNumber(text)
		if err != nil {
			return err
		}
		value.SetInt(n)
	}
	return nil
}

func (f Field) parseNumber(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	least, noLeast := strconv.ParseInt(f.Tag.Get("minimum"), 10, 64)
	most, noMost := strconv.ParseInt(f.Tag.Get("maximum"), 10, 64)
	switch {
	case noLeast == nil && noMost == nil && (err != nil || n < least || n > most):
		return 0, fmt.Errorf("it must be a whole number from %d to %d", least, most)
	case noLeast == nil && (err != nil || n < least):
		return 0, fmt.Errorf("it must be a whole number, and at least %d", least)
	case err != nil:
		return 0, errors.New("it must be a whole number")
	}
	return n, nil
}

func (f Field) check(c *Caller) error {
	text := f.Text()
	if f.Key == "why" {
		length := utf8.RuneCountInString(strings.TrimSpace(text))
		if !c.Local && (length == 0 && f.Required() || length > LongestWhy) {
			return contest.Refuse("say why, for the audit log, in 1 to %d characters", LongestWhy)
		}
		return nil
	}
	if text == "" && f.Required() {
		return contest.Refuse("%s is required, and is missing or empty", f.Key)
	}
	if enum := f.Tag.Get("enum"); enum != "" && text != "" {
		if allowed := strings.Split(enum, ","); !slices.Contains(allowed, text) {
			return contest.Refuse("%s is %.40q; it must be %s", f.Key, text, english.WordSeries(allowed, "or"))
		}
	}
	return nil
}

// Reason is part of every request that the audit log records.
type Reason struct {
	Why string `json:"why" maxLength:"500" doc:"the REASON, for the audit log"`
}

// ToldReason is a Reason that the participant sees too.
type ToldReason struct {
	Why string `json:"why" maxLength:"500" doc:"the REASON, for the participant and the audit log"`
}

// Upload is part of a request whose body is an archive. The archive is streamed.
type Upload struct{ Archive io.Reader }

func (u *Upload) upload() *File {
	return &File{&u.Archive, "archive", "application/gzip", submission.MaxArchiveBytes, "The archive from `whest package`."}
}

// A File is the body of a request that is not JSON.
type File struct {
	Content   *io.Reader // the request's field
	Key       string     // in a form
	MediaType string
	MaxBytes  int64
	Doc       string
}

// UploadOf is nil for a request that has no File.
func UploadOf(request any) *File {
	if r, ok := request.(interface{ upload() *File }); ok {
		return r.upload()
	}
	return nil
}

// A Download is an answer that is a file. It is streamed, since it may be larger than the daemon's memory.
type Download struct {
	Name  string
	Write func(io.Writer) error // call it exactly once
}
