package e2e

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
)

// uncompared are the fields that hold timings and error texts in `whest run`'s results. They must still be there.
var uncompared = regexp.MustCompile(`^results\..*(_time_s|\.error|\.traceback)$`)

// differences lists where ours departs from the reference's document. Ours may have more fields.
func differences(path string, reference, ours any) (found []string) {
	switch want := reference.(type) {
	case map[string]any:
		got, _ := ours.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			value, present := got[key]
			switch inner := path + "." + key; {
			case !present:
				found = append(found, inner+" is missing")
			case key == "by_namespace":
				found = append(found, differences(inner, billedOperations(want[key]), billedOperations(value))...)
			case !uncompared.MatchString(inner):
				found = append(found, differences(inner, want[key], value)...)
			}
		}
		return found
	case []any:
		if got, _ := ours.([]any); len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprint(path, ".", i), want[i], got[i])...)
			}
			return found
		}
	case float64:
		tolerance := 0.0 // FLOPs
		if want != math.Trunc(want) {
			tolerance = 1e-6 // the reference works out an MSE in float32
		}
		if got, ok := ours.(float64); ok && math.Abs(got-want) <= tolerance*math.Abs(want) {
			return nil
		}
	default:
		if reference == ours {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and in the reference %v", path, ours, reference)}
}

// billedOperations sums FLOPs by operation, whatever the namespaces are called.
func billedOperations(namespaces any) map[string]any {
	sums := map[string]any{}
	for _, namespace := range namespaces.(map[string]any) {
		for name, operation := range namespace.(map[string]any)["operations"].(map[string]any) {
			if cost := operation.(map[string]any)["flop_cost"].(float64); cost > 0 {
				before, _ := sums[name].(float64)
				sums[name] = before + cost
			}
		}
	}
	return sums
}
