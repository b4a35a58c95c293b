package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

type mintFlags struct {
	request      *resolve.Request
	asJSON       *bool
	in, withdraw string
	list         bool
	order        approval.Order
	scopes       []string
}

func newMintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mint [flags] {OPERATION | --list | --withdraw GRANT}",
		Short: "Approve an operation in advance, up to a ceiling",
		Long: `Mint makes a standing grant, or with --for a lease. Calls within it need no approval until its ceilings are spent.

OPERATION is an operation's name or object, with any lower ceilings. What you leave out stays as the intent declares
it. The grant must lie within the intent, and within the "may mint" lines that name your user.`,
		Example: `  intentd mint 'send-report(calls=2,size=1MB)'
  intentd mint --in q3 --for 15m 'fs.write(path=./reports/drafts,size=1MB)'
  intentd mint --in q3 --list`,
	}
	f := &mintFlags{request: intentFlags(cmd), asJSON: jsonFlag(cmd)}
	flags := cmd.Flags()
	inFlag(cmd, &f.in, "mint for a `CONTAINER`, and not for the gates that are started from the file")
	flags.Var((*timeValue)(&f.order.Term), "for", "make it a lease that ends after this `TIME`")
	flags.StringSliceVar(&f.order.Verbs, "verb", nil, "admit only these `VERBS`")
	flags.StringArrayVar(&f.scopes, "scope", nil, "admit only this `NAME=VALUE` of a scope; repeat it for more")
	flags.StringVar(&f.order.Tenant, "tenant", "", "admit only this `TENANT`")
	flags.BoolVar(&f.list, "list", false, "list the grants, and what each has spent")
	flags.StringVar(&f.withdraw, "withdraw", "", "end a `GRANT`")
	cmd.MarkFlagsMutuallyExclusive("list", "withdraw")
	cmd.Args, cmd.RunE = f.readOrder, f.run
	return serverFlag(cmd)
}

func (f *mintFlags) readOrder(cmd *cobra.Command, args []string) error {
	if len(args) > 1 || (len(args) == 1) == (f.list || f.withdraw != "") {
		return errors.New("name one operation, in quotes if it has parentheses, or pass --list or --withdraw")
	}
	if cmd.Flags().Changed("server") && f.in == "" {
		return errors.New("with --server, name the container with --in")
	}
	if cmd.Flags().Changed("for") && f.order.Term <= 0 {
		return errors.New("--for takes a time above zero, such as 15m")
	}
	for _, scope := range f.scopes {
		name, value, found := strings.Cut(scope, "=")
		if !found {
			return fmt.Errorf("--scope takes NAME=VALUE, not %q", scope)
		}
		f.order.Scopes = refine.AddScope(f.order.Scopes, name, value)
	}
	f.order.Spelling = strings.Join(args, "")
	return nil
}

func (f *mintFlags) run(cmd *cobra.Command, _ []string) error {
	source, err := reachApprovals(cmd)
	if err != nil {
		return err
	}
	defer source.Close()
	if local, isLocal := source.(*localApprovals); isLocal && f.in == "" {
		intent, account, err := loadForGate(cmd, f.request)
		if err != nil {
			return exit(statusBadInput, err)
		}
		local.file = approval.FileDesk(local.Service, account, intent.Authority())
	}

	switch {
	case f.withdraw != "":
		return source.Withdraw(cmd.Context(), f.in, f.withdraw)
	case f.list:
		grants, err := source.Minted(cmd.Context(), f.in)
		if err != nil {
			return err
		}
		if *f.asJSON {
			return printJSON(cmd, append([]approval.Grant{}, grants...))
		}
		return printGrants(cmd, grants...)
	}
	minted, err := source.Mint(cmd.Context(), f.in, f.order)
	if errors.Is(err, approval.ErrBadOrder) {
		return exit(statusBadInput, err)
	}
	if err != nil {
		return err
	}
	if *f.asJSON {
		return printJSON(cmd, minted)
	}
	return printGrants(cmd, minted)
}

func printGrants(cmd *cobra.Command, grants ...approval.Grant) error {
	rows := [][]string{{"GRANT", "BY", "ENDS", "SPENT", "DECLARATION"}}
	for _, grant := range grants {
		spent := "nothing"
		if len(grant.Spent) > 0 {
			spent = strings.Trim(fmt.Sprint(grant.Spent), "[]")
		}
		rows = append(rows, []string{grant.ID, grant.Operator, relative(grant.Expires, time.Now()), spent, grant.Declaration.String()})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
