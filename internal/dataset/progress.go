package dataset

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress is advisory: a writer that fails stops no import or bake.

func countBar(out io.Writer, label string, total int) *progressbar.ProgressBar {
	return newBar(out, label, int64(total), progressbar.OptionShowCount())
}

func newBar(out io.Writer, label string, total int64, unit progressbar.Option) *progressbar.ProgressBar {
	if out == nil {
		out = io.Discard
	}
	return progressbar.NewOptions64(total, unit,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(200*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionOnCompletion(func() { _, _ = fmt.Fprintln(out) }),
	)
}

func step(bar *progressbar.ProgressBar) { _ = bar.Add(1) }

// endBar ends the line of a bar that was cut short, so that the error starts on its own.
func endBar(bar *progressbar.ProgressBar) {
	if !bar.IsFinished() {
		_ = bar.Exit()
	}
}
