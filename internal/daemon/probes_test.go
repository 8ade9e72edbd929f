package daemon

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnyNumberOfQuestionsCausesOneProbeASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		probes := 0
		w := probe{try: func(context.Context) error { probes++; return syscall.ENOSPC }}
		var askers sync.WaitGroup
		for range 20 {
			askers.Go(func() {
				for range 1000 { // ten seconds of the test's own clock
					if err := w.result(t.Context()); !errors.Is(err, syscall.ENOSPC) {
						t.Errorf("got %v", err)
					}
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		askers.Wait()
		if probes != 10 {
			t.Errorf("%d probes in ten seconds", probes)
		}
	})
}

func TestImpatientCallerNeitherWaitsForAProbeNorSpoilsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := make(chan struct{})
		w := probe{try: func(ctx context.Context) error { <-disk; return ctx.Err() }}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if w.result(ctx) == nil {
			t.Error("a write that hangs passed")
		}
		close(disk)
		if err := w.result(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
