package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"ctrdlint/internal/pod"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

func newPodCommand(a *app) *cobra.Command {
	format := newChoice("text", "json")
	cmd := &cobra.Command{
		Use:   "pod MANIFEST [PATH]",
		Short: "Show the sandbox, images and containers that a Pod would get",
		Long: `Show what a node would do to start each Pod in MANIFEST (a file, or - for standard input),
and the step at which it would fail. RuntimeClasses and Namespaces may come from --manifests.
Exit codes: 0 every Pod starts, 1 a Pod does not start, 2 could not run.`,
		Example: `  ctrdlint pod --containerd 2.1 --kubernetes 1.34 web.yaml image/rootfs
  helm template chart | ctrdlint pod - --target gpu --format json`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			answer, err := a.planPods(args[0], args[1:])
			if err != nil {
				return err
			}
			return a.answer(answer, format.value, answer.AllStart())
		},
	}
	cmd.Flags().Var(format, "format", "how to write the report")
	return cmd
}

func (a *app) planPods(name string, paths []string) (*pod.Report, error) {
	file, err := a.readBeside(name, paths)
	if err != nil {
		return nil, err
	}
	manifest, err := pod.Read(file)
	if err != nil {
		return nil, err
	}
	found, err := a.load(paths...)
	if err != nil {
		return nil, err
	}
	answer := pod.NewReport()
	for _, target := range found.Targets {
		if len(a.options.Releases) > 1 && len(target.Releases) > 1 {
			return nil, errors.New("this command takes one --containerd release")
		}
		if err := answer.Try(found, target.On(a.newest(target)), manifest, rules.All()); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// readBeside reads an input that is given beside the PATH arguments.
func (a *app) readBeside(name string, paths []string) (*source.File, error) {
	if name == "-" && slices.Contains(paths, "-") {
		return nil, errors.New("standard input cannot be both PATH and another input")
	}
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	return ws.ReadInput(name)
}
