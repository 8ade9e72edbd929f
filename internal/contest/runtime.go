package contest

import "time"

// A Runtime is a version of flopscope. One that is built in has no SHA256 and no AddedAt.
type Runtime struct {
	Version string `json:"version"`
	BuiltIn bool   `json:"built_in"`
	// Wheels pins the three wheels, as requirements for pip.
	Wheels []string `json:"wheels"`
	// PriceOnce is set if repeated operations were shown to bill and compute alike without flopscope.
	PriceOnce bool `json:"price_once"`
	// SHA256 is that of the archive of its installed files.
	SHA256  string    `json:"sha256,omitempty"`
	AddedAt time.Time `json:"added_at,omitzero"`
}
