package publish

import (
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
)

// hostingName matches what hosting a folder or opening it leaves. Web servers serve .git too, so only git's own names may be in it.
// None of them has an extension such as .html; in the name of a tag, a dot may only come before a number.
var hostingName = regexp.MustCompile(`^(` + strings.Join([]string{
	`(.*/)?\.(nojekyll|DS_Store)`,
	`\.git`,
	`\.git/([A-Z_]*HEAD|[A-Z]+_EDITMSG|AUTO_MERGE|MERGE_[A-Z]+|config|config\.worktree|description|index|packed-refs|shallow|gc\.(log|pid))`,
	`\.git/hooks/[a-z0-9-]+(\.sample)?`,
	`\.git/(objects/)?info/(alternates|attributes|commit-graph|exclude|packs|refs|sparse-checkout)`,
	`\.git/objects/info/commit-graphs/(commit-graph-chain|graph-[0-9a-f]+\.graph)`,
	`\.git/(lfs/)?objects(/[0-9a-f]+)+`,
	`\.git/objects/pack/(multi-pack-index|pack-[0-9a-f]+)(\.(bitmap|idx|keep|mtimes|pack|promisor|rev))?`,
	`\.git/logs/HEAD`,
	`\.git/(logs/)?refs/[^.]+(\.\d[^.]*)*`,
	`\.git/reftable/(tables\.list|[0-9a-fx-]+\.ref)`,
}, "|") + `)$`)

// leftByHosting also looks at how a file begins, as servers and browsers do if its name does not say what it is.
func leftByHosting(folder fs.FS, name string, entry fs.DirEntry) bool {
	if !entry.Type().IsRegular() || !hostingName.MatchString(name) {
		return false
	}
	file, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil {
		return false
	}
	kind := http.DetectContentType(start)
	return kind == "application/octet-stream" || strings.HasPrefix(kind, "text/plain")
}
