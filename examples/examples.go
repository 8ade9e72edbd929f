// Package examples holds the starter entries, whose code any team may use.
package examples

import "embed"

// Starters has a folder for each.
//
//go:embed */estimator.py
var Starters embed.FS
