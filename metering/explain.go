package metering

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"graderd/internal/contest"
)

// lostCall comes before the traceback of a call that the harness could not report. harness.py has the same text.
const lostCall = "graderd: the meter ended during this call\n"

// explain adds what only this side knows of an exception, and finds one in the output if the meter died before it could pass it on.
func (w *Worker) explain(output string, e *contest.Exception) (string, *contest.Exception) {
	if before, traceback, found := strings.Cut(output, lostCall); found && e == nil && w.ended {
		return before, &contest.Exception{Type: "EOFError", Traceback: traceback}
	}
	if e != nil {
		if files, _ := os.ReadDir(w.Submission); len(files) <= 2 { // with the manifest
			e.Traits += " " + string(contest.LoneFile)
		}
	}
	return output, e
}

// status words an exit status. One above 128 is how a signal shows.
func status(code int) string {
	signal := syscall.Signal(code - 128)
	if name := unix.SignalName(signal); code > 128 && name != "" {
		return fmt.Sprintf("the signal %s (%s)", name, signal)
	}
	return fmt.Sprint("status ", code)
}
