package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/intentd/intentd/refine/intentfile"
)

// usageError is a mistake on the command line, in plain words and with the right form.
func usageError(cmd *cobra.Command, err error) error {
	text := reword(cmd, err)
	if !cmd.HasSubCommands() {
		text += "\n  usage: " + cmd.UseLine()
	}
	return exit(failureStatus(cmd, statusBadInput), fmt.Errorf("%s\n  see \"%s --help\"", text, cmd.CommandPath()))
}

// cobra gives these three no types of their own.
var (
	requiredFlags  = regexp.MustCompile(`^required flag\(s\) "([^"]+)"`)
	exclusiveFlags = regexp.MustCompile(`none of the others can be; \[(\S+) ([^ \]]+)`)
	pairedFlags    = regexp.MustCompile(`group \[(\S+) (\S+)\] are set they must all be set`)
)

// reword replaces the text of cobra's errors and pflag's.
func reword(cmd *cobra.Command, err error) string {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		return unknownFlag(cmd, unknown)
	}
	if odd, is := errors.AsType[*pflag.InvalidSyntaxError](err); is {
		return "unknown flag " + odd.GetSpecifiedFlag()
	}
	if bare, is := errors.AsType[*pflag.ValueRequiredError](err); is {
		return fmt.Sprintf("--%s needs a value: %s", bare.GetFlag().Name, spell(bare.GetFlag()))
	}
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is {
		return invalidValue(invalid)
	}
	if found := requiredFlags.FindStringSubmatch(err.Error()); found != nil {
		return "missing " + spell(cmd.Flag(found[1]))
	}
	if found := exclusiveFlags.FindStringSubmatch(err.Error()); found != nil {
		return fmt.Sprintf("--%s and --%s don't go together: leave one out", found[1], found[2])
	}
	if found := pairedFlags.FindStringSubmatch(err.Error()); found != nil {
		return fmt.Sprintf("--%s and --%s go together: pass both", found[1], found[2])
	}
	return err.Error()
}

func unknownFlag(cmd *cobra.Command, unknown *pflag.NotExistError) string {
	if before := cmd.Flags().Args(); cmd.HasSubCommands() && len(before) > 0 {
		return takesSubcommand(cmd, before).Error() // The flag may be right for the command that was meant.
	}
	dashes, word := "--", unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		dashes, word = "-", letters
	}
	text := "unknown flag " + dashes + word
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if nearest := intentfile.Nearest(word, known); nearest != "" && len(word) >= minGuessedFlag {
		text += fmt.Sprintf(": did you mean --%s?", nearest)
	}
	return text
}

// minGuessedFlag is the length below which a word is a typo or two away from any short name.
const minGuessedFlag = 3

func invalidValue(invalid *pflag.InvalidValueError) string {
	wanted := map[string]string{"int": "a whole number", "bool": "true or false", timeType: "a time such as 90s, 15m or 30d"}
	if want, known := wanted[invalid.GetFlag().Value.Type()]; known {
		return fmt.Sprintf("--%s takes %s, not %q", invalid.GetFlag().Name, want, invalid.GetValue())
	}
	return fmt.Sprintf("--%s: %v", invalid.GetFlag().Name, invalid.Unwrap())
}

// spell returns "--name VALUE".
func spell(flag *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(flag)
	return "--" + flag.Name + " " + value
}
