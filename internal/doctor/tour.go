package doctor

// The tour is a wide set of calls. It shows that a worker bills them as flopscope's own server does, and what a version has changed.

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/host"
	"graderd/metering"
)

var (
	//go:embed tour.py
	tourSource []byte
	//go:embed tour.txt
	tourText string
	// The first call does nothing, and shows what making the operands costs.
	tourCalls = strings.Split(strings.TrimSpace(tourText), "\n")
)

const provingPrograms = 40

// A Price is what one call of the tour costs.
type Price struct {
	FLOPs  int64 `json:"flops"`
	Worked bool  `json:"worked"`
}

func (p Price) String() string {
	if !p.Worked {
		return fmt.Sprintf("an error, after %d", p.FLOPs)
	}
	return fmt.Sprint(p.FLOPs)
}

// A PriceChange is a call that two meters bill differently.
type PriceChange struct {
	Call string `json:"call"`
	Old  Price  `json:"old"`
	New  Price  `json:"new"`
}

func comparePrices(before, after []Price) []PriceChange {
	changes := []PriceChange{}
	for i, call := range tourCalls {
		was, is := before[i], after[i]
		if was.FLOPs, is.FLOPs = was.FLOPs-before[0].FLOPs, is.FLOPs-after[0].FLOPs; was != is {
			changes = append(changes, PriceChange{call, was, is})
		}
	}
	return changes
}

// A tour has its files in a folder, and a slot to run in.
type tour struct {
	*host.Slot
	dir string
}

func (t tour) inWorker(ctx context.Context, version string) (prices []Price, err error) {
	defer contest.Doing(&err, "bill the calls in a worker with flopscope %s", version)
	rules := canaryRules(officially(version))
	rules.MemoryLimitMB, rules.ArrayMemoryLimitMB = 256, 512
	worker, err := t.Start(ctx, metering.Options{Rules: rules, Cores: t.Cores, Submission: t.dir, File: "tour.py"})
	if err != nil {
		return nil, err
	}
	defer worker.Close(ctx)
	if err := setUp(ctx, worker); err != nil {
		return nil, err
	}
	for i, call := range tourCalls {
		m, err := worker.Predict(ctx, filepath.Join(t.dir, "weights"), int64(i))
		if err != nil {
			return nil, err
		}
		if worker.Ended() || m.Exception != nil {
			return nil, fmt.Errorf("%s broke off: %s %+v", call, m.Crash, m.Exception)
		}
		prices = append(prices, Price{m.FLOPs, strings.HasSuffix(m.Output, "true\n")})
	}
	return prices, nil
}

func (t tour) onStockServer(ctx context.Context, version string) ([]Price, error) {
	var out bytes.Buffer
	if err := t.RunStock(ctx, officially(version), t.Cores, t.dir, "tour.py", &out); err != nil {
		return nil, err
	}
	prices, lines := make([]Price, len(tourCalls)), json.NewDecoder(&out)
	for i := range prices {
		if err := lines.Decode(&prices[i]); err != nil {
			return nil, fmt.Errorf("read the stock server's bill for %s: %w", tourCalls[i], err)
		}
	}
	return prices, nil
}

// A Proof is what was found of a version of flopscope that may be used.
type Proof struct {
	Guards   int           `json:"guards_held"`
	Calls    int           `json:"calls_billed_alike"`
	Previous string        `json:"previous_version"`
	Changes  []PriceChange `json:"price_changes"`
	// NotPricedOnce says why repeated operations must all go through flopscope, if they must.
	NotPricedOnce string `json:"not_priced_once,omitempty"`
}

// Prove refuses a version of flopscope unless workers can drive it, guard it and bill as it does.
// It compares the prices with those of a previous version. The host must have been provided with both.
func Prove(ctx context.Context, h *host.Host, version, previous string) (p Proof, err error) {
	p = Proof{Guards: len(probes) + 1, Previous: previous}
	if err := p.takeTour(ctx, h, version); err != nil {
		return p, err
	}
	for _, python := range cpython.Minors() {
		findings, err := proveGuards(ctx, h, contest.Software{Python: python.Name, Flopscope: version})
		for _, f := range findings {
			if !f.OK {
				return p, contest.Refuse("flopscope %s cannot be used, as the check of %q fails with it under Python %s: %s", version, f.Check, python.Minor, f.Detail)
			}
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func (p *Proof) takeTour(ctx context.Context, h *host.Host, version string) error {
	dir, err := writeEntry(h, map[string][]byte{"tour.py": tourSource, "tour.txt": []byte(tourText)})
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	slot, err := h.TakeSlot(ctx, 1)
	if err != nil {
		return err
	}
	defer slot.Release()
	if moved, err := slot.Moved(ctx, officially(version), slot.Cores); err != nil {
		return err
	} else if len(moved) > 0 {
		return contest.Refuse("flopscope %s cannot be used, as graderd relies on private names that have moved. It needs a graderd that knows their new places:\n  %s",
			version, strings.Join(moved, "\n  "))
	}

	t := tour{slot, dir}
	before, err := t.inWorker(ctx, p.Previous)
	if err != nil {
		return err
	}
	// The previous version has shown that the host works, so what fails now is this one.
	ours, err := t.inWorker(ctx, version)
	if err != nil && ctx.Err() == nil {
		return contest.Refuse("flopscope %s cannot be used: %w", version, err)
	}
	stock, err := t.onStockServer(ctx, version)
	if err != nil {
		return err
	}
	for i, price := range ours {
		if price != stock[i] {
			return contest.Refuse("flopscope %s cannot be used, as graderd would bill %s with its operands at %v FLOPs, and its own server at %v", version, tourCalls[i], price, stock[i])
		}
		if price.Worked {
			p.Calls++
		}
	}
	p.Changes = comparePrices(before, ours)
	p.NotPricedOnce, err = slot.ProveRepeats(ctx, officially(version), slot.Cores, provingPrograms)
	return err
}
