package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"graderd/internal/testbed"
)

var (
	screenshotDir    = flag.String("screenshots", "", "save screenshots of the pages in this `folder`")
	updateScreenshot = flag.Bool("update-screenshot", false, "write docs/screenshot.png")
)

func newToken(d *testbed.Daemon, name, role string) string {
	return strings.TrimSpace(d.Run("token", "create", name, "--role", role))
}

// fetchAs gets what must be there, with a token if one is given.
func fetchAs(t *testing.T, token, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testbed.Must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	testbed.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}

// A browser is a tab of headless Chromium, on a daemon's pages.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

// watchPolicy runs before each page's own script.
const watchPolicy = `addEventListener("securitypolicyviolation", e => sessionStorage.trouble = e.violatedDirective);
	addEventListener("error", e => sessionStorage.trouble = e.message)`

func openBrowser(t *testing.T, d *testbed.Daemon) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.StartTimeout(testbed.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*testbed.Patience) // for the whole test
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{t, ctx, d.URL}
	b.do(chromedp.EmulateViewport(1200, 900))
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: watchPolicy})
	testbed.Must(t, err)
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// eval returns the value of a JavaScript expression, as text.
func (b *browser) eval(format string, args ...any) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	testbed.Must(b.t, err)
	return value
}

// follow does what must lead to another page, and waits for that.
func (b *browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	testbed.Must(b.t, err)
}

func (b *browser) visit(path string) { b.t.Helper(); b.follow(chromedp.Navigate(b.url + path)) }

func (b *browser) click(selector chromedp.CSS) { b.t.Helper(); b.follow(chromedp.Click(selector)) }

// enter types into a field and presses Enter, which sends its form.
func (b *browser) enter(field chromedp.CSS, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(field, text))
	b.follow(chromedp.KeyEvent("\r"))
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.visit("/login")
	b.enter("[name=token]", token)
}

// choose picks an option of a list by typing its name.
func (b *browser) choose(list chromedp.CSS, option string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(list, option))
}

// await waits until an element shows all the texts, without loading the page again.
func (b *browser) await(selector string, texts ...string) {
	b.t.Helper()
	shown := ""
	defer func() {
		if b.t.Failed() {
			b.t.Logf("%s shows: %.1000s", selector, shown)
		}
	}()
	for _, text := range texts {
		testbed.Eventually(b.t, selector+" shows "+text, func() bool {
			shown = b.text(selector)
			return strings.Contains(shown, text)
		})
	}
}

// text is what a reader sees of an element.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(`document.querySelector(%q)?.innerText ?? ""`, selector)
}

// inspect checks what must hold of any page, on a desktop and on a phone, in light and in dark.
func (b *browser) inspect(name string) {
	b.t.Helper()
	colours := map[string]bool{}
	for _, view := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", 375}, {"dark", "dark", 1200}, {"desktop", "light", 1200}} {
		b.do(chromedp.EmulateViewport(view.width, 900))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		testbed.Must(b.t, err)
		colours[b.eval(`getComputedStyle(document.body).backgroundColor`)] = true
		if b.eval(`document.documentElement.scrollWidth > innerWidth`) != "false" {
			b.t.Errorf("%s is wider than the %s's screen", name, view.name)
		}
		if *screenshotDir != "" {
			b.save(chromedp.FullScreenshot(100), filepath.Join(*screenshotDir, name+"-"+view.name+".png"))
		}
	}
	if len(colours) != 2 {
		b.t.Errorf("%s has the backgrounds %v, not a light and a dark one", name, colours)
	}
	if unnamed := b.eval(`[...document.querySelectorAll("input:not([type=hidden]), select")].filter(e => !e.labels.length).map(e => e.name)`); unnamed != "" {
		b.t.Errorf("%s has fields without labels: %s", name, unnamed)
	}
	if trouble := b.eval(`sessionStorage.trouble ?? ""`); trouble != "" {
		b.t.Errorf("by %s, a page broke its policy or its script: %s", name, trouble)
	}
}

func (b *browser) save(shot chromedp.Action[[]byte], path string) {
	b.t.Helper()
	png, err := chromedp.Run(b.ctx, shot)
	testbed.Must(b.t, err)
	testbed.Must(b.t, os.WriteFile(path, png, 0o644))
}
