// Package verify compares a node's files with what its containerd says about itself.
package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// Kind is the command that printed a State.
type Kind string

// The kinds.
const (
	// Info speaks for the running daemon.
	Info Kind = "crictl info"
	// Dump is printed by a new process, which reads the files again.
	Dump Kind = "containerd config dump"
)

// State is the saved output of a command.
type State struct {
	Kind Kind
	// NotReady has what the daemon says of each of its runtime and network that is not ready.
	NotReady []string
	// info is the `config` member of crictl's output, dump the whole of containerd's.
	info yamldoc.Node
	dump map[string]any
}

// Read tells the two kinds apart, and parses the file. The error names the file.
func Read(file *source.File) (*State, error) {
	file = &source.File{Name: file.Name, Data: withoutLog(yamldoc.Text(file.Data))}
	text := bytes.TrimSpace(file.Data)
	switch first, _, _ := bytes.Cut(text, []byte("\n")); {
	case len(text) == 0:
		return nil, fmt.Errorf("%s holds no output; if `crictl info` failed, "+
			"containerd or its CRI plugin is not running", file.Name)
	case text[0] == '{' || bytes.HasSuffix(bytes.TrimSpace(first), []byte(":")):
		return readInfo(file)
	default:
		return readDump(file)
	}
}

// withoutLog blanks the log lines that 2>&1 puts among the output, and comments.
func withoutLog(data []byte) []byte {
	kept := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		for _, start := range []string{`time="`, "WARN[", "ERRO[", "INFO[", "FATA[", "#"} {
			if bytes.HasPrefix(line, []byte(start)) {
				line = []byte("\n")
			}
		}
		kept = append(kept, line...)
	}
	return kept
}

func readInfo(file *source.File) (*State, error) {
	document, err := yamldoc.One(file)
	if err != nil {
		return nil, err
	}
	if document.Get("config", "containerd", "runtimes").Type() != yamldoc.Map {
		return nil, fmt.Errorf("%s has no config.containerd.runtimes; save the whole output of `crictl info`, "+
			"without --quiet", file.Name)
	}
	state := &State{Kind: Info, info: document.Get("config")}
	for _, condition := range document.Get("status", "conditions").Items() {
		part, isReadiness := strings.CutSuffix(condition.Get("type").Text(), "Ready")
		if isReadiness && !condition.Get("status").Bool() {
			why := cmp.Or(condition.Get("message").Text(), condition.Get("reason").Text(), "no reason is given")
			state.NotReady = append(state.NotReady, "the "+strings.ToLower(part)+" is not ready: "+why)
		}
	}
	return state, nil
}

func readDump(file *source.File) (*State, error) {
	const neither = "is the output of neither `crictl info` nor `containerd config dump`"
	if len(file.Data) > nodefs.MaxFileSize {
		return nil, fmt.Errorf("%s: is not the output of `crictl info`, and as a dump it %w", file.Name, nodefs.ErrTooLarge)
	}
	document, err := tomldoc.Parse(file, tomldoc.V24)
	if syntax, ok := errors.AsType[*tomldoc.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s %s: line %d: %s", file.Name, neither, syntax.Span.Line(), syntax.Message)
	} else if err != nil {
		return nil, err
	}
	// A config file is TOML too, and would agree with itself. Only a dump is sure to have all of these.
	for _, name := range []string{"version", "root", "state", "oom_score", "plugins", "timeouts"} {
		if document.Root.Get(name) == nil {
			return nil, fmt.Errorf("%s %s: it has no %q", file.Name, neither, name)
		}
	}
	dump, _ := document.Root.Data().(map[string]any)
	return &State{Kind: Dump, dump: dump}, nil
}

// plain turns a JSON value into the TOML value that it was made from; null gives nil.
func plain(node yamldoc.Node) any {
	switch node.Type() {
	case yamldoc.Null:
		return nil
	case yamldoc.Boolean:
		return node.Bool()
	case yamldoc.Number:
		if number, err := strconv.ParseInt(node.Text(), 10, 64); err == nil {
			return number
		}
		number, _ := strconv.ParseFloat(node.Text(), 64)
		return number
	case yamldoc.List:
		items := []any{}
		for _, item := range node.Items() {
			items = append(items, plain(item))
		}
		return items
	case yamldoc.Map:
		table := map[string]any{}
		for _, member := range node.Members() {
			table[member.Name()] = plain(member)
		}
		return table
	default:
		return node.Text()
	}
}
