package metering

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestCaptureKeepsBothEndsHoweverTheOutputIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := newCapture()
	for range 300 {
		all := make([]byte, random.IntN(4*keptOutput))
		for i := range all {
			all[i] = 'a' + byte(random.IntN(26))
		}
		for rest := all; len(rest) > 0; {
			n, _ := c.Write(rest[:1+random.IntN(len(rest))])
			rest = rest[n:]
		}
		want := string(all)
		if skipped := len(all) - 2*keptOutput; skipped > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", all[:keptOutput], skipped, all[len(all)-keptOutput:])
		}
		if got := c.take(); got != want {
			t.Fatalf("of %d bytes it kept %d, want %d", len(all), len(got), len(want))
		}
	}
}
