// Package cpython holds all that depends on the version of Python. To add one, add a Release, its packages to conda.txt,
// and its wheels' hashes to metering/locks. A new minor version also needs a Layout, and its Pace from `make bench BENCH=Pace`.
package cpython

import (
	_ "embed"
	"runtime"
	"slices"
	"strings"
)

// A Release is a Python that a rulebook can name.
type Release struct {
	Name  string
	Minor string // what its wheels and compiled code are for
	// Debian lists its packages. If there are none, it comes from conda-forge.
	Debian []string
	// Pace and VariedPace are how fast it runs the two probes of a host's speed, beside Python 3.11 on the same host. They are part of every round's rules.
	Pace, VariedPace float64
	Layout           *Layout
}

// Releases are in the order in which their minor versions are preferred: the first of each stands for it.
var Releases = []Release{
	{Name: "3.10.21", Minor: "3.10", Pace: 0.73, VariedPace: 0.96, Layout: &layout310},
	{Name: "3.10.20", Minor: "3.10", Pace: 0.73, VariedPace: 0.96, Layout: &layout310},
	{Name: Unnamed, Minor: "3.11", Pace: 1, VariedPace: 1, Layout: &layout311, Debian: []string{"python3.11-minimal", "libpython3.11-stdlib"}},
}

// Unnamed is the Python of a rulebook that names none.
const Unnamed = "3.11"

// Official is the Python of the contest's latest round.
func Official() Release { return Releases[0] }

// Named finds a release by its name, or by its minor version.
func Named(name string) (Release, bool) {
	if name == "" {
		name = Unnamed
	}
	i := slices.IndexFunc(Releases, func(r Release) bool { return r.Name == name || r.Minor == name })
	if i < 0 {
		return Release{}, false
	}
	return Releases[i], true
}

// Names lists those of the Releases.
func Names() (names []string) {
	for _, r := range Releases {
		names = append(names, r.Name)
	}
	return names
}

// Minors lists one release of each minor version.
func Minors() []Release {
	return slices.CompactFunc(slices.Clone(Releases), func(a, b Release) bool { return a.Minor == b.Minor })
}

// Prefix is the folder of the runtime image that it is installed in.
func (r Release) Prefix() string {
	if len(r.Debian) > 0 {
		return "/usr"
	}
	return "/usr/local/python" + r.Name
}

// Program is its interpreter in the runtime image.
func (r Release) Program() string { return r.Prefix() + "/bin/python" + r.Minor }

// Library is the folder of its standard library.
func (r Release) Library() string { return r.Prefix() + "/lib/python" + r.Minor }

//go:embed conda.txt
var condaPins string

// Conda lists its packages for this architecture, each as a path in the channel and a SHA-256.
func (r Release) Conda() (pins []string) {
	for line := range strings.Lines(condaPins) {
		fields := strings.Fields(line)
		if len(fields) == 4 && fields[0] == runtime.GOARCH && slices.Contains(strings.Split(fields[1], ","), r.Name) {
			pins = append(pins, fields[2]+" "+fields[3])
		}
	}
	return pins
}
