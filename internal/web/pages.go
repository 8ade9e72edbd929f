package web

import (
	"cmp"
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/internal/rulebook"
	"graderd/internal/submission"
)

//go:embed assets templates
var files embed.FS

var functions = template.FuncMap{
	"figure":      report.Figure,
	"number":      func(v float64) string { return report.Figure(&v) },
	"screen":      report.Screen,
	"score":       report.Score,
	"scored":      func(v float64) string { return report.Score(&v) },
	"rough":       report.Rough,
	"roughly":     func(v float64) string { return report.Rough(&v) },
	"mlps":        report.MLPs,
	"count":       func(n int, noun string) string { return english.Plural(n, noun, noun+"s") },
	"ordinal":     func(i int) int { return i + 1 },
	"mostRows":    func() int { return dispatch.OverviewRows },
	"comma":       humanize.Comma,
	"bytes":       func(n int64) string { return humanize.IBytes(uint64(n)) },
	"percent":     percent,
	"seconds":     func(s float64) string { return fmt.Sprintf("%.3f s", s) },
	"duration":    func(s float64) time.Duration { return time.Duration(s) * time.Second },
	"when":        func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
	"ago":         humanize.Time,
	"sentence":    sentence,
	"spans":       spans,
	"settings":    rulebook.Settings,
	"teamNotes":   report.TeamNotes,
	"series":      func(words []string) string { return english.WordSeries(words, "and") },
	"minute":      func(t time.Time) string { return t.UTC().Format("2006-01-02T15:04") },
	"uses":        report.Uses,
	"operations":  operations,
	"maxArchive":  func() int64 { return submission.MaxArchiveBytes },
	"entryLimits": submission.Limits,
	"news":        news,
	"nonce":       rand.Text,
	"unread":      review.UnreadNote,
	"noise":       report.Noise,
	"longestWhy":  func() int { return api.LongestWhy },
	"mostFree":    func() int { return contest.MaxFree },
}

// pages holds each file of templates/pages by name, together with the parts that all share.
var pages = func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/*.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html") // the pattern is valid
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
}()

// A frame is what the layout needs around a page's own data.
type frame struct {
	Name    string
	Token   contest.Token
	Admin   bool
	ForLink bool // the address holds a link's key
	Version string
	Page    any
	Refusal refusal
	Done    api.Outcome  // of the form that led here
	Ban     *contest.Ban // of the participant who is signed in
	Pager   pager
	query   url.Values
}

// A pager has the queries of a list's neighbouring pages, where there are any.
type pager struct{ Sooner, Later string }

func (c *call) pagerOf(data any) pager {
	list, ok := data.(interface{ Neighbours() (_, _ *int) })
	if !ok {
		return pager{}
	}
	link := func(offset *int) string {
		if offset == nil {
			return ""
		}
		query := c.r.URL.Query()
		query.Set("offset", strconv.Itoa(*offset))
		return "?" + query.Encode()
	}
	previous, next := list.Neighbours()
	return pager{link(previous), link(next)}
}

func (c *call) frame(name string, data any) frame {
	return frame{
		Name: name, Token: c.token, Admin: c.isAdmin(), ForLink: c.r.PathValue("key") != "", Version: c.Version,
		Page: data, Refusal: c.refusal, Pager: c.pagerOf(data), query: c.r.URL.Query(),
	}
}

func (c *call) page(status int, f frame) error {
	return c.send(status, "text/html; charset=utf-8", func(w io.Writer) error {
		var html strings.Builder
		if err := pages[f.Name].Execute(&html, f); err != nil {
			return err
		}
		// The templates escape markup. This shows what else could mislead: escapes, and marks that reorder text.
		_, err := io.WriteString(w, report.Plain(html.String()))
		return err
	})
}

// show makes a page's route from what finds its data.
func show[T any](name string, find func(*call) (T, error)) func(*call) error {
	return func(c *call) error {
		data, err := find(c)
		if err != nil {
			return err
		}
		f := c.frame(name, data)
		f.Done = c.takeOutcome()
		if c.token.Role == contest.RoleParticipant {
			f.Ban, err = c.Store.BanOf(c.ctx, c.token.Name)
		}
		if err != nil {
			return err
		}
		return c.page(cmp.Or(c.refusal.status, http.StatusOK), f)
	}
}

func (c *call) redirect(to string) {
	c.status = http.StatusSeeOther
	http.Redirect(c.w, c.r, to, c.status)
}

func (c *call) asset() error {
	name := "assets/" + c.r.PathValue("file")
	data, err := files.ReadFile(name)
	if err != nil {
		return c.noRoute()
	}
	return c.file(data, mime.TypeByExtension(path.Ext(name)))
}

func (c *call) openAPI() error {
	description, err := api.OpenAPI()
	if err != nil {
		return err
	}
	return c.file(description, "application/yaml")
}

func (c *call) file(data []byte, contentType string) error {
	c.w.Header().Set("Cache-Control", "max-age=600")
	return c.send(http.StatusOK, contentType, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// sentence makes one of an error's text. A list gets no full stop, which only its last line would have.
func sentence(text string) string {
	if strings.HasSuffix(text, ".") { // it is one already, and may begin with a name
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	text = string(unicode.ToUpper(first)) + text[size:]
	if strings.Contains(text, "\n") {
		return text
	}
	return text + "."
}

// A span is some of a message, and the command that follows it, if one does.
type span struct{ Text, Command string }

var quotedCommand = regexp.MustCompile("(?s)(.*?)(?:`([^`\n]+)`|$)")

// spans splits a message at what it has in backticks.
func spans(message string) (all []span) {
	for _, match := range quotedCommand.FindAllStringSubmatch(message, -1) {
		all = append(all, span{match[1], match[2]})
	}
	return all
}
