package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// printableJSON escapes what JSON may hold as it is, but a terminal would act on or hide: C1 controls, changes of
// writing direction and the like. The values stay the same. Each write must be whole values, as an encoder's are.
type printableJSON struct{ io.Writer }

func (p printableJSON) Write(encoded []byte) (int, error) {
	shown := encoded
	if bytes.ContainsFunc(encoded, hiddenInJSON) {
		shown = nil
		for _, char := range string(encoded) {
			if !hiddenInJSON(char) {
				shown = utf8.AppendRune(shown, char)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, char) {
				shown = fmt.Appendf(shown, `\u%04x`, unit)
			}
		}
	}
	if _, err := p.Writer.Write(shown); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

func hiddenInJSON(char rune) bool {
	return char > '~' && (char == utf8.RuneError || !unicode.IsPrint(char))
}

// jsonFlag adds --json.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(printableJSON{cmd.OutOrStdout()})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
