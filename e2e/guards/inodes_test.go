package guards

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

// useInodes makes many objects of each kind, and prints the inode number of the last.
const useInodes = `import json, mmap, select, socket
def number(fd):
    inode = os.fstat(fd).st_ino
    os.close(fd)
    return inode
def pipe():
    reader, writer = os.pipe()
    os.close(writer)
    return number(reader)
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
kinds = {
    "pipe": pipe,
    "socket": lambda: number(socket.socket(socket.AF_UNIX).detach()),
    "eventfd": lambda: number(os.eventfd(0)),
    "epoll": epoll,
    "scratch": lambda: file("/scratch"),
}
if os.access("/dev/shm", os.W_OK):
    kinds["/dev/shm"] = lambda: file("/dev/shm")
last = {}
for name, make in kinds.items():
    for _ in range(COUNT):
        last[name] = make()
for _ in range(COUNT):
    mmap.mmap(-1, 4096).close()
last["shared mapping"] = mapping()
last["/proc"] = os.stat("/proc/self/limits").st_ino
print(json.dumps(last))`

// lastInodes runs useInodes in a new worker.
func (r rig) lastInodes(t *testing.T, rules func(*contest.Rulebook), sealed bool, count int) map[string]uint64 {
	t.Helper()
	job := r.job(t, entry{top: fmt.Sprint("COUNT = ", count), predict: useInodes, rules: rules})
	job.Sealed = sealed
	outcome, err := grader.RunShard(t.Context(), r.Host, job)
	testbed.Must(t, err)
	var last map[string]uint64
	testbed.Must(t, json.Unmarshal([]byte(want(t, outcome.Run, contest.OK)[0].Measurement.Output), &last))
	return last
}

// The channels that this finds open are those in the table of docs/security.md. Change the two together.
func TestWhichInodeNumbersASealedWorkerMovesForTheNextPublicOne(t *testing.T) {
	// Each core takes numbers in batches of 1,024, so a worker first uses up a batch that may be old.
	const batch, moved = 1025, 5000
	r := soleRig(t)
	for name, rules := range map[string]func(*contest.Rulebook){"pure_python": nil, "native code": impure} {
		before := r.lastInodes(t, rules, false, batch)
		r.lastInodes(t, rules, true, moved)
		after := r.lastInodes(t, rules, false, batch)
		for _, open := range []string{"pipe", "socket", "/proc", "shared mapping"} {
			if by := uint32(after[open] - before[open]); by < moved-batch {
				t.Errorf("%s: the number of a %s moved by %d, want at least %d", name, open, by, moved-batch)
			}
			delete(before, open)
			delete(after, open)
		}
		if len(before) == 0 || !maps.Equal(before, after) {
			t.Errorf("%s: the other numbers were %v before the sealed worker, and %v after it", name, before, after)
		}
	}
}
