package guards

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

// inodeMakers each make one object, and return its inode number.
const inodeMakers = `import json, mmap, select, socket
def number(fd):
    inode = os.fstat(fd).st_ino
    os.close(fd)
    return inode
def pipe():
    reader, writer = os.pipe()
    os.close(writer)
    return number(reader)
def memfd():
    import ctypes
    return number(ctypes.CDLL(None).memfd_create(b"new", 0))
def mapping():
    with mmap.mmap(-1, 4096), open("/proc/self/maps") as maps:
        return next(int(line.split()[4]) for line in maps if "/dev/zero" in line)
def epoll():
    with select.epoll() as poll:
        return os.fstat(poll.fileno()).st_ino
def file(folder):
    inode = number(os.open(folder + "/new", os.O_CREAT))
    os.remove(folder + "/new")
    return inode
def unshared():
    return {"eventfd": number(os.eventfd(0)), "epoll": epoll(), "scratch": file("/scratch"), "/dev/shm": file("/dev/shm")}
def fresh_batch(make):
    return next(inode for inode in iter(make, None) if inode % 1024 == 1)`

const sendInodes = `for _ in range(%d):
    pipe()
    mmap.mmap(-1, 4096).close()
    unshared()`

const readInodes = `pipes = {"its own source": os.stat(__file__).st_ino, "/proc": os.stat("/proc/self/limits").st_ino}
mappings = {}
for core in os.sched_getaffinity(0):
    os.sched_setaffinity(0, [core])
    pipes[f"a pipe on core {core}"] = pipe()
    pipes[f"a socket on core {core}"] = number(socket.socket(socket.AF_UNIX).detach())
    mappings[f"a mapping on core {core}"] = mapping()
pipes["the counter"] = fresh_batch(pipe)
mappings["the counter"] = fresh_batch(memfd)
print(json.dumps({"pipes": pipes, "mappings": mappings, "unshared": unshared()}))`

// An inodeReading is the numbers that a public worker sees, by the counter that they come from.
type inodeReading struct{ Pipes, Mappings, Unshared map[string]uint64 }

// An inodeMovement is how far the counters moved between two readings.
type inodeMovement struct{ pipes, mappings int32 }

// near allows for the two batches that a worker's own start may or may not use up.
func (m inodeMovement) near(other inodeMovement) bool {
	pipes, mappings := m.pipes-other.pipes, m.mappings-other.mappings
	return max(pipes, -pipes, mappings, -mappings) <= 2*1024
}

// runWithInodes has the submission in memory before the slot is taken, as the daemon does.
func (r rig) runWithInodes(t *testing.T, sealed bool, predict string) (output string) {
	t.Helper()
	job := r.job(t, entry{top: inodeMakers, predict: predict, rules: impure})
	inMemory := filepath.Join(r.MemoryDir, "inodes")
	testbed.Must(t, os.CopyFS(inMemory, os.DirFS(job.Submission)))
	defer os.RemoveAll(inMemory)
	job.Submission, job.Sealed, job.Cores = inMemory, sealed, min(2, len(r.Cores))
	outcome, err := grader.RunShard(t.Context(), r.Host, job)
	testbed.Must(t, err)
	return want(t, outcome.Run, contest.OK)[0].Measurement.Output
}

func (r rig) readInodes(t *testing.T) (reading inodeReading) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(r.runWithInodes(t, false, readInodes)), &reading))
	return reading
}

// wantPadded checks that no number is from before the padding's end, and returns the counter's movement.
func wantPadded(t *testing.T, before, after map[string]uint64, least int32) int32 {
	t.Helper()
	for name, number := range after {
		if moved := int32(number - before["the counter"]); moved < least {
			t.Errorf("the number of %s is %d past the last reading, want at least %d", name, moved, least)
		}
	}
	return int32(after["the counter"] - before["the counter"])
}

// The amounts are those in docs/leaks.md. Change the two together.
func TestInodeNumbersDoNotTellAPublicWorkerWhatASealedOneSent(t *testing.T) {
	r := soleRig(t)
	// The first sealed slot unpacks an image, whose files would count towards the first secret.
	slot, err := r.TakeSlotForEntry(t.Context(), 1, true)
	testbed.Must(t, err)
	slot.Release()
	before := r.readInodes(t)
	send := func(secret int) inodeMovement {
		r.runWithInodes(t, true, fmt.Sprintf(sendInodes, secret))
		after := r.readInodes(t)
		if len(after.Unshared) == 0 || !maps.Equal(before.Unshared, after.Unshared) {
			t.Errorf("the unshared numbers were %v before the sealed worker, and %v after it", before.Unshared, after.Unshared)
		}
		moved := inodeMovement{
			pipes:    wantPadded(t, before.Pipes, after.Pipes, 16384),
			mappings: wantPadded(t, before.Mappings, after.Mappings, 8192),
		}
		t.Logf("the secret %d reads as %+v", secret, moved)
		before = after
		return moved
	}
	// Other programs move the counters too, so a pair may differ by chance. A leak makes every pair differ.
	var small, large []inodeMovement
	deadline := time.Now().Add(testbed.Patience)
	for !t.Failed() {
		small = append(small, send(0))
		large = append(large, send(5000))
		for _, moved := range small {
			if slices.ContainsFunc(large, moved.near) {
				return
			}
		}
		if time.Now().After(deadline) {
			t.Fatalf("the readings tell the secrets apart: %+v and %+v", small, large)
		}
	}
}
