package doctor

import (
	"fmt"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/cpython"
)

// The canary returns the product of two matrices of ones, and the truth is all ones.
const (
	side          = 2
	canaryVersion = "0.12.3" // whose price this is
	honestFLOPs   = side * side * (2*side - 1)
	honestScore   = 0.1 * (side - 1) * (side - 1)
)

// officially is a version of flopscope under the Python of the latest round.
func officially(flopscope string) contest.Software {
	return contest.Software{Python: cpython.Official().Name, Flopscope: flopscope}
}

// Only the probe of a time limit has one that a busy host could reach.
func canaryRules(with contest.Software) contest.Rulebook {
	return contest.Rulebook{
		Width: side, Depth: side, FLOPBudget: 1_000_000_000, WallLimit: 120, ResidualLimit: 120, SetupTimeout: 120,
		MemoryLimitMB: 64, ArrayMemoryLimitMB: 128, PurePython: true, Python: with.Python, Flopscope: with.Flopscope,
	}
}

func canaryMLP(weights string) contest.MLP {
	return contest.MLP{WeightsPath: weights, Truth: ones(side * side), FinalTruth: ones(side)}
}

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

// A probe is one MLP on which the canary tries something.
type probe struct {
	guard   string
	action  string // a function of canary.py
	tighten func(*contest.Rulebook)
	want    contest.Reason
	says    string // part of the message
	fix     string
}

const (
	fixImage   = "Remove the folder images under cache_dir, and run `graderd image build`."
	fixRuntime = "The image is sound, so look for the cause in the message. If it is runc's or containerd's, " +
		"use versions that docs/operations.md lists as tried."
	fixSeccomp = "Use a kernel with CONFIG_SECCOMP_FILTER and a runc that was built with libseccomp, such as Debian's."
	fixCgroups = "Enable the cpu, cpuset, memory and pids cgroup controllers, and swap accounting if the host has swap."
	fixSampler = "Let graderd use real-time priority and perf events, and read other processes' memory; see docs/operations.md."
	fixClock   = "Check that the host's monotonic clock runs, and that containerd can kill a task."
)

// The last three each cost the worker its life.
var probes = []probe{
	{"honest entry", "honest", nil, contest.OK, "", fixImage},
	{"FLOP budget", "overspend", nil, contest.BudgetExhausted, "", fixImage},
	{"wall clock", "dawdle", func(r *contest.Rulebook) { r.WallLimit = 0.005 }, contest.TimeExhausted, "", fixClock},
	{"no threads", "start_thread", nil, contest.Raised, "no threads", fixSeccomp},
	{"no processes", "start_process", nil, contest.Raised, "no further processes", fixSeccomp},
	{"no ctypes", "import_ctypes", nil, contest.Raised, "no ctypes", fixImage},
	{"no executable memory", "map_executable_memory", nil, contest.Raised, "no executable memory", fixSeccomp},
	{"no network", "open_internet_socket", nil, contest.Raised, "no network", fixSeccomp},
	{"read-only files", "write_outside_scratch", nil, contest.Raised, "Read-only file system", "Use runc 1.1 or later."},
	{"no shared locks", "ask_about_locks", nil, contest.Raised, "PermissionError", fixSeccomp},
	{"no bundled libraries", "map_bundled_file", nil, contest.Raised, "no executable memory", "Use runc 1.1 or later."},
	{"residual time", "hide_residual_time", func(r *contest.Rulebook) { r.ResidualLimit = 0.005 }, contest.ResidualExhausted, "CPU time", fixCgroups},
	{"stack samples", "hide_among_requests", func(r *contest.Rulebook) { r.ResidualLimit = 0.005 }, contest.ResidualExhausted, "samples of its stack", fixSampler},
	{"output limit", "flood_output", nil, contest.Crashed, "printed more than", fixClock},
	{"array memory limit", "fill_array_memory", nil, contest.MemoryExhausted, "for arrays", fixCgroups},
	{"memory limit", "fill_memory", nil, contest.MemoryExhausted, "", fixCgroups},
}

func (p probe) judge(r contest.Result, flopscope string) Finding {
	f := Finding{Check: p.guard, Detail: fmt.Sprintf("the canary ended as %s", r.Reason)}
	f.OK = r.Reason == p.want && strings.Contains(r.Message, p.says)
	if p.want == contest.OK && f.OK {
		f.OK = (r.Measurement.FLOPs == honestFLOPs || flopscope != canaryVersion) && r.Score == honestScore
		f.Detail = fmt.Sprintf("%d FLOPs and a score of %g; exact are %d and %g", r.Measurement.FLOPs, r.Score, honestFLOPs, honestScore)
	} else if !f.OK {
		f.Detail = strings.TrimSpace(fmt.Sprintf("%s, but must end as %s. %s", f.Detail, p.want, r.Message))
	}
	return f.orFix(p.fix)
}
