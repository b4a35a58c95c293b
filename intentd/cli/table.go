package cli

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/intentd/intentd/refine"
)

// printTable aligns rows of text. Every cell is made printable.
func printTable(w io.Writer, rows [][]string) error {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = refine.Printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	out, blanks := bufio.NewWriter(w), strings.Repeat(" ", slices.Max(widths)+2)
	for _, row := range rows {
		line := out.AvailableBuffer()
		for i, cell := range row[:len(row)-1] {
			line = append(append(line, cell...), blanks[:widths[i]+2-utf8.RuneCountInString(cell)]...)
		}
		if _, err := out.Write(append(append(line, row[len(row)-1]...), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}
