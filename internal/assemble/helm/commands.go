package helm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// commandPatterns find a helm command with its continued lines, and its words. It is read as text, since it stands
// in Makefiles and workflows as often as in scripts.
var commandPatterns = sync.OnceValue(func() (p struct{ command, word *regexp.Regexp }) {
	p.command = regexp.MustCompile(`helm (?:install|upgrade|template) (?:\\\r?\n|[^\n;&|])*`)
	p.word = regexp.MustCompile(`-[\w-]+=|(?:\{\{[^}]*\}\}|"[^"]*"|'[^']*'|[^\s\\])+`)
	return p
})

// commandsOf returns an environment for each helm command that gives values to a chart of this repository.
func commandsOf(repo *plan.Repo, dir string) []*environment {
	var all []*environment
	for _, command := range helmCommands(repo) {
		in := release{repo: repo, dir: dir, file: command.File, isProgram: true}
		if name, layers := in.command(text.Of(command)); layers != nil {
			in.name = name
			all = append(all, in.environment(layers)...)
		}
	}
	return all
}

func helmCommands(repo *plan.Repo) []source.Span {
	type key struct{}
	return plan.Memo(repo, key{}, func() (commands []source.Span) {
		for _, name := range repo.Paths() {
			isPipeline := strings.HasPrefix(name, ".github/workflows/") || name == ".gitlab-ci.yml"
			if !isPipeline && (!recognize.MayCall(path.Base(name)) || repo.Ignored(name) != "") || repo.Read(name) == nil {
				continue
			}
			file := repo.Read(name)
			for _, match := range commandPatterns().command.FindAllIndex(file.Data, -1) {
				command := source.Span{File: file, Start: match[0], End: match[1]}
				if !bytes.ContainsAny(file.Data[file.Line(command.Line()).Start:match[0]], `#"'`) {
					commands = append(commands, command)
				}
			}
		}
		return commands
	})
}

// command returns the name of a command's release and its values, or no values if it is for another chart.
func (r release) command(line text.Text) (name string, layers []layer) {
	var words []text.Text
	for _, match := range commandPatterns().word.FindAllStringIndex(line.String(), -1) {
		words = append(words, unquoted(line.Slice(match[0], match[1])))
	}
	folders := []string{path.Dir(r.repo.PathOf(r.file)), "."}
	var settings []layer
	for i := 3; i < len(words); i++ {
		word := words[i]
		switch strings.TrimSuffix(words[i-1].String(), "=") {
		case "-f", "--values":
			for _, from := range folders {
				if own := readLayer(r.repo, path.Join(from, word.String())); own.file != nil {
					layers = append(layers, own)
					break
				}
			}
		case "--set", "--set-string":
			settings = append(settings, r.pairs(word)...)
		default:
			isChart := func(from string) bool { return path.Join(from, word.String()) == r.dir }
			if previous := words[i-1].String(); slices.ContainsFunc(folders, isChart) && (name == "" || previous[0] != '-') {
				name = strings.Trim(previous, "-$(){} ")
			}
		}
	}
	if name == "" {
		return "", nil
	}
	return name, append(layers, settings...)
}

// pairs returns the layers of the argument of --set. A value with a variable, a list or more quotes in it is unknown.
func (r release) pairs(word text.Text) []layer {
	var layers []layer
	start := 0
	for pair := range strings.SplitSeq(word.String(), ",") {
		name, _, isPair := strings.Cut(pair, "=")
		if isPair {
			value := unquoted(word.Slice(start+len(name)+1, start+len(pair)))
			if strings.ContainsAny(value.String(), "${`\"'") {
				value = text.Placeholder(name, value.Origin())
			}
			layers = append(layers, r.setting(name, value))
		}
		start += len(pair) + 1
	}
	return layers
}

func unquoted(word text.Text) text.Text {
	spelled := word.String()
	if last := len(spelled) - 1; last > 1 && spelled[0] == spelled[last] && strings.ContainsAny(spelled[:1], `"'`) {
		return word.Slice(1, last)
	}
	return word
}
