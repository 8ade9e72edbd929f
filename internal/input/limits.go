package input

import "fmt"

const deepestJSON = 100

// Limits bound a whole JSON document. Its size alone does not, since the three bytes of "{}," may decode to a large struct.
type Limits struct {
	Items int // of all lists together
	Keys  int // of all objects together
}

// check only counts. It leaves it to the decoder to find what is not JSON.
func (l Limits) check(text []byte) error {
	var open []byte
	var items, keys int
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '[':
			open = append(open, c)
			items++
		case c == '{':
			open = append(open, c)
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			items++
		case c == ':':
			keys++
		}
		switch {
		case len(open) > deepestJSON:
			return fmt.Errorf("it nests lists and objects more than %d deep, which is the limit", deepestJSON)
		case items > l.Items:
			return fmt.Errorf("it has more than %d items in its lists, which is the limit", l.Items)
		case keys > l.Keys:
			return fmt.Errorf("it has more than %d keys in its objects, which is the limit", l.Keys)
		}
	}
	return nil
}
