package ui

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/a-h/templ"
)

// Text shows a stranger's text, with each character that could not be seen spelt out as its code point.
func Text(text string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var out strings.Builder
		for _, r := range templ.EscapeString(strings.ReplaceAll(text, "\r\n", "\n")) {
			if invisible(r) {
				fmt.Fprintf(&out, `<mark class="invisible">%U</mark>`, r)
			} else {
				out.WriteRune(r)
			}
		}
		_, err := io.WriteString(w, out.String())
		return err
	})
}

func invisible(r rune) bool {
	const blankBraille = '\u2800'
	return r != '\n' && r != '\t' && !unicode.IsPrint(r) || r == blankBraille ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
