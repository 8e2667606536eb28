package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ctrdlint/internal/engine"
	"ctrdlint/internal/host"
	"ctrdlint/internal/lsp"
	"ctrdlint/internal/snapshot"
	"ctrdlint/rules"
)

func newLSPCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run a language server for an editor, on standard input and output",
		Long: `Show the findings of ` + "`ctrdlint check`" + ` in an editor as you type, with hover, completion and quick fixes.

An editor starts this command, and speaks the Language Server Protocol to it. Each folder that the editor has open
is checked as ` + "`ctrdlint check`" + ` would check it there, with its settings and with the flags given here.`,
		Example: "  ctrdlint lsp\n  ctrdlint lsp --containerd 2.2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.progress.stop()
			// The server masks its own sentences. It keeps its secrets apart from the app's, so a.stdout changes no byte.
			err := lsp.Serve(cmd.Context(), a.stdin, a.stdout, lsp.Options{
				Check:   engine.Options{Options: a.options, Rules: rules.All()},
				Open:    func(dir string) *snapshot.Snapshot { return host.At(dir, strings.NewReader("")) },
				Version: a.version,
			})
			if errors.Is(err, lsp.ErrNoShutdown) { // The protocol asks for exit code 1.
				a.notef("%v", err)
				return errFindings
			}
			return err
		},
	}
	// VS Code's client library adds this flag to name the transport.
	cmd.Flags().Bool("stdio", true, "use standard input and output, which is the only way")
	return cmd
}
