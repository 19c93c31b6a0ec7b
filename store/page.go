package store

import (
	"encoding/base64"
	"encoding/json"
)

// Sizes of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Page asks for part of a list.
type Page struct {
	Limit  int
	Cursor string
}

func (p Page) size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// List is one page of items. NextCursor is empty on the last.
type List[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
}

// All follows a list's cursors to the end.
func All[T any](list func(Page) (List[T], error)) ([]T, error) {
	var all []T
	for page := (Page{Limit: MaxPageSize}); ; {
		part, err := list(page)
		all = append(all, part.Items...)
		if err != nil || part.NextCursor == "" {
			return all, err
		}
		page.Cursor = part.NextCursor
	}
}

// paged lists by key. fetch returns up to limit rows that follow after, which is the zero key on
// the first page.
func paged[T, Key any](page Page, keyOf func(T) Key, fetch func(after Key, limit int) ([]T, error)) (List[T], error) {
	var after Key
	if page.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(page.Cursor)
		if err != nil || json.Unmarshal(text, &after) != nil {
			return List[T]{}, ErrBadCursor
		}
	}
	size := page.size()
	rows, err := fetch(after, size+1)
	if err != nil || len(rows) <= size {
		return List[T]{Items: orEmpty(rows)}, err
	}
	last, err := json.Marshal(keyOf(rows[size-1]))
	return List[T]{Items: rows[:size], NextCursor: base64.RawURLEncoding.EncodeToString(last)}, err
}
