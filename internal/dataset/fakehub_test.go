package dataset

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git names small files by SHA-1
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"graderd/internal/testbed"
)

const (
	testCommit = "0123456789abcdef0123456789abcdef01234567"
	testRepo   = "hf://owner/repo"
	testToken  = "hf_test"
	pageSize   = 2
)

// A fakeHub serves one private dataset as Hugging Face does: paged listings, and large files on another host.
type fakeHub struct {
	api, cdn *httptest.Server
	files    map[string][]byte

	mu sync.Mutex
	// intercept may answer a request for a large file in the CDN's place.
	intercept func(w http.ResponseWriter, r *http.Request, content []byte) bool
	public    atomic.Bool
	hashes    map[string]string // listed in place of the true ones
	ranges    map[string][]string
}

func serveHub(t *testing.T, dir string) *fakeHub {
	t.Helper()
	h := &fakeHub{files: map[string][]byte{metadataName: readFile(t, dir, metadataName)}, hashes: map[string]string{}, ranges: map[string][]string{}}
	for _, path := range cachedFiles(t, dir, ".parquet") {
		h.files["data/"+filepath.Base(path)] = readFile(t, path)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/api/datasets/owner/repo/refs", h.refs)
	routes.HandleFunc("/api/datasets/owner/repo/tree/{revision}", h.tree)
	routes.HandleFunc("/datasets/owner/repo/resolve/{revision}/{name...}", h.resolve)
	h.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+testToken && !h.public.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		routes.ServeHTTP(w, r)
	}))
	h.cdn = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to another host")
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		name := strings.TrimPrefix(r.URL.Path, "/")
		h.ranges[name] = append(h.ranges[name], r.Header.Get("Range"))
		if h.intercept == nil || !h.intercept(w, r, h.files[name]) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(h.files[name]))
		}
	}))
	t.Cleanup(h.api.Close)
	t.Cleanup(h.cdn.Close)
	t.Setenv(endpointVariable, h.api.URL)
	logOut(t)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv(tokenVariable, testToken)
	return h
}

// logOut unsets every variable that leads to the developer's own token, but for HOME.
func logOut(t *testing.T) {
	for _, name := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "XDG_CACHE_HOME", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(name, "") // puts it back afterwards
		testbed.Must(t, os.Unsetenv(name))
	}
}

// with runs f while no request is being served.
func (h *fakeHub) with(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

// downloaded lists the large files that were asked for whole.
func (h *fakeHub) downloaded() (names []string) {
	h.with(func() {
		for name, ranges := range h.ranges {
			for _, r := range ranges {
				if r == "" {
					names = append(names, name)
				}
			}
		}
	})
	slices.Sort(names)
	return names
}

func (h *fakeHub) refs(w http.ResponseWriter, _ *http.Request) {
	ref := func(kind, name string) map[string]string {
		return map[string]string{"name": name, "ref": "refs/" + kind + "/" + name, "targetCommit": testCommit}
	}
	reply(w, map[string][]any{"branches": {ref("heads", "main"), ref("heads", "dev")}, "tags": {ref("tags", "v1")}, "converts": {}})
}

func (h *fakeHub) tree(w http.ResponseWriter, r *http.Request) {
	if !knownRevision(w, r) {
		return
	}
	entries := []any{map[string]any{"type": "directory", "path": "data", "oid": testCommit, "size": 0}}
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		content := h.files[name]
		entry := map[string]any{"type": "file", "path": name, "size": len(content), "oid": gitHash(content)}
		if name != metadataName {
			hash, ok := h.hashes[name]
			if !ok {
				hash = sha256Hex(content)
			}
			entry["lfs"] = map[string]any{"oid": hash, "size": len(content), "pointerSize": 130}
		}
		entries = append(entries, entry)
	}
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	if from+pageSize < len(entries) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?recursive=true&cursor=%d>; rel="next"`, h.api.URL, r.URL.Path, from+pageSize))
	}
	reply(w, entries[from:min(from+pageSize, len(entries))])
}

func (h *fakeHub) resolve(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, ok := h.files[name]
	if !knownRevision(w, r) {
		return
	}
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.FormValue("cached") == "" {
		w.Header().Set(commitHeader, testCommit)
	}
	switch {
	case name != metadataName:
		w.Header().Set("X-Linked-Etag", strconv.Quote(sha256Hex(content)))
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
		http.Redirect(w, r, h.cdn.URL+"/"+name, http.StatusFound)
	case r.Method == http.MethodGet && r.FormValue("cached") == "":
		http.Redirect(w, r, r.URL.Path+"?cached=1", http.StatusTemporaryRedirect)
	default:
		w.Header().Set("Etag", strconv.Quote(gitHash(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func knownRevision(w http.ResponseWriter, r *http.Request) bool {
	known := slices.Contains([]string{"main", "dev", "v1", testCommit}, r.PathValue("revision"))
	if !known {
		http.NotFound(w, r)
	}
	return known
}

func gitHash(content []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))) //nolint:gosec // see the import
}

func reply(w http.ResponseWriter, v any) {
	_ = json.NewEncoder(w).Encode(v) // the client under test notices a failure
}
