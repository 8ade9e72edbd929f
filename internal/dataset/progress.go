package dataset

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress is advisory: a writer that fails stops no import or bake.

func countBar(out io.Writer, label string, total int) *progressbar.ProgressBar {
	return newBar(out, label, int64(total), false)
}

func byteBar(out io.Writer, label string, total int64) *progressbar.ProgressBar {
	return newBar(out, label, total, true)
}

func newBar(out io.Writer, label string, total int64, inBytes bool) *progressbar.ProgressBar {
	// A log gets one line, and none of the redrawing.
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		amount := english.Plural(int(total), "MLP", "MLPs")
		if inBytes {
			amount = humanize.IBytes(uint64(total))
		}
		if out != nil {
			_, _ = fmt.Fprintf(out, "%s: %s\n", label, amount)
		}
		out = io.Discard
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionShowBytes(inBytes),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(200*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionOnCompletion(func() { _, _ = fmt.Fprintln(out) }),
	)
}

func step(bar *progressbar.ProgressBar) { _ = bar.Add(1) }

// A tally adds the bytes written to it to a bar.
type tally struct{ bar *progressbar.ProgressBar }

func (t tally) Write(p []byte) (int, error) {
	_ = t.bar.Add(len(p))
	return len(p), nil
}

// endBar ends the line of a bar that was cut short, so that the error starts on its own.
func endBar(bar *progressbar.ProgressBar) {
	if !bar.IsFinished() {
		_ = bar.Exit()
	}
}
