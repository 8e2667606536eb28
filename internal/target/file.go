package target

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/sniff"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// loadFile adds the targets that a file named on the command line holds.
func (l *loader) loadFile(s *Scope, at place) error {
	at.repo = l.repositoryOf(path.Dir(at.path), false)
	sources, err := l.sourcesIn(s, at)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return l.loadPlace(s, at, placeName(l.ws, at))
	}
	for _, found := range sources {
		if err := l.loadSource(s, &settings.Target{Name: sourceName(found)}, at.repo, found); err != nil {
			return err
		}
	}
	return nil
}

// sourcesIn returns the templates and recipes of a named file, or none if it is to be read as stored TOML.
func (l *loader) sourcesIn(s *Scope, at place, declared ...*settings.Node) ([]assemble.Found, error) {
	file := at.repo.Read(at.repo.inside(at.path))
	if file == nil || l.options.Complete && path.Ext(at.path) == ".toml" {
		return nil, nil // The simulation reports a file that cannot be read.
	}
	vars, err := l.variables(s, append([]*settings.Node{&s.Node}, declared...)...)
	if err != nil {
		return nil, err
	}
	sources := assemble.Find(at.repo.Repo, []*source.File{file}, vars)
	if path.Ext(at.path) == ".toml" { // As a stored file it keeps the drop-ins and hosts files beside it.
		return slices.DeleteFunc(sources, func(found assemble.Found) bool {
			return found.Plan.Weak && found.Sample.Distribution == ""
		}), nil
	}
	if len(sources) == 0 && sniff.IsOtherKind(file) {
		return nil, fmt.Errorf("%w: %s is not a containerd config, nor a template or recipe that ctrdlint finds one in",
			ErrNothingToCheck, file.Name)
	}
	return sources, nil
}

func (l *loader) loadStream(typed string) error {
	file, err := l.ws.ReadStream(typed)
	if err != nil {
		return err
	}
	file.Name = cmp.Or(l.options.StdinName, file.Name)
	if len(file.Data) == 0 {
		return fmt.Errorf("%w: %s is empty", ErrNothingToCheck, file.Name)
	}
	s, err := l.scopeOf(l.ws.Dir())
	if err != nil {
		return err
	}
	return l.add(s, &settings.Target{Name: file.Name}, func(t *Target) (*nodefs.Stack, error) {
		return nodefs.NewStack(nodefs.At(t.RootFile(), nodefs.Made(file))), nil
	})
}

// variables returns the files of variables that some tables of the settings name, and then those of the flags.
func (l *loader) variables(s *Scope, nodes ...*settings.Node) ([]*source.File, error) {
	var files []*source.File
	for _, node := range nodes {
		for _, written := range node.Vars {
			file, err := s.Read(l.ws, written, host.MaxInputSize)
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
