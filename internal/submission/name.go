package submission

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"graderd/internal/contest"
)

// canonical gives every spelling of a path one form. macOS decomposes accents in
// file names, while the code that opens those files has them composed.
func canonical(name string) string { return norm.NFC.String(path.Clean(name)) }

// memberName returns the canonical form of a name, or refuses one that would
// leave the folder or that a file system might not take.
func memberName(raw string) (string, error) {
	if !utf8.ValidString(raw) || strings.ContainsRune(raw, 0) {
		return "", contest.Refuse("the name %s is not UTF-8 text; rename it", quote(raw))
	}
	if path.IsAbs(raw) || slices.Contains(strings.Split(raw, "/"), "..") {
		return "", contest.Refuse("the path %s is absolute or contains \"..\"; %s", quote(raw), repack)
	}
	name := canonical(raw)
	if len(name) > maxPathBytes {
		return "", contest.Refuse("the path %s is %d bytes long and the limit is %d; shorten it", quote(name), len(name), maxPathBytes)
	}
	parts := strings.Split(name, "/")
	if len(parts) > maxDepth {
		return "", contest.Refuse("the path %s is %d levels deep and the limit is %d; move it up", quote(name), len(parts), maxDepth)
	}
	for _, part := range parts {
		if len(part) > maxNameBytes {
			return "", contest.Refuse("the name %s is %d bytes long and the limit is %d; shorten it", quote(part), len(part), maxNameBytes)
		}
	}
	// A cut from a padded name would keep the whole of it in memory.
	return strings.Clone(name), nil
}

// isLitter reports whether people's tools add this path unasked. Litter is never
// extracted: Python would run a cached .pyc in place of the source that reviewers read.
func isLitter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "__pycache__" || part == "__MACOSX" || part == ".DS_Store" || strings.HasPrefix(part, "._") {
			return true
		}
	}
	return false
}
