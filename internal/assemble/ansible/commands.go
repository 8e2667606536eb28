package ansible

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/shell"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
)

// commandLine returns what a shell, command, raw or script task runs. For a script that is its content.
func (v *variables) commandLine(t *task) text.Text {
	line := v.text(t.argument(freeForm, "cmd", "argv"))
	if t.module != "script" {
		return line
	}
	name, _, _ := strings.Cut(strings.TrimSpace(line.String()), " ")
	file := v.node.Repo.Read(v.frame.find(v.node.Repo, "files", name))
	if file == nil {
		return nil
	}
	if !v.e.IsQuiet() {
		v.node.Use(v.node.Repo.PathOf(file))
	}
	return text.OfFile(file)
}

func (v *variables) commandBearing(t *task) bearing {
	line := v.commandLine(t).String() + " " + v.text(t.argument("chdir")).String()
	isWritten := func(nodePath string) bool { return strings.Contains(line, nodePath) }
	isNamed := mentionsContainerd(line)
	switch {
	case isNamed && suggestsConfig(line), isNamed && strings.Contains(line, "nvidia-ctk"):
		return onConfig
	case isNamed || slices.ContainsFunc(v.node.Written(), isWritten):
		return beside
	}
	return unrelated
}

func (s step) command() value {
	if s.node.Exists(s.word("creates")) {
		return value{}
	}
	if file, _ := s.node.File(s.word("removes")); file.Removed {
		return value{}
	}
	sh := shell.New(s.node, shell.Options{Dir: s.word("chdir")})
	var ended shell.Result
	if argv := s.task.argument("argv"); argv.Kind != template.Undefined {
		var words []text.Text
		for _, word := range s.expand(argv).Items() {
			words = append(words, s.e.Print(word))
		}
		ended = sh.Exec(words)
	} else if s.task.module == "command" {
		ended = sh.Exec(splitCommand(s.commandLine(s.task)))
	} else {
		ended = sh.Run(s.commandLine(s.task))
	}
	return s.registerOutput(ended)
}

func (s step) registerOutput(ended shell.Result) value {
	at, name := s.task.at, s.task.register
	stdout := ended.Stdout.Slice(0, len(strings.TrimRight(ended.Stdout.String(), "\r\n")))
	lines, status := template.NewUnknown(name+".stdout_lines", at), template.NewUnknown(name+".rc", at)
	if stdout.IsKnown() && name != "" {
		lines = template.NewList(nil, at)
		for _, line := range stdout.Lines() {
			lines.Append(template.NewText(withoutEnding(line)))
		}
	}
	if ended.Status != shell.Undecided {
		// A failure is taken for the status 1, which is grep's and test's.
		status = template.NewInt(int64(ended.Status-shell.Success), at)
	}
	return s.result(
		binding{"stdout", template.NewText(stdout)}, binding{"stdout_lines", lines}, binding{"rc", status},
		binding{"stderr", template.NewUnknown(name+".stderr", at)},
	)
}

// splitCommand splits a line into words as Python's shlex does: quotes group, and nothing else is special.
func splitCommand(line text.Text) []text.Text {
	var words []text.Text
	var word text.Text
	var quote byte
	data, start, isOpen := line.String()+" ", 0, false
	// drop leaves out the byte at an offset.
	drop := func(at int) { word, start = append(word, line.Slice(start, at)...), at+1 }
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == '\\' && i+2 < len(data) && (quote == 0 || quote == '"' && strings.IndexByte(`"\`, data[i+1]) >= 0):
			drop(i)
			i++
		case c == quote && quote != 0:
			drop(i)
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			drop(i)
			quote = c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			drop(i)
			if isOpen {
				words = append(words, word)
			}
			word, isOpen = nil, false
			continue
		}
		isOpen = true
	}
	return words
}

// install pins the release that a package's name holds.
func (s step) install() value {
	if s.word("state") == "absent" {
		return value{}
	}
	for _, name := range asList(s.expand(s.task.argument("name", "pkg"))) {
		program := "yum"
		if strings.Contains(name.Text.String(), "=") {
			program = "apt-get"
		}
		if strings.HasPrefix(path.Base(name.Text.String()), "containerd") {
			s.pinFrom(program, "install", name.Text)
		}
	}
	return value{}
}

// pinFrom asks the shell which release a command would install, on a node of its own.
func (s step) pinFrom(program, option string, operand text.Text) {
	words := []text.Text{text.Derive(program, s.task.at), text.Derive(option, s.task.at), operand}
	recipe := plan.Plan{Run: func(node *plan.Machine) { shell.New(node, shell.Options{}).Exec(words) }}
	for _, pin := range s.node.Beside(recipe, &plan.Choices{}).Pins {
		s.node.Pin(pin)
	}
}
