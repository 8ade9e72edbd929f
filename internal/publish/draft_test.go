package publish

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"graderd/internal/testbed"
)

func TestANewDraftClearsAwayOnlyAbandonedOnes(t *testing.T) {
	parent := t.TempDir()
	newDraft := func() *Draft {
		draft, err := NewDraft(parent)
		testbed.Must(t, err)
		put(t, draft.Dir, "predictions/a.npy", "x")
		return draft
	}
	running, killed := newDraft(), newDraft()
	testbed.Must(t, killed.lock.Close()) // all that the kernel does for a killed process
	put(t, parent, ".publish-123", "half a download")
	put(t, parent, ".publish-notes", "someone's own")
	testbed.Must(t, newDraft().Close())

	left, err := filepath.Glob(filepath.Join(parent, "*"))
	testbed.Must(t, err)
	if want := []string{running.Dir, filepath.Join(parent, ".publish-notes")}; !slices.Equal(left, want) {
		t.Errorf("got %v, want %v", left, want)
	}
	_, err = os.Stat(filepath.Join(running.Dir, "predictions", "a.npy"))
	testbed.Must(t, err)
	testbed.Must(t, running.Close())
}
