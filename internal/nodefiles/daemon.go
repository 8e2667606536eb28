package nodefiles

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// Command is the daemon's command line. A flag that is not given is the zero Word.
type Command struct {
	Service *systemd.Service
	// Config is the main config, as an absolute path.
	Config systemd.Word
	// Root, State, Address and LogLevel beat the values in the files.
	Root, State, Address, LogLevel systemd.Word
}

// ReadCommand follows containerd.service and its drop-ins. A tree without them gives no flags.
func ReadCommand(files *Reader) *Command {
	service := systemd.Load(files, "containerd.service")
	arguments, _ := service.Arguments("containerd")
	if !service.Runs("containerd") {
		arguments = nil // A script's flags need not be the daemon's.
	}
	command := &Command{
		Service: service, Config: lastFlag(arguments, "config", "c"),
		Root: lastFlag(arguments, "root"), State: lastFlag(arguments, "state"),
		Address: lastFlag(arguments, "address", "a"), LogLevel: lastFlag(arguments, "log-level", "l"),
	}
	// systemd starts a service in the root directory.
	for _, flag := range []*systemd.Word{&command.Config, &command.Root, &command.State} {
		if flag.Text != "" && !tomldoc.HasPlaceholder(flag.Text) {
			flag.Text = path.Join("/", flag.Text)
		}
	}
	return command
}

// lastFlag returns the value that counts. Each name works with one dash or two.
func lastFlag(arguments []systemd.Word, names ...string) systemd.Word {
	var spellings []string
	for _, name := range names {
		spellings = append(spellings, "-"+name, "--"+name)
	}
	values := systemd.Flags(arguments, spellings...)
	if len(values) == 0 || strings.TrimSpace(values[len(values)-1].Text) == "" {
		return systemd.Word{}
	}
	return values[len(values)-1]
}

// WithUnitFlags returns the node with the flags of its unit. --config becomes the main config, unless the node
// names one already or the tree lacks it; a rule reports those two cases.
func WithUnitFlags(node merge.Node) (merge.Node, error) {
	files := New(node)
	command := ReadCommand(files)
	if node.Config == "" && command.Config.Text != "" && files.Tree.Exists(command.Config.Text) {
		node.Config = command.Config.Text
	}
	node.Flags = slices.Clip(node.Flags)
	add := func(name string, flag systemd.Word) {
		if flag.Text != "" {
			node.Flags = append(node.Flags, merge.Flag{Name: name, Value: flag.Text, Span: flag.Span})
		}
	}
	add("root", command.Root)
	add("state", command.State)
	add("address", command.Address)
	add("log-level", command.LogLevel)
	return node, files.Err
}
