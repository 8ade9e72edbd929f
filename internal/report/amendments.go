package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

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
	Changes     []string              `json:"changes"` // all of them, in words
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
func SuiteChanges(before, after contest.Round, audience Audience) (changes []string) {
	for _, sealed := range []bool{false, true} {
		was, is, kind := before.Part(sealed), after.Part(sealed), map[bool]string{false: "public", true: "sealed"}[sealed]
		var dropped []string
		for _, position := range is.Dropped {
			if !slices.Contains(was.Dropped, position) {
				dropped = append(dropped, fmt.Sprint(position))
			}
		}
		switch {
		case len(dropped) == 0:
		case sealed && audience != Admin && !after.Unsealed:
			changes = append(changes, fmt.Sprintf("%d of the sealed MLPs no longer count.", len(dropped)))
		default:
			changes = append(changes, fmt.Sprintf("These %s MLPs no longer count: %s.", kind, strings.Join(dropped, ", ")))
		}
		if was.Bake != is.Bake {
			changes = append(changes, fmt.Sprintf("The %s MLPs have new truth, from %s.", kind, samples(is.Noise)))
		}
	}
	return changes
}
