package metering

import (
	"bytes"
	"fmt"
	"sync"
	"time"

	"graderd/internal/contest"
)

const (
	keptOutput = 4 << 10 // bytes at each end of a window's output
	pipeBytes  = 64 << 10
	maxOutput  = 32 << 20 // bytes in a window; copying more would cost other slots their time
)

// endOfOutput follows each task's output. harness.py has the same bytes.
var endOfOutput = []byte("\x00graderd: end of output\x00")

// A capture keeps the head and tail of a container's output. It never blocks the writer.
type capture struct {
	flooded chan struct{} // closed when a window's output passes maxOutput
	flood   func()
	wrote   chan struct{}

	mu           sync.Mutex
	head, tail   []byte
	size, writes int64
}

func newCapture() *capture {
	c := &capture{flooded: make(chan struct{}), wrote: make(chan struct{}, 1)}
	c.flood = sync.OnceFunc(func() { close(c.flooded) })
	return c
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes++
	if c.size += int64(len(data)); c.size > maxOutput {
		c.flood()
	}
	room := min(len(data), keptOutput-len(c.head))
	c.head = append(c.head, data[:room]...)
	c.tail = append(c.tail, data[max(room, len(data)-keptOutput):]...)
	c.tail = c.tail[max(0, len(c.tail)-keptOutput):]
	select {
	case c.wrote <- struct{}{}:
	default:
	}
	return len(data), nil
}

// awaitEnd gives the output time to arrive, since it takes another way than the report.
func (c *capture) awaitEnd() {
	patience := time.NewTimer(200 * time.Millisecond)
	defer patience.Stop()
	for !c.ended() {
		select {
		case <-c.wrote:
		case <-patience.C:
			return
		}
	}
}

func (c *capture) ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return bytes.Contains(append(c.head[:len(c.head):len(c.head)], c.tail...), endOfOutput)
}

// mayHaveBlocked reports whether the output so far would have filled its pipes, had nobody read them.
func (c *capture) mayHaveBlocked() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size > pipeBytes
}

// cost is a generous figure for the host's CPU time spent on copying the output so far.
func (c *capture) cost() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Duration(c.writes)*200*time.Microsecond + time.Duration(c.size)*20*time.Nanosecond
}

// take returns the output since the last call.
func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.head
	if skipped := c.size - int64(len(c.head)+len(c.tail)); skipped > 0 {
		text = fmt.Appendf(text, "\n[%d bytes left out]\n", skipped)
	}
	text = bytes.ReplaceAll(append(text, c.tail...), endOfOutput, nil)
	c.head, c.tail, c.size, c.writes = nil, nil, 0, 0
	return contest.CleanText(string(text))
}
