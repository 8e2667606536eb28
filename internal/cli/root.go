// Package cli is ctrdlint's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/show"
	"ctrdlint/internal/snapshot"
)

// The exit codes.
const (
	exitClean = iota
	exitFindings
	exitCannotRun
)

// errFindings ends a command with exitFindings, and prints nothing.
var errFindings = errors.New("there are findings")

// app is what the commands of one run share.
type app struct {
	ctx            context.Context
	stdin          io.Reader
	stdout, stderr io.Writer
	options        discover.Options
	colorMode      *choice
	version        string
	// toTerminal says that standard output is one.
	toTerminal bool
	progress   *progress

	ws *snapshot.Snapshot
	// said has the notes that were printed, so that none is repeated.
	said map[string]bool
}

// Main runs the command line, without the program's name, and returns the exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{
		ctx: context.Background(), options: discover.Options{Cache: &plan.Cache{}},
		stdin: stdin, stdout: stdout, stderr: stderr, toTerminal: isTerminal(stdout), progress: &progress{terminal: stderr},
		colorMode: newChoice("auto", "always", "never"), version: buildVersion(), said: map[string]bool{},
	}
	waitsForTyping := isTerminal(stdin) && slices.Contains(args, "-")
	if isTerminal(stderr) && os.Getenv("TERM") != "dumb" && !waitsForTyping {
		a.stdout, a.stderr = besideProgress{stdout, a.progress}, besideProgress{stderr, a.progress}
		a.progress.begin(progressAfter)
		defer a.progress.stop()
	}
	a.stdout, a.stderr = show.Guard(a.stdout, a.printer), show.Guard(a.stderr, a.printer)
	root := newRootCommand(a)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeFlagValues(a, root)
	}
	switch err := root.Execute(); {
	case err == nil:
		return exitClean
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		a.notef("%v", err)
		return exitCannotRun
	}
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "ctrdlint",
		Short: "Find the lines of containerd's config that have no effect",
		Long: `ctrdlint simulates how a containerd release loads a node's configuration, with no daemon.
It says which of your lines have no effect, why, and how to fix them.

PATH is a repository, a root file system or built image, a folder of config files, a config,
a template, a script, or - for standard input. It defaults to the working directory.

Exit codes: 0 clean, 1 findings, 2 could not run.`,
		Example: `  ctrdlint check
  ctrdlint targets
  ctrdlint diff --to 2.3
  ctrdlint explain SystemdCgroup image/rootfs`,
		Version:       a.version,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          rejectUnknownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	addSharedFlags(root, a)
	root.AddCommand(commands(a)...)
	addCompletion(root)
	return root
}

func rejectUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if meant := root.SuggestionsFor(args[0]); len(meant) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(meant, " or "))
	}
	return fmt.Errorf("unknown command %q; see `ctrdlint --help`", args[0])
}

// notef prints one line on standard error, once.
func (a *app) notef(format string, args ...any) {
	text := a.printer().Line(fmt.Sprintf(format, args...))
	if !a.said[text] {
		a.said[text] = true
		_, _ = fmt.Fprintln(a.stderr, "ctrdlint: "+text)
	}
}

// color reports whether standard output is to be coloured.
func (a *app) color() bool {
	if a.colorMode.value != "auto" {
		return a.colorMode.value == "always"
	}
	return a.toTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
