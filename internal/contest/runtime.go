package contest

import "time"

// A Runtime is a version of flopscope. One that is built in has only its Version and Wheels.
type Runtime struct {
	Version string `json:"version"`
	BuiltIn bool   `json:"built_in"`
	// Wheels pins the three wheels, as requirements for pip.
	Wheels []string `json:"wheels"`
	// SHA256 is that of the archive of its installed files.
	SHA256  string    `json:"sha256,omitempty"`
	AddedAt time.Time `json:"added_at,omitzero"`
}
