package pysource

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"graderd/internal/contest"
)

// A Topic is something that the contest's rules may ban, and that the kernel cannot see.
type Topic string

// The topics.
const (
	Asyncio   Topic = "asyncio"
	Internals Topic = "flopscope_internals"
	Hooks     Topic = "hooks"
	BuiltCode Topic = "built_code"
)

// A Use is a place where the source names something of a Topic.
type Use struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Topic   Topic  `json:"topic" enum:"asyncio,flopscope_internals,hooks,built_code"`
	Name    string `json:"name" doc:"in full, whatever it was imported as"`
	Changes bool   `json:"changes" doc:"it sets or deletes that, and does not only read or call it"`
}

// mostUses bounds each topic's reads, and apart from those its changes, so that no decoys can crowd out the others.
const mostUses = 25

// Uses lists those in the .py files of a folder, the changes first. It also counts those that it leaves out.
func Uses(folder fs.FS) (uses []Use, more int, err error) {
	type group struct {
		Topic
		changes bool
	}
	kept := map[group][]Use{}
	err = eachFile(folder, func(file, source string) {
		for m := range mentions(source) {
			topic, changes := m.topic()
			if topic == "" {
				continue
			}
			g, use := group{topic, changes}, Use{contest.CleanText(file), m.line, topic, contest.CleanText(m.name), changes}
			switch {
			case slices.Contains(kept[g], use):
			case len(kept[g]) == mostUses:
				more++
			default:
				kept[g] = append(kept[g], use)
			}
		}
	})
	uses = slices.Concat(slices.Collect(maps.Values(kept))...)
	slices.SortFunc(uses, changesFirst)
	return uses, more, err
}

func changesFirst(a, b Use) int {
	switch {
	case a.Changes == b.Changes:
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Name, b.Name))
	case a.Changes:
		return -1
	}
	return 1
}

// What says it for people.
func (u Use) What() string {
	verb := "uses"
	if u.Changes {
		verb = "changes"
	}
	about := map[Topic]string{Asyncio: "asyncio", Internals: "flopscope's internals", Hooks: "a trace or profile hook", BuiltCode: "code built at run time"}
	return verb + " " + about[u.Topic]
}

func eachFile(folder fs.FS, use func(file, source string)) error {
	return fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(file) != ".py" {
			return err
		}
		source, err := fs.ReadFile(folder, file)
		use(file, string(source))
		return err
	})
}

var (
	// These belong to flopscope, whatever object they are taken from.
	internalAttributes = strings.Fields("_total_dispatch_ns _handle_id _fetch_data")
	harmlessDunders    = strings.Fields("__version__ __name__ __doc__ __file__")
	hookSetters        = strings.Fields("sys.settrace sys.setprofile sys.addaudithook threading.settrace threading.setprofile")
	hookNames          = strings.Fields("sys.gettrace sys.getprofile gc.callbacks cProfile _lsprof bdb")
	builders           = strings.Fields("builtins.exec builtins.eval builtins.compile types.CodeType types.FunctionType marshal.loads marshal.load")
)

// topic is empty for a name that no rule is about.
func (m mention) topic() (topic Topic, changes bool) {
	parts := strings.Split(m.name, ".")
	within := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return m.name == name || strings.HasPrefix(m.name, name+".") })
	}
	has := func(attributes ...string) bool {
		return slices.ContainsFunc(parts[1:], func(part string) bool { return slices.Contains(attributes, part) })
	}
	private := slices.ContainsFunc(parts[1:], func(part string) bool { return strings.HasPrefix(part, "_") && !slices.Contains(harmlessDunders, part) })
	switch {
	case parts[0] == "asyncio":
		return Asyncio, m.changed
	case parts[0] == "flopscope" && (private || m.changed), parts[0] == "graderd_worker", has(internalAttributes...):
		return Internals, m.changed
	case within(hookSetters):
		return Hooks, m.changed || m.called
	case within(hookNames), has("f_trace"):
		return Hooks, m.changed
	case within(builders), has("__code__"):
		return BuiltCode, m.changed
	}
	return "", false
}
