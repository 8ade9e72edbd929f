package submission

import "slices"

// matchGlob follows Python's fnmatch. Unlike in path.Match, wildcards match "/",
// "!" negates a set, a backslash is plain text and no pattern is malformed.
func matchGlob(glob, text []rune) bool {
	g, t := 0, 0
	afterStar, resume := -1, 0
	for t < len(text) {
		if g < len(glob) && glob[g] == '*' {
			g++
			afterStar, resume = g, t
		} else if width, ok := matchRune(glob[g:], text[t]); ok {
			g, t = g+width, t+1
		} else if afterStar >= 0 {
			resume++
			g, t = afterStar, resume
		} else {
			return false
		}
	}
	return !slices.ContainsFunc(glob[g:], func(r rune) bool { return r != '*' })
}

// matchRune matches r against the first element of glob, and says how long that element is.
func matchRune(glob []rune, r rune) (width int, ok bool) {
	if len(glob) == 0 {
		return 0, false
	}
	if glob[0] != '[' || len(glob) < 3 {
		return 1, glob[0] == '?' || glob[0] == r
	}
	set, negated := glob[1:], glob[1] == '!'
	if negated {
		set = set[1:]
	}
	// A "]" that comes first is a member of the set.
	end := 1 + slices.Index(set[1:], ']')
	if end == 0 {
		return 1, r == '['
	}
	return len(glob) - len(set) + end + 1, inSet(set[:end], r) != negated
}

func inSet(set []rune, r rune) bool {
	for len(set) > 0 {
		low, high, width := set[0], set[0], 1
		if len(set) >= 3 && set[1] == '-' {
			high, width = set[2], 3
		}
		if low <= r && r <= high {
			return true
		}
		set = set[width:]
	}
	return false
}
