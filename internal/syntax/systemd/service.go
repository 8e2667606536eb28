// Package systemd works out a service's command line from the unit files in a node's tree.
package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

const (
	maxCommand          = 256 << 10
	maxEnvironmentFiles = 32
)

// Files reads a node's tree, and keeps the first error other than a missing file.
type Files struct {
	Node merge.Node
	Tree *nodefs.Tree
	Err  error
}

// Read returns a file, or nil if it is absent or cannot be read.
func (f *Files) Read(nodePath string) *source.File {
	resolved, data, err := f.Tree.ReadFile(nodePath)
	if err != nil {
		f.fail(nodePath, err)
		return nil
	}
	return f.Node.Source(resolved, data)
}

// List returns a directory's entries, or none if it is absent or cannot be read.
func (f *Files) List(nodePath string) []fs.DirEntry {
	entries, err := f.Tree.ReadDir(nodePath)
	f.fail(nodePath, err)
	return entries
}

func (f *Files) fail(nodePath string, err error) {
	if f.Err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, nodefs.ErrNotDir) {
		f.Err = fmt.Errorf("%s: %w", f.Node.Source(nodePath, nil).Name, err)
	}
}

// Service is what the unit files say about starting a program.
type Service struct {
	// First is the first file that was read, or nil if the tree has none.
	First *source.File

	files     *Files
	command   []text
	variables map[string]text
	// fileMissing says that an environment file is absent, so that variables may be too.
	fileMissing bool
}

// Load reads a unit, such as "kubelet.service", with its drop-ins and environment files.
func Load(files *Files, unit string) *Service {
	s := &Service{files: files, variables: map[string]text{}}
	var environmentFiles []string
	for _, name := range unitFiles(files, unit) {
		if file := s.read(name); file != nil {
			environmentFiles = s.apply(file, environmentFiles)
		}
	}
	s.ReadEnvironment(environmentFiles...)
	return s
}

// unitFiles lists the unit's file, then its drop-ins by name. A directory hides those after it.
func unitFiles(files *Files, unit string) []string {
	var main []string
	dropIns := map[string]string{}
	for _, dir := range []string{"/etc/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"} {
		if _, _, err := files.Tree.Resolve(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if name := path.Join(dir, unit); main == nil && files.Tree.Exists(name) {
			main = []string{name}
		}
		dir = path.Join(dir, unit+".d")
		for _, entry := range files.List(dir) {
			if name := entry.Name(); strings.HasSuffix(name, ".conf") && dropIns[name] == "" {
				dropIns[name] = path.Join(dir, name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(dropIns)) {
		main = append(main, dropIns[name])
	}
	return main
}

func (s *Service) read(nodePath string) *source.File {
	if resolved, _, _ := s.files.Tree.Resolve(nodePath); resolved == "/dev/null" { // A masked file.
		return nil
	}
	file := s.files.Read(nodePath)
	if s.First == nil {
		s.First = file
	}
	return file
}

// apply takes in one unit file, and returns the list of environment files as it leaves it.
func (s *Service) apply(file *source.File, environmentFiles []string) []string {
	section := ""
	for _, line := range lines(file, false) {
		switch key, value := line.assignment(); {
		case len(line.data) > 0 && line.data[0] == '[':
			section = string(line.data)
		case section != "[Service]":
		case key == "ExecStart":
			s.command = value.fields()
		case key == "Environment" && len(value.data) == 0:
			clear(s.variables)
		case key == "Environment":
			for _, field := range value.fields() {
				name, content := field.assignment()
				s.variables[name] = content
			}
		case key == "EnvironmentFile" && len(value.data) == 0:
			environmentFiles = nil
		case key == "EnvironmentFile":
			environmentFiles = append(environmentFiles, strings.TrimPrefix(string(value.data), "-"))
		}
	}
	return environmentFiles
}

// ReadEnvironment takes in environment files, whose variables beat those set before.
func (s *Service) ReadEnvironment(nodePaths ...string) {
	if len(nodePaths) > maxEnvironmentFiles {
		s.files.fail(s.First.Path, errors.New("names more than the limit of 32 environment files"))
		return
	}
	for _, nodePath := range nodePaths {
		file := s.read(nodePath)
		if file == nil {
			s.fileMissing = true
			continue
		}
		for _, line := range lines(file, true) {
			name, value := line.assignment()
			s.variables[name] = value.unquoted()
		}
	}
}

// Program returns the base name of the program that ExecStart runs, or "" if it has no arguments:
// a package's bare unit is there for a drop-in to complete.
func (s *Service) Program() string {
	if len(s.command) < 2 {
		return ""
	}
	return path.Base(string(s.command[0].data))
}

// Sets reports whether the environment has a variable, even an empty one.
func (s *Service) Sets(name string) bool {
	_, set := s.variables[name]
	return set
}

// Variable returns the words of an environment variable.
func (s *Service) Variable(name string) []Word {
	var words []Word
	for _, field := range s.variables[name].fields() {
		words = append(words, field.word())
	}
	return words
}

// Arguments returns the program's arguments with variables expanded, and whether all of them are known.
func (s *Service) Arguments() (arguments []Word, known bool) {
	known, size := true, 0
	use := func(name string) string {
		value, set := s.variables[name]
		known = known && (set || !s.fileMissing)
		if size += len(value.data); size > maxCommand {
			s.files.fail(s.First.Path, errors.New("expands to a command line over the limit of 256 KiB"))
			return ""
		}
		return name
	}
	for _, field := range s.command[min(1, len(s.command)):] {
		word := field.word()
		if name, found := strings.CutPrefix(word.Text, "$"); found && !strings.HasPrefix(name, "{") {
			arguments = append(arguments, s.Variable(use(name))...)
			continue
		}
		word.Text = expandBraces(word.Text, func(name string) string { return string(s.variables[use(name)].data) })
		arguments = append(arguments, word)
	}
	return arguments, known
}

func expandBraces(word string, value func(name string) string) string {
	var expanded strings.Builder
	for {
		before, rest, _ := strings.Cut(word, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return expanded.String() + word
		}
		expanded.WriteString(before + value(name))
		word = after
	}
}

// Flags returns the values given to a flag, as NAME=VALUE or NAME VALUE, under any of its names.
// An underscore in a name counts as a hyphen, as it does for the kubelet.
func Flags(arguments []Word, names ...string) []Word {
	var values []Word
	for i, argument := range arguments {
		name, value, joined := strings.Cut(argument.Text, "=")
		switch {
		case !slices.Contains(names, strings.ReplaceAll(name, "_", "-")):
		case joined:
			values = append(values, Word{Text: value, Span: argument.Span})
		case i+1 < len(arguments):
			values = append(values, arguments[i+1])
		}
	}
	return values
}
