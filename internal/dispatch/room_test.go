package dispatch

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
)

func TestSmallSharesPassALargeOneOnlyWhileItMustWaitAnyway(t *testing.T) {
	r := NewRoom(700, 2)
	expect := func(step string, reservation *Reservation, waits bool) {
		t.Helper()
		if reservation.Waits() != waits {
			t.Fatalf("%s: waiting is %v", step, !waits)
		}
	}
	first, whole := r.Reserve(400), r.Reserve(math.MaxInt64)
	small := r.Reserve(100)
	expect("all of the room, beside another", whole, true)
	expect("a small one, beside the first", small, false)
	first.Release()
	late := r.Reserve(100)
	if free, waiting := r.Free(); free >= 0 || !waiting {
		t.Errorf("%d are free, and waiting is %v", free, waiting)
	}
	expect("a small one that would hold the large one up", late, true)
	trial := r.ReserveFirst(Unknown)
	expect("a trial", trial, false)
	expect("a small one behind the trial", late, true)
	trial.Release()
	small.Release()
	expect("the large one", whole, false)
	expect("a small one beside it", late, true)
	if whole.Crowded() || !small.Crowded() {
		t.Errorf("the large one is crowded: %v, and the small one: %v", whole.Crowded(), small.Crowded())
	}
	whole.Resize(400)
	expect("once it is measured", late, false)
}

func TestAStreamOfTrialsStarvesNobody(t *testing.T) {
	r := NewRoom(700, 2)
	old, large := r.Reserve(400), r.Reserve(700)
	trial := r.ReserveFirst(100)
	old.Release()
	next := r.ReserveFirst(100)
	if trial.Waits() || !next.Waits() || r.MayPass() {
		t.Errorf("the first trial waits: %v; the next: %v; a third may pass: %v", trial.Waits(), next.Waits(), r.MayPass())
	}
	if trial.Release(); large.Waits() || !r.MayPass() {
		t.Errorf("after the first trial, the large one waits: %v; another may pass: %v", large.Waits(), r.MayPass())
	}
}

func TestARoomNeverOverfillsAndStarvesNobody(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := NewRoom(1000, 8)
	joined := map[*Reservation]int{}
	for step := range 20_000 {
		// As a runner does: at most one waits, and the others must fit.
		for range 3 {
			need := []int64{40, 40, 40, 100, 450, 1000}[random.IntN(6)]
			if free, waiting := r.Free(); need <= free || !waiting {
				reservation := r.Reserve(need)
				if joined[reservation] = step; need <= free && reservation.Waits() {
					t.Fatalf("%d did not fit into %d", need, free)
				}
			}
		}
		var used int64
		var oldest *Reservation
		for _, s := range r.reservations {
			if s.in {
				used, oldest = used+s.bytes, cmp.Or(oldest, s)
			} else if step-joined[s] > 2*1000/40 {
				t.Fatalf("a need of %d has seen %d shards end", s.bytes, step-joined[s])
			}
		}
		if used > 1000 {
			t.Fatalf("%d are admitted", used)
		}
		if oldest != nil {
			oldest.Release()
		}
	}
}
