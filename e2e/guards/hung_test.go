//go:build long

package guards

import (
	"testing"

	"graderd/internal/contest"
)

func TestAHungEntryIsStoppedWithinTenSeconds(t *testing.T) {
	r := newRig(t)
	for name, c := range map[string]struct {
		predict, round string
		reason         contest.Reason
	}{
		"spinning":                  {"while True: pass", "v2-phase2", contest.ResidualExhausted},
		"sleeping after a transfer": {"fnp.zeros((512, 512)).tolist()\ntime.sleep(1000)", "v2-phase2", contest.ResidualExhausted},
		"sending now and then":      {"while True:\n    time.sleep(0.5)\n    fnp.zeros(1)", "v2-phase2", contest.ResidualExhausted},
		"in the middle of a frame":  {`link()._write(b"\0\xff")` + "\ntime.sleep(1000)", "v2-phase2", contest.ResidualExhausted},
		"never reading its replies": {"while True: link().send(0, b'')", "v2-phase2", contest.ResidualExhausted},
		"behind a stopped process":  {"import signal\nif os.fork() == 0: os.kill(os.getpid(), signal.SIGSTOP)\nos.wait()", "v1-warmup", contest.CombinedBudgetExhausted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := want(t, r.run(t, entry{predict: c.predict, rules: round(c.round)}).Run, c.reason)[0]
			mustSay(t, result.Message, "was stopped after")
			if result.Measurement.Wall > 10 {
				t.Errorf("it ran for %.1f s", result.Measurement.Wall)
			}
		})
	}
}
