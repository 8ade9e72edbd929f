// Package configs holds the files that are built into graderd.
package configs

import "embed"

// Rulebooks holds the built-in rulebooks, as rulebooks/NAME.toml.
//
//go:embed rulebooks/*.toml
var Rulebooks embed.FS

// NATSUsers is the part of a NATS server's configuration that says who may do what.
//
//go:embed nats-users.conf
var NATSUsers string
