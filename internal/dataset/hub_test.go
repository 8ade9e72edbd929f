package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

func TestFakeHubSatisfiesTheRealClient(t *testing.T) {
	h := serveHub(t, fixture(t, "many-files"))
	var got struct {
		Branches, Tags []string
		Commit         string
		Files, Listed  map[string]string
	}
	runJSON(t, &got, "python", "-c", `
import hashlib, json, pathlib
import huggingface_hub as hub
repo = dict(repo_id="owner/repo", repo_type="dataset")
refs = hub.list_repo_refs(**repo)
files = [f for f in hub.list_repo_tree(**repo, revision="v1", recursive=True) if hasattr(f, "lfs")]
paths = {f.path: pathlib.Path(hub.hf_hub_download(**repo, revision="v1", filename=f.path)) for f in files}
print(json.dumps(dict(
    branches=[r.name for r in refs.branches], tags=[r.name for r in refs.tags], commit=paths["metadata.json"].parent.name,
    files={name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in paths.items()},
    listed={f.path: f.lfs.sha256 for f in files if f.lfs})))`)

	want := map[string]string{}
	for name, content := range h.files {
		want[name] = sha256Hex(content)
	}
	if !maps.Equal(got.Files, want) || got.Commit != testCommit {
		t.Errorf("downloaded %v at %s", got.Files, got.Commit)
	}
	delete(want, metadataName)
	if !maps.Equal(got.Listed, want) || !slices.Equal(got.Branches, []string{"main", "dev"}) || !slices.Equal(got.Tags, []string{"v1"}) {
		t.Errorf("listed %+v", got)
	}
}

func TestHubImportDownloadsEachNeededFileOnce(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "many-files")), t.TempDir()
	var progress strings.Builder
	d, err := Open(t.Context(), testRepo+"@v1", Options{cacheDir, &progress})
	testbed.Must(t, err)
	if d.Source != testRepo+"@"+testCommit {
		t.Errorf("the source is %s", d.Source)
	}
	r, middle := Range{testSplit, 2, 1}, dataFileName(testSplit, 1, 3)
	wantFixtureRows(t, mustImport(t, d, r), r)
	if got := h.downloaded(); !slices.Equal(got, []string{middle}) || !strings.Contains(progress.String(), middle) {
		t.Errorf("downloaded %v and showed %q", got, &progress)
	}
	wantFixtureRows(t, mustImport(t, d, everything), everything)
	if got := h.downloaded(); len(got) != 3 {
		t.Errorf("downloaded %v", got)
	}
	if left := cachedFiles(t, cacheDir, "", ".partial"); len(left) > 0 {
		t.Errorf("kept %v although all rows are imported", left)
	}
}

func TestImportedCommitNeedsNoNetwork(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "many-files")), t.TempDir()
	d := open(t, testRepo+"@v1", cacheDir)
	mustImport(t, d, everything)
	h.api.Close()
	wantFixtureRows(t, mustImport(t, open(t, d.Source, cacheDir), everything), everything)
}

func TestHubRefusesUnpinnedAndUnknownSources(t *testing.T) {
	serveHub(t, fixture(t, "one-group"))
	o := Options{CacheDir: t.TempDir()}
	for source, phrase := range map[string]string{
		testRepo:                 "names no revision",
		testRepo + "@main":       `"main" is a branch`,
		testRepo + "@dev":        `"dev" is a branch`,
		testRepo + "@refs/pr/1":  "not pinned",
		testRepo + "@v2":         "v2/metadata.json was not found",
		"hf://owner/other@v1":    "not found",
		"hf://repo@v1":           "hf://OWNER/REPO@TAG",
		"hf://owner/../other@v1": "hf://OWNER/REPO@TAG",
	} {
		_, err := Open(t.Context(), source, o)
		wantRefusal(t, err, phrase)
	}
	t.Setenv(tokenVariable, "")
	_, err := Open(t.Context(), testRepo+"@v1", o)
	wantRefusal(t, err, "401", tokenVariable)
	t.Setenv(endpointVariable, "not a URL")
	_, err = Open(t.Context(), testRepo+"@v1", o)
	wantRefusal(t, err, endpointVariable)
}

// sendHalf answers a request for a whole file with half of it.
func sendHalf(w http.ResponseWriter, r *http.Request, content []byte) bool {
	if r.Header.Get("Range") != "" {
		return false
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content[:len(content)/2])
	return true
}

func secondHalf(content []byte) string {
	return fmt.Sprintf("bytes=%d-%d", len(content)/2, len(content)-1)
}

func TestInterruptedDownloadResumes(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "one-group")), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rest := secondHalf(h.files[oneFile])
	h.with(func() {
		h.intercept = func(w http.ResponseWriter, r *http.Request, content []byte) bool {
			if r.Header.Get("Range") == rest && ctx.Err() == nil {
				cancel()
				return true
			}
			return sendHalf(w, r, content)
		}
	})
	d := open(t, testRepo+"@v1", cacheDir)
	if _, err := d.Import(ctx, everything); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	wantNothingAdded(t, cacheDir)
	wantFixtureRows(t, mustImport(t, d, everything), everything)
	if got := h.downloaded(); len(got) != 1 {
		t.Errorf("started over: %v", got)
	}
}

func TestDownloadSurvivesAFlakyServerThatIgnoresRanges(t *testing.T) {
	h := serveHub(t, fixture(t, "one-group"))
	requests := 0
	h.with(func() {
		h.intercept = func(w http.ResponseWriter, r *http.Request, content []byte) bool {
			if requests++; requests == 1 {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusTooManyRequests)
			} else if !sendHalf(w, r, content) {
				_, _ = w.Write(content)
			}
			return true
		}
	})
	wantFixtureRows(t, mustImport(t, open(t, testRepo+"@v1", t.TempDir()), everything), everything)
}

func TestHubOutageIsNotARefusal(t *testing.T) {
	h := serveHub(t, fixture(t, "one-group"))
	h.with(func() {
		h.intercept = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
	})
	_, err := open(t, testRepo+"@v1", t.TempDir()).Import(t.Context(), everything)
	wantFault(t, err, "503")
}

func TestDownloadWithTheWrongHashIsNotUsed(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "one-group")), t.TempDir()
	h.with(func() {
		h.intercept = func(w http.ResponseWriter, r *http.Request, content []byte) bool {
			return sendHalf(w, r, make([]byte, len(content)))
		}
	})
	d := open(t, testRepo+"@v1", cacheDir)
	_, err := d.Import(t.Context(), everything)
	wantFault(t, err, "does not match the hash")
	wantNothingAdded(t, cacheDir)

	h.with(func() { h.intercept = nil })
	wantFixtureRows(t, mustImport(t, d, everything), everything)
}

func TestNamesFromTheHubNeverBecomePaths(t *testing.T) {
	h := serveHub(t, fixture(t, "one-group"))
	h.with(func() { h.files["data/../../"+oneFile] = []byte("stray") })
	d := open(t, testRepo+"@v1", t.TempDir())
	if len(d.files) != 1 {
		t.Errorf("listed %v", d.files)
	}
	h.with(func() { h.hashes[oneFile] = "../../stray" })
	_, err := Open(t.Context(), testRepo+"@v1", Options{CacheDir: t.TempDir()})
	wantRefusal(t, err, oneFile, "can't be verified")
}

func TestARoundNeedsAFlagForTruthThatAnyoneCanDownloadAndSealsNoSeedThatGivesWeightsAway(t *testing.T) {
	h := serveHub(t, fixture(t, "many-files"))
	site, rules := testbed.NewSite(t, "postgres.url="+testbed.Database(t), "nats.url="+testbed.StartNATS(t, 1, "").URL("graderd")), testbed.Rules()
	site.Env = append(site.Env, endpointVariable+"="+h.api.URL, tokenVariable+"="+testToken)
	rules.Width, rules.Depth = 3, 2
	create := func(name string, flags ...string) []string {
		return append([]string{"round", "create", name, "--rules", testbed.RulesFile(t, rules), "--dataset", testRepo + "@v1", "--public", testSplit + ":0-0"}, flags...)
	}
	refuses := func(phrase string, args ...string) {
		t.Helper()
		if out := site.Try(args...); out.Status != 2 || !strings.Contains(out.Stderr, phrase) {
			t.Errorf("%v: %+v", args, out)
		}
	}
	site.Run(create("private")...)
	refuses("seed protocol 2.0", create("sealed", "--sealed", testSplit+":1-1")...)

	h.public.Store(true)
	refuses("add --public-truth", create("live")...)
	site.Run(create("practice", "--public-truth")...)
	site.Run(create("past", "--closed")...)
	refuses("graderd round open past --public-truth", "round", "open", "past")
	site.Run("round", "open", "past", "--public-truth")
}
