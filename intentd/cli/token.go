package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
)

func newTokenCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:     "token",
		Short:   "Make, list and revoke the server's tokens",
		Long:    `Tokens are kept in the server's store, so these commands run where that is. No token can make another.`,
		Example: `  export INTENTD_TOKEN=$(intentd token create --role operator)`,
	}, newTokenCreateCommand(), newTokenListCommand(), newTokenRevokeCommand())
	databaseFlag(cmd)
	return cmd
}

func withTokens(run func(*cobra.Command, *token.Keeper, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		containers, err := openDatabase(cmd)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, token.NewKeeper(containers.Store()), args), containers.Close())
	}
}

func newTokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create --role ROLE",
		Short: "Print a new token, which is never shown again",
		Long: `A viewer reads containers, logs and metrics. An operator also changes containers, within the server's ceilings.
A node can only carry the grants that it is given.`,
		Example: `  intentd token create --role node --name worker-1 --expires 720h`,
		Args:    takes(),
	}
	role := cmd.Flags().String("role", "", "the `ROLE`: viewer, operator or node")
	name := cmd.Flags().String("name", "", "a `NAME` for the server's log, and to revoke it by")
	lifetime := timeFlag(cmd, "expires", 0, "the `TIME` that it lasts (default: until it is revoked)")
	cobra.CheckErr(cmd.MarkFlagRequired("role"))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if err := token.CheckRole(*role); err != nil {
			return exit(statusBadInput, err)
		}
		return nil
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(token.Roles, cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = withTokens(func(cmd *cobra.Command, tokens *token.Keeper, _ []string) error {
		secret, err := tokens.Create(cmd.Context(), *name, *role, *lifetime)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
		}
		return err
	})
	return cmd
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens", Example: `  intentd token list`, Args: takes()}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withTokens(func(cmd *cobra.Command, tokens *token.Keeper, _ []string) error {
		all, err := tokens.List(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, append([]store.Token{}, all...))
		}
		rows := [][]string{{"NAME", "ROLE", "CREATED", "EXPIRES"}}
		for _, t := range all {
			rows = append(rows, []string{t.Name, t.Role, relative(t.Created, time.Now()), relative(t.Expires, time.Now())})
		}
		return printTable(cmd.OutOrStdout(), rows)
	})
	return cmd
}

func newTokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Revoke a token, which stops the actors that use it",
		Example: `  intentd token revoke worker-1`,
		Args:    takes("NAME"),
		RunE: withTokens(func(cmd *cobra.Command, tokens *token.Keeper, args []string) error {
			return tokens.Revoke(cmd.Context(), args[0])
		}),
	}
}
