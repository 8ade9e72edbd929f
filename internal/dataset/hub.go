package dataset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"graderd/internal/contest"
)

const (
	hubScheme    = "hf://"
	maxTreePages = 1000
)

var (
	repoPattern   = regexp.MustCompile(`^\w[\w.-]{0,95}/\w[\w.-]{0,95}$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// A file's hash becomes its name in the cache: git's SHA-1, or the SHA-256 of a large file.
	hashPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// A snapshot is what a commit holds. It never changes, so it is cached for good.
type snapshot struct {
	Metadata []byte
	Files    []dataFile
}

// listHub pins hf://owner/repo@revision to a commit and lists that.
func listHub(ctx context.Context, source string, o Options) (listing, error) {
	repo, revision, _ := strings.Cut(strings.TrimPrefix(source, hubScheme), "@")
	if !repoPattern.MatchString(repo) {
		return listing{}, contest.Refuse("%q does not name a dataset on the hub; write hf://OWNER/REPO@TAG", source)
	}
	h, err := newHub(repo, o.Progress)
	if err != nil {
		return listing{}, err
	}
	if h.commit, err = h.pin(ctx, revision); err != nil {
		return listing{}, err
	}
	root, err := o.cacheRoot()
	if err != nil {
		return listing{}, err
	}
	source = hubScheme + repo + "@" + h.commit
	path := filepath.Join(root, sha256Hex([]byte(cacheFormat+source))+".json")

	var s snapshot
	if data, ok := readChecked(path); !ok || json.Unmarshal(data, &s) != nil {
		if s, err = h.snapshot(ctx); err != nil {
			return listing{}, err
		}
		data, err := json.Marshal(s)
		if err != nil {
			return listing{}, err
		}
		// A reader that catches this half-written takes it for damaged, and asks the hub.
		if err := writeChecked(path, data); err != nil {
			return listing{}, err
		}
	}
	return listing{source: source, metadata: s.Metadata, files: s.Files, origin: h}, nil
}

// pin returns the commit that a tag or commit id stands for. A branch would let the dataset change between gradings.
func (h *hub) pin(ctx context.Context, revision string) (string, error) {
	if commit := strings.ToLower(revision); commitPattern.MatchString(commit) {
		return commit, nil
	}
	unpinned := func(reason string) error {
		return contest.Refuse("%s%s is not pinned: %s, so its content can change and scores would not be comparable; write %[1]s%[2]s@TAG with a tag or a commit id",
			hubScheme, h.repo, reason)
	}
	if revision == "" {
		return "", unpinned("it names no revision")
	}
	moving := slices.Contains([]string{"main", "master", "HEAD"}, revision) ||
		strings.HasPrefix(revision, "refs/") && !strings.HasPrefix(revision, "refs/tags/")
	if !moving {
		var err error
		if moving, err = h.isBranch(ctx, revision); err != nil {
			return "", err
		}
	}
	if moving {
		return "", unpinned(fmt.Sprintf("%q is a branch", revision))
	}

	_, header, err := h.read(ctx, h.fileURL(revision, metadataName))
	if err != nil {
		return "", err
	}
	commit := header.Get(commitHeader)
	if !commitPattern.MatchString(commit) {
		return "", fmt.Errorf("%s gave %q as the commit of %s@%s; check %s", h.endpoint.Redacted(), commit, h.repo, revision, endpointVariable)
	}
	return commit, nil
}

func (h *hub) isBranch(ctx context.Context, revision string) (bool, error) {
	type ref struct{ Name string }
	var refs struct{ Branches []ref }
	_, err := h.readJSON(ctx, h.apiURL("refs"), &refs)
	if errors.Is(err, errNotFound) {
		return false, nil // not every mirror lists refs, and a missing repository is noticed next
	}
	return slices.Contains(refs.Branches, ref{revision}), err
}

func (h *hub) snapshot(ctx context.Context) (snapshot, error) {
	files, err := h.tree(ctx)
	if err != nil {
		return snapshot{}, err
	}
	i := slices.IndexFunc(files, func(f dataFile) bool { return f.Name == metadataName })
	if i < 0 {
		return snapshot{}, contest.Refuse("%s%s@%s has no %s; name a WhestBench dataset", hubScheme, h.repo, h.commit, metadataName)
	}
	metadata, _, err := h.read(ctx, h.fileURL(h.commit, metadataName))
	if err != nil {
		return snapshot{}, err
	}
	if err := h.verify(files[i], bytes.NewReader(metadata)); err != nil {
		return snapshot{}, err
	}
	return snapshot{metadata, slices.Delete(files, i, i+1)}, nil
}

// tree lists the metadata and the data files, and ignores every other name.
func (h *hub) tree(ctx context.Context) ([]dataFile, error) {
	var files []dataFile
	address := h.apiURL("tree/" + h.commit + "?recursive=true")
	for range maxTreePages {
		var entries []struct {
			Type, Path, OID string
			Size            int64
			LFS             struct{ OID string }
		}
		header, err := h.readJSON(ctx, address, &entries)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Type != "file" || e.Path != metadataName && !dataFilePattern.MatchString(e.Path) {
				continue
			}
			f := dataFile{e.Path, e.Size, cmp.Or(e.LFS.OID, e.OID)}
			if !hashPattern.MatchString(f.Version) || f.Size < 0 {
				return nil, contest.Refuse("the hub lists %s of %s with the hash %.70q and size %d, so it can't be verified; if the dataset is gated, %s",
					f.Name, h.repo, f.Version, f.Size, h.token.advice())
			}
			files = append(files, f)
		}
		if address, err = nextPage(address, header); err != nil || address == "" {
			slices.SortFunc(files, func(a, b dataFile) int { return cmp.Compare(a.Name, b.Name) })
			return files, err
		}
	}
	return nil, fmt.Errorf("the hub's list of %s runs past %d pages", h.repo, maxTreePages)
}

var nextLinkPattern = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next"?`)

// nextPage returns "" after the last page.
func nextPage(address string, header http.Header) (string, error) {
	match := nextLinkPattern.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	if match == nil {
		return "", nil
	}
	page, err := url.Parse(address)
	if err == nil {
		page, err = page.Parse(match[1])
	}
	if err != nil {
		return "", err
	}
	return page.String(), nil
}

// Published reports whether anyone can download the dataset: it is on a hub, and needs no token.
func (d *Dataset) Published(ctx context.Context) (bool, error) {
	ours, onHub := d.origin.(*hub)
	if !onHub || len(d.files) == 0 {
		return false, nil
	}
	// A gated dataset shows its list of files to anyone, but not its data.
	stranger := &hub{endpoint: ours.endpoint, repo: ours.repo, progress: ours.progress}
	err := stranger.retry(ctx, func() error {
		_, err := stranger.get(ctx, stranger.fileURL(ours.commit, d.files[0].Name), 0, 1, io.Discard)
		return err
	})
	if contest.IsRefusal(err) {
		return false, nil
	}
	contest.Doing(&err, "ask whether %s needs a token", d.Source)
	return err == nil, err
}
