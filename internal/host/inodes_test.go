package host

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"graderd/internal/config"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

func TestPaddingRoundsAMovementUp(t *testing.T) {
	counter := inodeCounter{least: 1 << 14}
	for moved, want := range map[uint32]uint32{
		0:              1 << 14,
		1 << 14:        1 << 14,
		1<<14 + 1:      1 << 15,
		1<<23 + 1:      1 << 24,
		2<<24 + 1:      3 << 24,
		3 << 24:        3 << 24,
		math.MaxUint32: 0,
	} {
		if got := moved + counter.paddingFor(moved); got != want {
			t.Errorf("a movement of %d is padded to %d, want %d", moved, got, want)
		}
	}
}

func TestPaddingCrossesTheWrapAndWarnsOfALargeMovement(t *testing.T) {
	const mark = math.MaxUint32 - 4*inodeBatch + 1
	for _, c := range []struct {
		moved, want uint32
		warnings    int
	}{{1, 1 << 14, 0}, {9000, 1 << 14, 0}, {20_000, 1 << 15, 0}, {1_500_000, 1 << 21, 1}} {
		number := mark + c.moved
		counter := inodeCounter{least: 1 << 14, next: func() (uint32, error) {
			number++
			return number, nil
		}}
		logged, warnings := observer.New(zap.WarnLevel)
		testbed.Must(t, counter.pad(t.Context(), mark, zap.New(logged)))
		if number-mark != c.want || warnings.Len() != c.warnings {
			t.Errorf("%+v: padded to %d, with %d warnings", c, number-mark, warnings.Len())
		}
	}
}

func TestTheNoteOfTheCountersLastsUntilSomeProcessHasPadded(t *testing.T) {
	c := testbed.Config(t)
	first, second := open(t, c), open(t, c)
	defer first.Close()
	defer second.Close()
	path, err := first.marksPath()
	testbed.Must(t, err)
	noteAfter := func(h *Host, sealed bool) string {
		slot, err := h.TakeSlotForEntry(t.Context(), 1, sealed)
		testbed.Must(t, err)
		slot.Release()
		note, _ := os.ReadFile(path)
		return string(note)
	}
	for _, mlps := range []string{config.Mixed, config.SealedOnly} {
		first.config.Grading.MLPs = mlps
		if note := noteAfter(first, true); note != "" {
			t.Errorf("a %s host made the note %s", mlps, note)
		}
	}
	first.config.Grading.MLPs = config.Alternate
	note := noteAfter(first, true)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := second.padInodes(stopped); !errors.Is(err, context.Canceled) {
		t.Errorf("padding after a stop: got %v", err)
	}
	if later := noteAfter(second, true); note == "" || later != note {
		t.Errorf("the note was %q, and is %q after a stop and a second sealed slot", note, later)
	}
	if left := noteAfter(second, false); left != "" {
		t.Errorf("a public slot left the note %s", left)
	}
}

func TestAPublicSlotsCopyOfTheSubmissionListsAlikeAndGoesWithIt(t *testing.T) {
	h, err := OpenWithoutImage(t.Context(), testbed.Config(t), zap.NewNop())
	testbed.Must(t, err)
	defer h.Close()
	job := grader.Job{Submission: filepath.Join(h.MemoryDir, "submission")}
	testbed.Must(t, os.MkdirAll(filepath.Join(job.Submission, "folder"), 0o755))
	for _, name := range []string{"b", "c", "a", "folder/d"} {
		testbed.Must(t, os.WriteFile(filepath.Join(job.Submission, name), []byte(name), 0o444))
	}
	list := func(path string) []string {
		dir, err := os.Open(path)
		testbed.Must(t, err)
		defer dir.Close()
		names, err := dir.Readdirnames(0)
		testbed.Must(t, err)
		return names
	}
	var slot Slot
	copied, err := h.submissionFor(job, &slot)
	testbed.Must(t, err)
	if got, want := list(copied), list(job.Submission); !slices.Equal(got, want) {
		t.Errorf("the copy lists %v, want %v", got, want)
	}
	if text, _ := os.ReadFile(filepath.Join(copied, "folder/d")); string(text) != "folder/d" {
		t.Errorf("the copy of folder/d holds %q", text)
	}
	slot.Release()
	if _, err := os.Stat(copied); err == nil {
		t.Error("the copy outlasts its slot")
	}
}
