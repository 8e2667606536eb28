// Package systemd works out how systemd starts a service: it reads the unit, then its drop-ins by name, then
// its environment files, and expands the command line. It follows systemd 252.
package systemd

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/merge/source"
)

// Reader gives the files of a node, by absolute path. What is absent is nil.
type Reader interface {
	Read(nodePath string) *source.File
	List(nodePath string) []fs.DirEntry
	Glob(pattern string) []string
	// Fail records that a file is past a limit.
	Fail(nodePath string, err error)
}

// Service is what the unit files say about starting a program.
type Service struct {
	// Name is the unit's, such as "kubelet.service".
	Name string
	// First is the first of the service's own files that was read, or nil if the tree has none.
	First *source.File
	// Unit is nil if the tree has only drop-ins, for a unit that a package brings.
	Unit *source.File
	// Templated says that a unit file has parts that a template has yet to fill in.
	Templated bool
	// KillMode is zero unless it is written.
	KillMode Word

	// Failures keep systemd from starting the service. Ignored are the lines that it drops.
	Failures, Ignored []Problem
	// Missing are required environment files that the tree lacks.
	Missing []Word

	files   Reader
	command command
	// earlier is the ExecStart that command adds to, and cleared the last empty one.
	earlier, cleared source.Span
	isOneShot        bool
	variables        map[string]text
	environmentFiles []Word
	unset            []Word
	// fileMissing says that an environment file is absent, so that variables may be too.
	fileMissing bool
}

// Problem is a line that systemd refuses or drops.
type Problem struct {
	Span source.Span
	// Name is the key or the variable, and Cause a clause that says what is wrong.
	Name, Cause, Help string
	// Other is a second line that takes part, or zero.
	Other source.Span
}

// Load reads a unit, such as "kubelet.service", with its drop-ins and environment files.
func Load(files Reader, unit string) *Service {
	s := &Service{Name: unit, files: files, variables: map[string]text{}}
	dirs := searchPath(files)
	for _, dir := range dirs {
		if s.Unit == nil {
			s.Unit = s.read(path.Join(dir, unit))
		}
	}
	own := dropIns(files, dirs, unit+".d")
	if s.Unit == nil && len(own) == 0 || s.Unit != nil && len(s.Unit.Data) == 0 {
		*s = Service{Name: unit, files: files, variables: s.variables} // Absent, or masked.
		return s
	}
	all := dropIns(files, dirs, "service.d")
	maps.Copy(all, own)
	s.apply(s.Unit)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if own[name] != "" {
			s.apply(s.read(all[name]))
		} else {
			s.apply(files.Read(all[name]))
		}
	}
	s.readEnvironmentFiles(s.environmentFiles)
	for _, word := range s.unset {
		name, value, byValue := strings.Cut(word.Text, "=")
		if !byValue || string(s.variables[name].data) == value {
			delete(s.variables, name)
		}
	}
	s.checkCommand()
	return s
}

// searchPath returns the directories of units that the tree has. Each hides those after it.
func searchPath(files Reader) []string {
	var dirs []string
	for _, prefix := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"} {
		if dir := prefix + "/systemd/system"; len(files.List(dir)) > 0 {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// dropIns maps the name of each drop-in to the path that counts.
func dropIns(files Reader, dirs []string, folder string) map[string]string {
	found := map[string]string{}
	for _, dir := range slices.Backward(dirs) {
		for _, entry := range files.List(path.Join(dir, folder)) {
			if name := entry.Name(); strings.HasSuffix(name, ".conf") && name[0] != '.' && !entry.IsDir() {
				found[name] = path.Join(dir, folder, name)
			}
		}
	}
	return found
}

func (s *Service) read(nodePath string) *source.File {
	file := s.files.Read(nodePath)
	s.First = cmp.Or(s.First, file)
	return file
}

func (s *Service) ignore(span source.Span, name, cause, help string) {
	s.Ignored = append(s.Ignored, Problem{Span: span, Name: name, Cause: cause, Help: help})
}

// serviceKeys are the keys of [Service] that affect containerd or the kubelet.
var serviceKeys = []string{
	"ExecStart", "ExecStartPre", "Environment", "EnvironmentFile", "UnsetEnvironment", "KillMode", "Delegate", "Type",
	"LimitNOFILE", "LimitNPROC", "LimitMEMLOCK", "LimitCORE", "TasksMax", "OOMScoreAdjust", "Restart",
}

// apply takes in one unit file.
func (s *Service) apply(file *source.File) {
	if file == nil {
		return
	}
	templated := isTemplate(file.Data)
	s.Templated = s.Templated || templated
	section := ""
	for _, line := range lines(file) {
		key, value := line.assignment()
		known := slices.IndexFunc(serviceKeys, func(name string) bool { return strings.EqualFold(name, key) })
		switch span := line.word().Span; {
		case len(line.data) == 0:
		case line.data[0] == '[':
			section = string(line.data)
		case section == "[Service]" && slices.Contains(serviceKeys, key):
			s.set(span, key, value)
		case templated:
		case key == "" || key[0] == '-':
			s.ignore(span, "line", "it is not of the form Key=value",
				"if it continues the line above, end that with a backslash, with no space or empty line after it")
		case known >= 0 && section != "[Service]":
			s.ignore(span, key, key+" counts only in the section [Service]", "put a [Service] line above it")
		case known >= 0:
			s.ignore(span, key, "keys are case-sensitive", "write "+serviceKeys[known])
		}
	}
}

// set takes in one assignment. An empty value clears a list.
func (s *Service) set(line source.Span, key string, value text) {
	clears := len(value.data) == 0
	switch {
	case key == "ExecStart" && clears:
		s.command, s.earlier, s.cleared = command{}, source.Span{}, line
	case key == "ExecStart":
		s.setCommand(line, value)
	case key == "Environment" && clears:
		clear(s.variables)
	case key == "Environment":
		for _, field := range value.fields() {
			s.setVariable(field)
		}
	case key == "EnvironmentFile" && clears:
		s.environmentFiles = nil
	case key == "EnvironmentFile":
		name, _ := value.withSpecifiers(s.Name)
		if strings.HasPrefix(strings.TrimPrefix(string(name.data), "-"), "/") || isTemplate(name.data) {
			s.environmentFiles = append(s.environmentFiles, name.word())
		} else {
			s.ignore(line, key, "the path is not absolute", "write the path with a leading slash and no quotes")
		}
	case key == "UnsetEnvironment" && clears:
		s.unset = nil
	case key == "UnsetEnvironment":
		s.unset = append(s.unset, value.words()...)
	case key == "KillMode":
		s.KillMode = Word{Text: string(value.data), Span: line}
	case key == "Type":
		s.isOneShot = string(value.data) == "oneshot"
	}
}

const percentHelp = "write each percent sign as %%"

func (s *Service) setCommand(line source.Span, value text) {
	words := value.fields()
	for i, word := range words {
		var unknown string
		words[i], unknown = word.withSpecifiers(s.Name)
		if unknown != "" && !isTemplate(value.data) {
			cause := "ExecStart has a percent sign that starts no known specifier"
			s.Failures = append(s.Failures, Problem{Span: line, Name: "specifier", Cause: cause, Help: percentHelp})
			break
		}
	}
	s.earlier, s.command = s.command.span, parseCommand(line, words)
}

// setVariable takes in one word of an Environment line. The value may be a secret, so no message quotes it.
func (s *Service) setVariable(field text) {
	replaced, unknown := field.withSpecifiers(s.Name)
	name, value := replaced.assignment()
	switch span := field.word().Span; {
	case isTemplate(field.data) && !isVariableName(name):
	case !isVariableName(name) && !s.Templated:
		s.ignore(span, "word", "this word is not of the form NAME=VALUE", `quote a value with spaces: "NAME=a b"`)
	case unknown != "" && !isTemplate(field.data):
		cause := fmt.Sprintf("the value of %s has a percent sign that starts no known specifier", name)
		s.ignore(span, name, cause, percentHelp)
	default:
		s.variables[name] = value
	}
}

// checkCommand requires exactly one ExecStart. A unit that a package brings is taken to have one.
func (s *Service) checkCommand() {
	addsToPackage := s.Unit == nil && s.cleared.IsZero() && !s.command.span.IsZero()
	switch {
	case s.Templated || s.isOneShot:
	case !s.earlier.IsZero() || addsToPackage:
		s.Failures = append(s.Failures, Problem{
			Span: s.command.span, Name: "ExecStart", Other: s.earlier,
			Cause: "this ExecStart adds a second command, and a service may have only one",
			Help:  "put a line with an empty ExecStart= above it",
		})
	case s.command.span.IsZero() && !s.cleared.IsZero():
		s.Failures = append(s.Failures, Problem{
			Span: s.cleared, Name: "ExecStart", Cause: "ExecStart is cleared, and never set again",
			Help: "add an ExecStart line with the command below it",
		})
	}
}
