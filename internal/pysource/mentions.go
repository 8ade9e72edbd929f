package pysource

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// These bound the memory for one file. A longer statement is read in pieces.
const (
	longestStatement = 10_000 // tokens
	longestName      = 200    // bytes
	mostAliases      = 10_000
)

// A mention is a dotted name, with its first part as it was imported. An unknown object's is empty.
type mention struct {
	name            string
	line            int
	changed, called bool
}

// mentions yields a file's. It follows imports and plain assignments in the order of the text, and knows no scopes.
func mentions(source string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		known := aliases{"exec": "builtins.exec", "eval": "builtins.eval", "compile": "builtins.compile", "__builtins__": "builtins"}
		var s statement
		for token := range Tokens(source) {
			goesOn := token.Kind != End || token.Text == ":" && s.annotated()
			if goesOn {
				s = append(s, token)
			}
			if goesOn && len(s) < longestStatement {
				continue
			}
			for _, m := range known.read(s) {
				if !yield(m) {
					return
				}
			}
			s = s[:0]
		}
	}
}

type statement []Token

// at is empty beyond either end.
func (s statement) at(i int) string {
	if i < 0 || i >= len(s) {
		return ""
	}
	return s[i].Text
}

var beforeBlocks = strings.Fields("if elif else for while try except finally with def class async match case")

// annotated reports whether a colon that comes next begins an annotation.
func (s statement) annotated() bool {
	return !slices.Contains(beforeBlocks, s.at(0)) && !slices.ContainsFunc(s, func(t Token) bool { return t.Text == "lambda" || t.Kind == End })
}

// dotted reads the name that begins at a token, and gives the place after it.
func (s statement) dotted(i int) (name string, end int) {
	first := s.at(i)
	for name, end = first[:min(len(first), longestName)], i+1; s.at(end) == "." && end+1 < len(s) && s[end+1].Kind == Name; end += 2 {
		name = join(name, s.at(end+1))
	}
	return name, end
}

func join(name, attribute string) string {
	if len(name)+len(attribute) > longestName {
		return name
	}
	return name + "." + attribute
}

// targets is how many tokens stand before the statement's annotation, or else its last assignment.
func (s statement) targets() (n int) {
	if s.at(0) == "del" {
		return len(s)
	}
	depth := 0
	for i, t := range s {
		if t.Kind == End {
			return i
		}
		depth += nesting(t)
		if t.Text == "=" && depth == 0 && s.at(i+1) != "=" && !slices.Contains([]string{"=", "!", "<", ">"}, s.at(i-1)) {
			n = i
		}
	}
	return n
}

func nesting(t Token) int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// aliases give the full name behind each of a file's own.
type aliases map[string]string

func (a aliases) bind(own, full string) {
	if _, known := a[own]; known || len(a) < mostAliases {
		a[own] = full
	}
}

func (a aliases) read(s statement) []mention {
	switch s.at(0) {
	case "import", "from":
		return a.readImport(s)
	case "def", "class":
		if s.at(3) != "self" { // a method hides no builtin
			delete(a, s.at(1))
		}
	}
	var found []mention
	targets, depth := s.targets(), 0
	for i := 0; i < len(s); {
		m, end := a.mentionAt(s, i)
		depth += nesting(s[i])
		viaVars := s.at(i-2) == "vars" && s.at(i-1) == "("
		target := i < targets && depth == 0 && !m.called
		rebound := target && end == i+1 && s.at(i-1) != "." && s.at(end) != "["
		m.changed = m.changed || target || i < targets && viaVars
		if m.name != "" && !rebound {
			found = append(found, m)
		}
		i = end
	}
	if targets == 1 && s[0].Kind == Name && len(s) > 2 {
		if m, end := a.mentionAt(s, 2); end == len(s) && m.name != "" {
			a.bind(s.at(0), m.name)
		} else {
			delete(a, s.at(0))
		}
	}
	return found
}

// A text can name a module, as for importlib or sys.modules.
var quotedName = regexp.MustCompile(`^["']((?:asyncio|flopscope\._|graderd_worker)[\w.]{0,100})["']$`)

func (a aliases) mentionAt(s statement, i int) (m mention, end int) {
	m.line = s[i].Line
	if s[i].Kind != Name {
		if s[i].Kind == Text && len(s[i].Text) < longestName {
			if match := quotedName.FindStringSubmatch(s[i].Text); match != nil {
				m.name = match[1]
			}
		}
		return m, i + 1
	}
	name, end := s.dotted(i)
	first, rest, isDotted := strings.Cut(name, ".")
	switch {
	case s.at(i-1) == ".":
		m.name = "." + name
	case isDotted:
		m.name = join(a[first], rest)
	case s.at(end) != "=" || i == 0 || s.at(end+1) == "=": // or else it is a keyword argument
		m.name = a[first]
	}
	m.called = s.at(end) == "("
	if function := s.at(i - 2); s.at(i-1) == "(" && s.at(end) == "," && slices.Contains([]string{"getattr", "setattr", "delattr"}, function) {
		if m.changed = function != "getattr"; end+1 < len(s) && s[end+1].Kind == Text {
			m.name = join(m.name, strings.Trim(s.at(end+1), `"'`))
		}
	}
	return m, end
}

func (a aliases) readImport(s statement) (found []mention) {
	from, i := "", 1
	if s.at(0) == "from" {
		from, i = s.dotted(1)
		i = max(i, slices.IndexFunc(s, func(t Token) bool { return t.Text == "import" })+1)
	}
	for i < len(s) {
		if s[i].Kind != Name && s.at(i) != "*" {
			i++
			continue
		}
		name, end := s.dotted(i)
		own, _, _ := strings.Cut(name, ".")
		bound := own
		if from != "" {
			name = join(from, name)
			bound = name
		}
		if s.at(end) == "as" {
			own, bound, end = s.at(end+1), name, end+2
		}
		a.bind(own, bound)
		found, i = append(found, mention{name: name, line: s[i].Line}), end
	}
	return found
}
