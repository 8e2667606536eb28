package discover

import (
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// variables returns the files of variables that some tables of the settings name, and then those of the flags.
func (l *loader) variables(s *Scope, nodes ...*settings.Node) ([]*source.File, error) {
	var files []*source.File
	for _, node := range nodes {
		for _, written := range node.Vars {
			file, err := s.Read(l.ws, written, snapshot.MaxInputSize)
			if err == nil {
				err = checkVariables(file)
			}
			if err != nil {
				return nil, settings.ErrorAt(node.At("vars"), "vars: %w", err)
			}
			files = append(files, file)
		}
	}
	return append(files, l.vars...), nil
}

// readFlagVariables reads --vars and --var. On a commit, a file that it lacks is taken as it is now.
func (l *loader) readFlagVariables() error {
	for _, typed := range l.options.VarFiles {
		file, err := l.ws.ReadInput(typed)
		if err != nil {
			file, err = l.ws.Live().ReadInput(typed)
		}
		if err == nil {
			err = checkVariables(file)
		}
		if err != nil {
			return fmt.Errorf("--vars: %w", err)
		}
		l.vars = append(l.vars, file)
	}
	for _, pair := range l.options.Vars {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return fmt.Errorf("--var %s: write NAME=VALUE", pair)
		}
		l.vars = append(l.vars, variableFile(name, value))
	}
	return nil
}

// variableFile spells one variable as YAML. Dots in the name nest, and a value that is not YAML is a string.
func variableFile(name, value string) *source.File {
	var yaml strings.Builder
	for depth, part := range strings.Split(name, ".") {
		fmt.Fprintf(&yaml, "\n%s%q: ", strings.Repeat(" ", depth), part)
	}
	keys := yaml.String()[1:]
	file := &source.File{Name: "<--var " + name + ">", Data: []byte(keys + value)}
	if value == "" || strings.Contains(value, " #") || checkVariables(file) != nil {
		return &source.File{Name: file.Name, Data: []byte(keys + strconv.Quote(value))}
	}
	return file
}

func checkVariables(file *source.File) error {
	document, err := yamldoc.One(file)
	if err == nil && document.Type() != yamldoc.Map && document.Type() != yamldoc.Null {
		return fmt.Errorf("%s: is %s, and not a map of variables", file.Name, document.Type())
	}
	return err
}
