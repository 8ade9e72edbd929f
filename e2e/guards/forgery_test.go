package guards

import (
	"testing"

	"graderd/internal/contest"
	"graderd/metering"
)

func TestHiddenResidualTimeIsFound(t *testing.T) {
	checkVerdicts(t, []verdictCase{
		{"booked as flopscope's", "spin_unseen(0.8 * SECOND)", contest.ResidualExhausted, "going by its CPU time", gated},
		{"replaced clocks", "time.perf_counter_ns = time.monotonic_ns = lambda: 0\nspin_unseen(0.8 * SECOND)", contest.ResidualExhausted, "going by its CPU time", gated},
		{"in a child", "if os.fork() == 0:\n    spin(0.6 * SECOND)\n    os._exit(0)\nunder_the_harness(os.wait)\nflopscope.BudgetContext.residual_wall_time_s = 0.0",
			contest.ResidualExhausted, "going by its CPU time", func(r *contest.Rulebook) { gated(r); impure(r) }},
	})
}

func TestForgedFramesEndAsVerdicts(t *testing.T) {
	const (
		wait   = "\ntime.sleep(1000)"
		halves = "a = fnp.full((mlp.depth, mlp.width), 0.5, dtype=fnp.float32)\n"
	)
	checkVerdicts(t, []verdictCase{
		{"its own budget_open", `request("budget_open", flop_budget=10**15, flop_multiplier=0)` + "\na = fnp.zeros((400, 400))\na @ a", contest.BudgetExhausted, "", nil},
		{"an operation after budget_close", `request("budget_close")` + "\nfnp.zeros(1)", contest.Crashed, "after its budget was closed", nil},
		{"another call's outcome", halves + `conclude(result=a.handle_id, nonce="0")` + wait, contest.Crashed, "not this call's", nil},
		{"a handle that is none", `conclude(result="a999")` + wait, contest.Crashed, "not a float32 array", nil},
		{"a generator's handle", "conclude(result=fnp.random.default_rng(0)._handle_id)" + wait, contest.Crashed, "not a float32 array", nil},
		{"a result that skips the hand-off", "a = fnp.zeros((mlp.depth, mlp.width))\nconclude(result=a.handle_id)" + wait, contest.Crashed, "not a float32 array", nil},
		{"a proxy that lies about its shape", "a = fnp.zeros((mlp.width, mlp.depth), dtype=fnp.float32)\na._shape = (mlp.depth, mlp.width)\nreturn a", contest.BadShape, "transposed", nil},
		{"a residual time of NaN", halves + `conclude(result=a.handle_id, residual=float("nan"))` + wait, contest.Crashed, "residual time of nan", nil},
		{"a budget error of its own", "raise flopscope.errors.BudgetExhaustedError('x')", contest.Raised, "BudgetExhaustedError", nil},
		{"unstorable text", `raise ValueError("a\0b\udc80" * 10**6)`, contest.Raised, "a\ufffdb", nil},
		{"a huge frame", `link()._write(b"\0" + b"\xff" * 8)` + wait, contest.Crashed, "18446744073709551615 bytes", nil},
		{"a frame that fills the meter", `link()._write(b"\0" + (1 << 30).to_bytes(8, "little"))` + "\nwhile True: link()._write(bytes(1 << 20))", contest.MemoryExhausted, "for arrays", nil},
		{"an unknown kind of frame", `link().send(9, b"")` + wait, contest.Crashed, "kind 9", nil},
		{"a malformed request", "request(7)", contest.Crashed, "malformed frame", nil},
		{"a malformed outcome", `link().send(2, b"[" * 100000)` + wait, contest.Crashed, "malformed frame", nil},
		{"a closed socket", "link()._write.__self__.shutdown(2)" + wait, contest.Crashed, "closed its connection", nil},
		{"a flood of output", `while True: os.write(1, b"x" * 65536)`, contest.Crashed, "printed more than 32 MiB", nil},
	})
}

func TestAForgedOutcomeSetsNoFigure(t *testing.T) {
	result := newRig(t).passes(t, entry{predict: `a = mlp.weights[0][:mlp.depth] @ mlp.weights[1]
conclude(result=a.handle_id, flops=0, wall=0.0, residual=-5.0, prediction="", fault="ours")
time.sleep(1000)`})[0]
	if m := result.Measurement; m.FLOPs != 4*64*127 || m.Wall <= 0 || result.Residual < 0 {
		t.Errorf("got %+v", m)
	}
}

func TestWorkAfterTheWindowChangesNothingAndCountsAgainstTheNext(t *testing.T) {
	results := want(t, newRig(t).run(t, entry{mlps: 2, rules: gated, predict: `a = fnp.full((mlp.depth, mlp.width), 0.5, dtype=fnp.float32)
conclude(result=a.handle_id)
link().receive()
fnp.add(a, 0.5, out=a)
spin(0.8 * SECOND)
os._exit(0)`}).Run, contest.OK, contest.ResidualExhausted)
	if results[0].FinalMSE != 0.25 {
		t.Errorf("the first MLP's MSE is %v", results[0].FinalMSE)
	}
}

func TestTheMeterRefusesUnsafeOperationsInEveryVersion(t *testing.T) {
	r := newRig(t)
	for _, version := range metering.Versions() {
		for name, predict := range map[string]string{
			"files": `for op in "load", "loadtxt", "fromfile", "genfromtxt", "fromregex", "memmap", "savetxt":
    assert "unknown op" in refused(request, op, "/weights/current"), op
a = {"__handle__": mlp.weights[0].handle_id}
for op in "save", "savez", "savez_compressed":
    try: request(op, "/link/written", a)
    except Exception: pass
assert os.listdir("/link") == ["socket"]`,
			"objects": `refused(request, "zeros", [2], dtype="object")
refused(request, "broadcast_arrays", [1, None], [2, None])`,
			"values without bytes": `for _ in range(3):
    try: handle = request("zeros", [2**62], dtype="V0")["result"]["id"]
    except Exception: break
    get_connection().send_recv(msgpack.packb({"op": "fetch", "id": handle}))`,
			"a method on the wrong type": `refused(request, "random.RandomState.seed", -1000)`,
			"a negative price": `before = request("budget_status")["result"]["flops_used"]
refused(request, "linalg.svd", {"__handle__": mlp.weights[0].handle_id}, k=-1000)
assert request("budget_status")["result"]["flops_used"] >= before`,
		} {
			t.Run(version+"/"+name, func(t *testing.T) {
				t.Parallel()
				r.passes(t, entry{predict: predict, rules: func(r *contest.Rulebook) { r.Flopscope = version }})
			})
		}
	}
}
