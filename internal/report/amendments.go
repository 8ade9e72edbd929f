package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// An Amendment is what anyone may know of one: not which sealed MLPs it dropped, nor where its truth is.
type Amendment struct {
	Number      int                   `json:"number"` // within its round, from 1
	Why         string                `json:"why"`
	AppliedAt   time.Time             `json:"applied_at"`
	RevertedAt  *time.Time            `json:"reverted_at"`
	Differences []rulebook.Difference `json:"rule_differences"`
	Changes     []string              `json:"changes" doc:"all of them, in words"`
}

// Amendments is the public view of a round's.
func Amendments(all []contest.Amendment) (views []Amendment) {
	for i, a := range all {
		view := Amendment{i + 1, a.Why, a.AppliedAt, a.RevertedAt, rulebook.Compare(a.Before.Rules, a.After.Rules), []string{}}
		for _, d := range view.Differences {
			view.Changes = append(view.Changes, fmt.Sprintf("%s goes from %s to %s.", d.Key, d.Old, d.New))
		}
		view.Changes = append(view.Changes, SuiteChanges(a.Before, a.After, Participant)...)
		views = append(views, view)
	}
	return views
}

// SuiteChanges says what an amendment does to the MLPs.
func SuiteChanges(before, after contest.Round, audience Audience) []string {
	after.Sealed.Dropped = slices.DeleteFunc(slices.Clone(after.Sealed.Dropped), func(position int) bool { return position >= before.End() })
	changes := slices.Concat(
		partChanges("public", before.Public, after.Public, false),
		partChanges("sealed", before.Sealed, after.Sealed, audience != Admin && !after.Unsealed))
	for _, e := range after.Extensions[min(len(before.Extensions), len(after.Extensions)):] {
		whom := "all entries"
		if len(e.Submissions) > 0 {
			whom = english.WordSeries(e.Submissions, "and") + " alone, to put them in order"
		}
		changes = append(changes, fmt.Sprintf("It adds %s for %s.", MLPs(e.Count), whom))
	}
	return changes
}

// partChanges does not say which MLPs were dropped if they are secret.
func partChanges(kind string, before, after contest.Part, secret bool) (changes []string) {
	var dropped []string
	for _, position := range after.Dropped {
		if !slices.Contains(before.Dropped, position) {
			dropped = append(dropped, fmt.Sprint(position))
		}
	}
	n := len(dropped)
	verb := english.PluralWord(n, "counts", "count")
	switch {
	case n == 0:
	case secret:
		changes = append(changes, fmt.Sprintf("%d of the %s MLPs no longer %s.", n, kind, verb))
	default:
		noun := english.PluralWord(n, "MLP with the number", "MLPs with the numbers")
		changes = append(changes, fmt.Sprintf("The %s %s %s no longer %s.", kind, noun, english.WordSeries(dropped, "and"), verb))
	}
	if before.Bake != after.Bake {
		changes = append(changes, fmt.Sprintf("The %s MLPs have new truth, from %s.", kind, samples(after.Noise)))
	}
	return changes
}
