package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	// relativeLink captures a link's file and its anchor. Either may be empty.
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation  = regexp.MustCompile(`[^\pL\pN _-]`)
	// newName captures the name of a round or a submission where a page makes one.
	newName       = regexp.MustCompile(`(?:round create|--id) ([\w-]+)`)
	shellWord     = regexp.MustCompile(`"[^"]*"|[\w-]+`)
	rescoreNumber = regexp.MustCompile(`rescore \w+ \d+`)
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(text)
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(testbed.Path("docs", "*.md"))
	testbed.Must(t, err)
	return pages
}

// blocksOf returns a page's code blocks in one language.
func blocksOf(t *testing.T, page, language string) []string {
	t.Helper()
	var blocks []string
	for _, block := range codeBlock.FindAllStringSubmatch(readText(t, page), -1) {
		if block[1] == language {
			blocks = append(blocks, block[2])
		}
	}
	return blocks
}

// scriptOf joins the blocks of a page that a reader can run as they stand.
func scriptOf(t *testing.T, page string) string {
	t.Helper()
	return strings.Join(blocksOf(t, page, "sh"), "")
}

func proseOf(t *testing.T, page string) string {
	t.Helper()
	return codeBlock.ReplaceAllString(readText(t, page), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, title := range heading.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := append(manualPages(t), testbed.Path("README.md"), testbed.Path("CHANGELOG.md"), testbed.Path("CONTRIBUTING.md"))
	for _, page := range pages {
		for _, link := range relativeLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			file, anchor := link[1], link[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
				continue
			}
			if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", filepath.Base(page), filepath.Base(target), anchor)
			}
		}
	}
}

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	readme := readText(t, testbed.Path("README.md"))
	for _, page := range manualPages(t) {
		expectText(t, readme, "](docs/"+filepath.Base(page)+")")
	}
}

// Running the pages in a random order finds such a dependence only some of the time.
func TestNoPageUsesWhatAnotherMade(t *testing.T) {
	madeBy := map[string]string{}
	for _, page := range manualPages(t) {
		for _, name := range newName.FindAllStringSubmatch(scriptOf(t, page), -1) {
			madeBy[name[1]] = filepath.Base(page)
		}
	}
	if len(madeBy) == 0 {
		t.Fatal("found no page that makes a round")
	}
	for _, page := range manualPages(t) {
		name, script := filepath.Base(page), scriptOf(t, page)
		for _, word := range shellWord.FindAllString(script, -1) {
			if maker, made := madeBy[word]; made && maker != name {
				t.Errorf("%s uses %s, which %s makes", name, word, maker)
			}
		}
		if call := rescoreNumber.FindString(script); call != "" {
			t.Errorf("%s has %q, but that number depends on what has run before", name, call)
		}
	}
}

func TestTheManualsSampleMessageFitsTheSchema(t *testing.T) {
	message := blocksOf(t, testbed.Path("docs", "pipeline.md"), "json")[0]
	testbed.Must(t, conforms(messageSchema(t, "submit"), []byte(message)))
}

func TestTheManualsSampleSettingsLoad(t *testing.T) {
	secretFile := regexp.MustCompile(`/etc/graderd/\w+\.url`)
	for _, page := range []string{"operations.md", "hosts.md"} {
		settings := blocksOf(t, testbed.Path("docs", page), "toml")[0]
		settings = secretFile.ReplaceAllString(settings, testbed.File(t, "url", "x"))
		testbed.NewSite(t).Run("version", "--config", testbed.File(t, "graderd.toml", settings))
	}
}
