package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ctrdlint/internal/show"
	"ctrdlint/internal/verify"
	"ctrdlint/rules"
)

func newVerifyCommand(a *app) *cobra.Command {
	var input string
	format := newChoice("text", "json")
	cmd := &cobra.Command{
		Use:   "verify --loaded FILE [PATH]",
		Short: "Compare the files with what a node's containerd has loaded",
		Long: `Compare the files with the saved output of "crictl info" or "containerd config dump".
Only "crictl info" shows the running daemon, since a dump reads the files again. No socket is opened.
Exit codes: 0 they agree, 1 they differ, a required handler is missing or a restart would fail, 2 could not run.`,
		Example: `  crictl info | ctrdlint verify --loaded - --require-handler nvidia /
  ctrdlint verify --loaded node7-info.json --containerd 1.7.27 image/rootfs`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			answer, err := a.verify(input, args)
			if err != nil {
				return err
			}
			return a.answer(answer, format.value, answer.Agrees)
		},
	}
	cmd.Flags().StringVar(&input, "loaded", "", "the saved output, in a `FILE` or - for standard input")
	cmd.Flags().Var((*commaList)(&a.options.RequiredHandlers), "require-handler",
		"fail unless the runtime `HANDLER` is loaded (repeatable)")
	cmd.Flags().Var(format, "format", "how to write the report")
	return cmd
}

// textual is an answer that has a form for people, and is its own JSON.
type textual interface{ Text(color bool) string }

// answer prints an answer, and makes the exit code 1 unless it is good.
func (a *app) answer(answer textual, format string, good bool) error {
	var err error
	if format == "text" {
		err = a.print(answer.Text(a.color()))
	} else {
		err = show.WriteJSON(a.stdout, a.printer(), answer)
	}
	if err == nil && !good {
		return errFindings
	}
	return err
}

func (a *app) verify(input string, paths []string) (*verify.Report, error) {
	if input == "" {
		return nil, errors.New("verify needs --loaded FILE, or --loaded - as in `crictl info | ctrdlint verify " +
			"--loaded - /`")
	}
	file, err := a.readBeside(input, paths)
	if err != nil {
		return nil, err
	}
	state, err := verify.Read(file)
	if err != nil {
		return nil, err
	}
	found, err := a.load(paths...)
	if err != nil {
		return nil, err
	}
	chosen, err := found.One()
	if err != nil {
		return nil, err
	}
	if len(found.Targets) > 1 {
		a.notef("this is %s, one of %d targets; choose another with --target", chosen.Name, len(found.Targets))
	}
	answer, err := verify.Run(state, found, chosen, rules.All())
	if err == nil && !chosen.Pinned {
		a.notef("no release is named, so this is containerd %s, which fits the input best; %s", answer.Release,
			howToPin)
	}
	return answer, err
}
