package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/policy"
)

var scanFormats = map[string]func(io.Writer, []risk.Assessment, risk.Offers) error{
	"table":  printTable,
	"json":   printAssessments,
	"policy": printServerPolicy,
}

func printTable(out io.Writer, assessments []risk.Assessment, _ risk.Offers) error {
	worstFirst := slices.SortedStableFunc(slices.Values(assessments), func(a, b risk.Assessment) int {
		return cmp.Compare(b.Severity.Rank(), a.Severity.Rank())
	})
	table, counts := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), map[risk.Severity]int{}
	fmt.Fprintln(table, "TOOL\tSEVERITY\tCATEGORY\tCONFIDENCE\tVERDICT\tSIGNALS")
	for _, a := range worstFirst {
		signals := make([]string, len(a.Signals))
		for i, signal := range a.Signals {
			signals[i] = signal.ID
		}
		counts[a.Severity]++
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f\t%s\t%s\n",
			risk.Visible(a.Name), a.Severity, a.Category, a.Confidence, a.Verdict, cmp.Or(strings.Join(signals, ", "), "-"))
	}
	fmt.Fprintf(table, "\n%d critical, %d high, %d medium, %d low. This is a heuristic: --format json gives the evidence.\n",
		counts[risk.SeverityCritical], counts[risk.SeverityHigh], counts[risk.SeverityMedium], counts[risk.SeverityLow])
	return table.Flush()
}

func printAssessments(out io.Writer, assessments []risk.Assessment, _ risk.Offers) error {
	text, err := json.MarshalIndent(map[string][]risk.Assessment{"tools": assessments}, "", "  ")
	if err != nil {
		return err
	}
	_, err = out.Write(append(escapeUnprintable(text), '\n'))
	return err
}

func printServerPolicy(out io.Writer, assessments []risk.Assessment, offers risk.Offers) error {
	text := escapeUnprintable(risk.ServerPolicy(assessments, offers))
	var indented bytes.Buffer
	if err := json.Indent(&indented, text, "", "  "); err != nil {
		return err
	}
	indented.WriteByte('\n')
	// Indenting can take a very large policy over the size limit.
	if _, err := policy.Parse(indented.Bytes()); err == nil {
		text = indented.Bytes()
	}
	_, err := out.Write(text)
	return err
}

// escapeUnprintable escapes the characters that JSON lets stand but a terminal obeys or hides.
func escapeUnprintable(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r == '\n' || unicode.IsPrint(r) {
			escaped = append(escaped, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
