package api

import (
	"cmp"
	"math"

	"graderd/store"
)

// The sizes of a page. Only a request over HTTP is held to the largest.
const (
	DefaultPageSize = 50
	MaxPageSize     = 200
)

// Everything is a limit that no list reaches.
const Everything = math.MaxInt32 - 1

// Page is part of a request for a list.
type Page struct {
	Offset int `query:"offset" minimum:"0" maximum:"2147483647" cli:"-" doc:"how many items to skip"`
	Limit  int `query:"limit" minimum:"1" maximum:"200" cli:"-" doc:"the most items to give; 50 by default"`
}

// TurnTo makes a request ask for another page.
func (p *Page) TurnTo(page Page) { *p = page }

func (p Page) rows() store.Page {
	return store.Page{Offset: p.Offset, Limit: cmp.Or(p.Limit, DefaultPageSize)}
}

// Paging is part of an answer that is a page of a list.
type Paging struct {
	Next     *int `json:"next_offset" doc:"the offset of the next page, or null on the last"`
	previous *int
}

// Neighbours gives the offsets of the pages before and after, where there are any.
func (p Paging) Neighbours() (previous, next *int) { return p.previous, p.Next }

func (p Page) paging(more bool) (paging Paging) {
	if p.Offset > 0 {
		paging.previous = new(max(0, p.Offset-p.rows().Limit))
	}
	if more {
		paging.Next = new(p.Offset + p.rows().Limit)
	}
	return paging
}

// A List is a page of items.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
	Paging
}

// lookAhead asks for one row more than the page holds, so that listOf can tell whether another page follows.
func (p Page) lookAhead() store.Page { return store.Page{Offset: p.Offset, Limit: p.rows().Limit + 1} }

// listOf takes the items from the page's first on.
func listOf[T any](p Page, items []T) List[T] {
	size := min(len(items), p.rows().Limit)
	return List[T]{append([]T{}, items[:size]...), p.paging(len(items) > size)}
}

// pageOf takes all items.
func pageOf[T any](p Page, all []T) List[T] { return listOf(p, all[min(p.Offset, len(all)):]) }
