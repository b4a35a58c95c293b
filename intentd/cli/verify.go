package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify {CONTAINER | --record FILE --key FILE}",
		Short: "Check a container's signatures and lineage",
		Long: `Verify checks the chain of a container's transitions, the terms and lineage root of each epoch, each plan
step's inclusion proof, and the records of its snapshots. An exported record needs only the public key.`,
		Example: `  intentd verify q3
  intentd export q3 -o q3.record && intentd key q3 > signer.pem
  intentd verify --record q3.record --key signer.pem`,
		ValidArgsFunction: completeContainer,
	}
	asJSON := jsonFlag(cmd)
	record := cmd.Flags().String("record", "", "check a `FILE` from intentd export, without any state")
	key := cmd.Flags().String("key", "", "the `FILE` with the signer's public key, from intentd key")
	cmd.MarkFlagsRequiredTogether("record", "key")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || (len(args) == 1) == (*record != "") {
			return errors.New("name one container, or pass --record and --key")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var audit lineage.Audit
		if *record != "" {
			audit, err = verifyRecord(*record, *key)
		} else {
			err = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) (err error) {
				audit, err = containers.Verify(cmd.Context(), args[0])
				return err
			})(cmd, args)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, audit)
		}
		return printAudit(cmd.OutOrStdout(), audit)
	}
	return serverFlag(cmd)
}

func verifyRecord(recordFile, keyFile string) (lineage.Audit, error) {
	record, recordErr := readSealed(recordFile)
	text, keyErr := readSealed(keyFile)
	if err := errors.Join(recordErr, keyErr); err != nil {
		return lineage.Audit{}, exit(statusBadInput, err)
	}
	key, err := lineage.ParsePublicKey(text)
	if err != nil {
		return lineage.Audit{}, exit(statusBadInput, fmt.Errorf("%s: %w: \"intentd key\" prints one", keyFile, err))
	}
	audit, err := lineage.VerifyExport(key, record)
	if err != nil {
		return lineage.Audit{}, fmt.Errorf("%s: %w", recordFile, err)
	}
	return audit, nil
}

func printAudit(w io.Writer, audit lineage.Audit) error {
	last := audit.Transitions[len(audit.Transitions)-1]
	label := store.Container{ID: last.Container, Name: last.Name}.Label()
	fmt.Fprintf(w, "%s: verified to epoch %d, signed by key %s\nobjective: %s\nlineage root: %s\n\n",
		refine.Printable(label), last.Epoch, audit.Signer, refine.Printable(brief(audit.Objective)), last.Root)
	rows := [][]string{{"EPOCH", "TRANSITION", "TIME", "ROOT", "REASON"}}
	for _, transition := range audit.Transitions {
		rows = append(rows, []string{
			strconv.FormatUint(transition.Epoch, 10), string(transition.Kind), transition.Time.Local().Format(time.DateTime),
			store.Short(transition.Root.String()), cmp.Or(transition.Reason, "-"),
		})
	}
	err := printTable(w, rows)
	for _, proof := range audit.Proofs {
		fmt.Fprintf(w, "step %s: included, as leaf %d of %d\n", refine.Printable(proof.Step), proof.Index, proof.Size)
	}
	for _, actor := range audit.Snapshots {
		fmt.Fprintf(w, "actor %s: its snapshot's record is intact\n", refine.Printable(store.Short(actor)))
	}
	return err
}
