package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func addSharedFlags(root *cobra.Command, a *app) {
	flags, options := root.PersistentFlags(), &a.options
	flags.Var(
		(*commaList)(&options.Releases),
		"containerd",
		"containerd `RELEASE`, such as 1.7.27, 1.7, 2.* or all (repeatable)",
	)
	flags.StringVar(&options.Kubernetes, "kubernetes", "", "the node's Kubernetes `MINOR` version, such as 1.34")
	flags.StringVar(&options.Kernel, "kernel", "", "the node's Linux `VERSION`, such as 5.15")
	flags.StringArrayVar(
		&options.Manifests,
		"manifests",
		nil,
		"Kubernetes manifests for the node: a `GLOB`, a folder or - (repeatable)",
	)
	flags.StringVar(&options.Config, "config", "", "the `NODE_PATH` given to the daemon's own --config")
	flags.StringArrayVar(&options.Targets, "target", nil, "use only the target, host or group with this `NAME` (repeatable)")
	flags.StringArrayVar(&options.With, "with", nil, "add a file to the node, as `FILE=NODE_PATH` (repeatable)")
	flags.StringArrayVar(&options.Without, "without", nil, "take the file at `NODE_PATH` off the node (repeatable)")
	flags.Var((*commaList)(&options.Writers), "writer",
		"apply the edits of an operator, as `NAME[@VERSION]`; none leaves out those in the repository (repeatable)")
	flags.StringArrayVar(
		&options.VarFiles,
		"vars",
		nil,
		"a YAML or JSON `FILE` of a template's variables (repeatable; the later wins)",
	)
	flags.StringArrayVar(&options.Vars, "var", nil, "set one variable of a template, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&options.StdinName, "stdin-filename", "", "the `NAME` that reports give to standard input")
	flags.BoolVar(
		&options.Complete,
		"complete",
		false,
		"take PATH for the node's whole file system, and report the files that it lacks",
	)
	flags.BoolVar(&options.ShowSecrets, "show-secrets", false, "print passwords, tokens and auth headers")
	flags.Var(a.colorMode, "color", "colour the output; auto means on a terminal, unless NO_COLOR is set")
}

func explainFlagError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// commaList is a repeatable flag whose values commas may also separate. Unlike pflag's own it keeps an
// empty value, so that an unset shell variable is an error and not a weaker check.
type commaList []string

func (l *commaList) String() string { return strings.Join(*l, ",") }
func (l *commaList) Type() string   { return "stringSlice" }

func (l *commaList) Set(text string) error {
	*l = append(*l, strings.Split(text, ",")...)
	return nil
}

// choice is a flag that takes one of some words. The first is its default.
type choice struct {
	value string
	words []string
}

func newChoice(words ...string) *choice { return &choice{value: words[0], words: words} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	c.value = word
	return nil
}
