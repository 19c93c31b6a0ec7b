package control

import (
	"bytes"
	"encoding/csv"
	"io"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/store"
)

// exportBytes is roughly what an export holds: a page, and its text.
const exportBytes = 6 << 20

const csvType = "text/csv; charset=utf-8"

// Export is a file that is ready to be written.
type Export struct {
	Filename, ContentType string
	// Write reads a page at a time, so a slow reader holds no database connection. It must be called, once.
	Write func(io.Writer) error
}

// startExport reads a list's first page, so that a bad request fails before the file begins.
func startExport[T any](o *Org, export Export, heading string, list func(store.Page) (store.List[T], error), writeRows func(io.Writer, []T) error) (Export, error) {
	exports := &o.service.exports
	if acquired := exports.TryAcquire(o.ID, 1); !acquired {
		return export, refuse(Busy, "Too many exports are running. Try again when one has ended.")
	}
	page, err := list(store.Page{Limit: store.MaxPageSize})
	if err != nil {
		exports.Release(o.ID, 1)
		return export, err
	}
	export.Write = func(w io.Writer) (err error) {
		defer exports.Release(o.ID, 1)
		for text := bytes.NewBufferString(heading); err == nil; {
			fair.CPU.Run(o.ID, func() { err = writeRows(text, page.Items) })
			if page.Items = nil; err == nil {
				_, err = text.WriteTo(w)
			}
			if err != nil || page.NextCursor == "" {
				break
			}
			page, err = list(store.Page{Limit: store.MaxPageSize, Cursor: page.NextCursor})
		}
		return err
	}
	return export, nil
}

// writeCells writes CSV whose cells stay text in a spreadsheet.
func writeCells(w io.Writer, records [][]string) error {
	for _, record := range records {
		for i, cell := range record {
			record[i] = notAFormula(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func idCell(id *uuid.UUID) string {
	if id == nil {
		return ""
	}
	return id.String()
}

// notAFormula marks as text a cell that a spreadsheet might run.
func notAFormula(cell string) string {
	if strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}
