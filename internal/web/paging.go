package web

import (
	"math"
	"net/url"
	"strconv"

	"graderd/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
)

// A paging says where the next page of a list begins, if there is one.
type paging struct {
	Next  *int `json:"next_offset"`
	page  store.Page
	query url.Values
}

// Later is the query of the next page, if there is one.
func (p paging) Later() string {
	if p.Next == nil {
		return ""
	}
	return p.link(*p.Next)
}

// Sooner is the query of the page before, if there is one.
func (p paging) Sooner() string {
	if p.page.Offset == 0 {
		return ""
	}
	return p.link(max(0, p.page.Offset-p.page.Limit))
}

func (p paging) link(offset int) string {
	p.query.Set("offset", strconv.Itoa(offset))
	return "?" + p.query.Encode()
}

type list[T any] struct {
	Items []T `json:"items"`
	paging
}

func (c *call) paging() (p paging, err error) {
	p.query = c.r.URL.Query()
	most := maxPageSize
	if c.local != nil {
		most = math.MaxInt32 - 1
	}
	if p.page.Offset, err = c.number("offset", 0, 0, math.MaxInt32); err == nil {
		p.page.Limit, err = c.number("limit", defaultPageSize, 1, most)
	}
	return p, err
}

func (p paging) with(more bool) paging {
	if more {
		p.Next = new(p.page.Offset + p.page.Limit)
	}
	return p
}

// paged asks for one item more than the page holds, to learn whether another page follows.
func paged[T any](c *call, find func(store.Page) ([]T, error)) (l list[T], err error) {
	if l.paging, err = c.paging(); err != nil {
		return l, err
	}
	items, err := find(store.Page{Offset: l.page.Offset, Limit: l.page.Limit + 1})
	l.Items, l.paging = append([]T{}, items[:min(len(items), l.page.Limit)]...), l.with(len(items) > l.page.Limit)
	return l, err
}

// from pages a list that is already in memory.
func from[T any](all []T) func(store.Page) ([]T, error) {
	return func(page store.Page) ([]T, error) { return all[min(page.Offset, len(all)):], nil }
}
