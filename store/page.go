package store

import (
	"encoding/base64"
	"encoding/json"
)

// Sizes of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
	// MaxPageBytes ends a page of large items early, after the item that passes it.
	MaxPageBytes = 2 << 20
)

// Page asks for part of a list.
type Page struct {
	Limit  int
	Cursor string
}

// Size is the most items that the page may have.
func (p Page) Size() int {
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
	return pagedBy(page, keyOf, func(after Key, size int) ([]T, bool, error) {
		rows, err := fetch(after, size+1)
		return rows[:min(len(rows), size)], len(rows) > size, err
	})
}

// pagedByBytes is paged for items that can be large. It fetches step rows at a time.
func pagedByBytes[T sized, Key any](page Page, step int, keyOf func(T) Key, fetch func(after Key, limit int) ([]T, error)) (List[T], error) {
	return pagedBy(page, keyOf, func(after Key, size int) ([]T, bool, error) { return fillPage(after, size, step, keyOf, fetch) })
}

type sized interface{ bytes() int }

func fillPage[T sized, Key any](after Key, size, step int, keyOf func(T) Key, fetch func(after Key, limit int) ([]T, error)) (items []T, more bool, _ error) {
	for bytes := 0; ; after = keyOf(items[len(items)-1]) {
		limit := min(size-len(items), step) + 1
		rows, err := fetch(after, limit)
		for _, row := range rows {
			if len(items) == size || bytes > MaxPageBytes {
				return items, true, err
			}
			items, bytes = append(items, row), bytes+row.bytes()
		}
		if err != nil || len(rows) < limit {
			return items, false, err
		}
	}
}

func pagedBy[T, Key any](page Page, keyOf func(T) Key, fill func(after Key, size int) (items []T, more bool, _ error)) (List[T], error) {
	var after Key
	if err := page.ReadCursor(&after); err != nil {
		return List[T]{}, err
	}
	items, more, err := fill(after, page.Size())
	if err != nil || !more {
		return List[T]{Items: orEmpty(items)}, err
	}
	cursor, err := CursorAt(keyOf(items[len(items)-1]))
	return List[T]{Items: items, NextCursor: cursor}, err
}

// CursorAt returns the cursor of the page that follows a key.
func CursorAt[Key any](key Key) (string, error) {
	text, err := json.Marshal(key)
	return base64.RawURLEncoding.EncodeToString(text), err
}

// ReadCursor undoes [CursorAt]. On the first page, it leaves the key as it is.
func (p Page) ReadCursor(key any) error {
	if text, err := base64.RawURLEncoding.DecodeString(p.Cursor); err != nil || p.Cursor != "" && json.Unmarshal(text, key) != nil {
		return ErrBadCursor
	}
	return nil
}
