package guards

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

func TestAFeignedKillRunsOnceMoreAndThenStandsWithAFlag(t *testing.T) {
	r := newRig(t)
	outcome := r.run(t, entry{setup: "os._exit(137)"})
	if f := outcome.Failure; f == nil || f.Reason != contest.SetupFailed || !strings.Contains(f.Flag, "as if killed") || len(outcome.Discarded) != 1 {
		t.Errorf("in setup: got %+v after %d runs", f, len(outcome.Discarded))
	}
	outcome = r.run(t, entry{mlps: 3, predict: "if mlp.seed != 1: os._exit(137)"})
	results := want(t, outcome.Run, contest.Crashed, contest.OK, contest.Crashed)
	if results[0].Flag == "" || results[1].Flag != "" || results[2].Flag == "" || len(outcome.Discarded) != 1 {
		t.Errorf("in predict: got %+v after %d runs", results, len(outcome.Discarded))
	}
	if outcome = r.run(t, entry{setup: "os._exit(3)"}); outcome.Failure.Flag != "" || len(outcome.Discarded) > 0 {
		t.Errorf("a plain exit: got %+v", outcome)
	}
}

func TestWeightsDamagedWhileAShardRunsAreNeverScored(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{mlps: 2})
	job.Progress = func(int) { testbed.Must(t, testbed.Damage(job.MLPs[1].WeightsPath)) }
	if outcome, err := grader.RunShard(t.Context(), r.Host, job); !errors.Is(err, contest.ErrCorrupt) || len(outcome.Results) > 0 {
		t.Errorf("got %v and %+v", err, outcome)
	}
}

// The kernel tells whoever maps a file how many of its pages are cached, and how many are in frequent use.
const lookAtPages = `import glob, mmap
path = glob.glob("/usr/lib/*/libstdc++.so.*.*")[0]
with open(path, "rb") as file:
    pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    sum(pages[::4096])
    print(*(line.split(path)[1] for line in open("/proc/self/numa_maps") if path in line), end="")
    for _ in range(3):
        file.seek(0)
        file.read()
print(os.stat(path).st_ino, os.stat("/opt/graderd").st_ino, os.stat("/opt/flopscope").st_ino)`

func TestAWorkerLeavesNoMarkOnSharedFilesAndSharesNoneWithTheOtherKind(t *testing.T) {
	r := soleRig(t)
	look := func(sealed bool) (pages string, inodes []string) {
		job := r.job(t, entry{predict: lookAtPages})
		job.Sealed = sealed
		pages, rest, _ := strings.Cut(want(t, runTogether(t, r, job)[0].Run, contest.OK)[0].Measurement.Output, "\n")
		return pages, strings.Fields(rest)
	}
	before, public := look(false)
	after, _ := look(false)
	if _, sealed := look(true); len(sealed) != 3 || slices.ContainsFunc(sealed, func(inode string) bool { return slices.Contains(public, inode) }) {
		t.Errorf("the inodes are %v and %v", public, sealed)
	}
	if !strings.Contains(before, "kernelpagesize") || before != after {
		t.Errorf("one worker saw%s, and the next%s", before, after)
	}
}
