package diff

import (
	"crypto/sha256"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// digestOf sums up all that decides what a not-checked step does: its text, the definitions that it uses and the
// files that it takes in. It is the whole file where no step can be told from the rest. Nodes are those that have
// the step; with none, repo is the repository around the file, or nil.
func digestOf(finding lint.Finding, repo *plan.Repo, nodes []*plan.Machine) [sha256.Size]byte {
	file := finding.Span.File
	isWhole := len(nodes) == 0 || finding.Span.Line() == 1 || text.ContainsAny(finding.Message, "limit", "parse", "closing")
	var around []*source.File
	var inputs []string
	hidesConfig := false
	for _, node := range slices.DeleteFunc(nodes, func(node *plan.Machine) bool { return node == nil }) {
		repo = node.Repo
		for _, used := range slices.Sorted(maps.Keys(node.Used)) {
			if read := repo.Read(used); read != nil && read.Name != file.Name && !slices.Contains(around, read) {
				around = append(around, read)
			}
		}
		for _, step := range node.NotChecked {
			if step.Input != "" && step.Span.String() == finding.Span.String() {
				inputs = append(inputs, step.Input)
			}
		}
		hidesConfig = hidesConfig || slices.ContainsFunc(node.ConfigFiles(), func(nodePath string) bool {
			written, _ := node.File(nodePath)
			return written.Unknown != ""
		})
	}
	parts := []string{statementsOf(file)}
	if !isWhole {
		parts = dependenciesOf(finding.Span, around, hidesConfig)
	} else if copies, isAll := plainCopies(file); isAll && len(nodes) == 0 {
		parts = copies
	}
	if repo != nil {
		inputs = append(inputs, namedFiles(repo, repo.PathOf(file), strings.Join(parts, "\n"))...)
		for _, input := range slices.Compact(slices.Sorted(slices.Values(inputs))) {
			for _, each := range append([]string{input}, repo.Below(input)...) {
				parts = append(parts, contentOf(repo, each))
			}
		}
	}
	return sha256.Sum256([]byte(strings.Join(parts, "\x00")))
}

// plainCopies returns the lines that speak of containerd in a file of a language that no reader knows. It reports
// whether those about the config only copy a file by its literal name, so that nothing else there can change the text.
func plainCopies(file *source.File) (lines []string, isAll bool) {
	for line := range strings.Lines(statementsOf(file)) {
		if recognize.MentionsConfig(line) {
			if isAll = digestPatterns().plainCopy.MatchString(line); !isAll {
				return nil, false
			}
		}
		if recognize.Mentions([]byte(line)) {
			lines = append(lines, line)
		}
	}
	return lines, isAll
}

func contentOf(repo *plan.Repo, inside string) string {
	if file := repo.Read(inside); file != nil {
		return strings.ReplaceAll(text.Content(file), "\r\n", "\n")
	}
	data, _ := repo.Digest(inside)
	return data
}

var digestPatterns = sync.OnceValue(func() (p struct{ file, name, definition, heredoc, plainCopy *regexp.Regexp }) {
	p.file = regexp.MustCompile(`[\w.-]+(?:/[\w.-]+)*\.\w+`)
	p.name = regexp.MustCompile(`[A-Za-z_]\w*`)
	p.definition = regexp.MustCompile(`(?m)(?:\b(\w+)(?:\+?=|\s*\(\)\s*\{?\s*$)|^\s*(\w+_\w+) *[:=]|^(\w+):|` +
		`\b(?:function|for|read(?: -\w+)*|ARG|ENV|register:) +(\w+))`)
	p.heredoc = regexp.MustCompile(`<<-?\s*['"\\]?(\w+)`)
	p.plainCopy = regexp.MustCompile(`^\s*(?:COPY|cp) +(?:-[\w=-]+ +)*[\w./-]+\.toml +[\w./-]+\n$`)
	return p
})

// namedFiles returns the files of the repository that a text names, from its own folder or one above it.
func namedFiles(repo *plan.Repo, own, data string) []string {
	var found []string
	for _, word := range slices.Compact(slices.Sorted(slices.Values(digestPatterns().file.FindAllString(data, -1)))) {
		for dir := path.Dir(own); ; dir = path.Dir(dir) {
			for _, name := range []string{word, path.Base(word), "files/" + word, "templates/" + word} {
				candidate := path.Join(dir, name)
				_, exists := slices.BinarySearch(repo.Paths(), candidate)
				if exists && candidate != own && !recognize.IsProse(candidate) {
					found = append(found, candidate)
				}
			}
			if dir == "." || dir == "/" {
				break
			}
		}
	}
	return found
}

// dependenciesOf returns the statements on which a step may depend: its own, those of its file that speak of
// containerd, and those of any file that define a name which one of them uses. If the step hides the config,
// nothing else shows a change to it, so the other files' statements about containerd count too.
func dependenciesOf(step source.Span, around []*source.File, hidesConfig bool) []string {
	var all []block
	for i, file := range append([]*source.File{step.File}, around...) {
		for _, each := range blocksIn(file) {
			isOwn := i == 0 && each.first <= step.Line() && step.Line() <= each.last
			speaks := recognize.Mentions([]byte(each.text)) || recognize.MentionsConfig(each.text) || recognize.IsTOMLName(file.Name)
			each.counts = isOwn || speaks && (i == 0 || hidesConfig)
			all = append(all, each)
		}
	}
	used := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for i := range all {
			each := &all[i]
			each.counts = each.counts || slices.ContainsFunc(each.defines, func(name string) bool { return used[name] })
			if each.counts && !each.isFollowed {
				each.isFollowed, grew = true, true
				for _, name := range digestPatterns().name.FindAllString(each.text, -1) {
					used[name] = true
				}
			}
		}
	}
	var texts []string
	for _, each := range all {
		if each.counts || slices.ContainsFunc(each.calls, func(name string) bool { return used[name] }) {
			texts = append(texts, each.text)
		}
	}
	return texts
}

// block is a line at a file's lowest indentation, with all that belongs to it: deeper lines, continued
// lines and heredocs. In a playbook it is one task.
type block struct {
	first, last int
	text        string
	// defines has the names that it may give a value, and calls the file's functions that it may call.
	defines, calls     []string
	counts, isFollowed bool
}

func blocksIn(file *source.File) []block {
	var all []block
	patterns, number, taskIndent := digestPatterns(), 0, -1
	heredoc, continues := "", false
	for line := range strings.Lines(text.Content(file)) {
		number++
		trimmed := strings.TrimSpace(line)
		if heredoc == "" && !isStatement(line) {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if strings.HasPrefix(trimmed, "- name:") && taskIndent <= 0 {
			taskIndent = indent
		}
		starts := indent == 0 && !isClosing(trimmed) || indent == taskIndent && strings.HasPrefix(trimmed, "- ")
		if len(all) == 0 || starts && heredoc == "" && !continues {
			all = append(all, block{first: number})
		}
		last := &all[len(all)-1]
		last.last, last.text = number, last.text+strings.TrimRight(line, " \t\r\n")+"\n"
		if match := patterns.heredoc.FindStringSubmatch(line); heredoc == "" && match != nil {
			heredoc = match[1]
		} else if trimmed == heredoc {
			heredoc = ""
		}
		continues = strings.HasSuffix(trimmed, "\\") || strings.HasSuffix(trimmed, "|") || strings.HasSuffix(trimmed, "&&")
	}
	var functions []string
	for i := range all {
		for _, match := range patterns.definition.FindAllStringSubmatch(all[i].text, -1) {
			name := strings.Join(match[1:], "")
			all[i].defines = append(all[i].defines, name)
			if strings.Contains(match[0], "()") || strings.HasPrefix(match[0], "function") {
				functions = append(functions, name)
			}
		}
	}
	for i := range all {
		all[i].calls = slices.DeleteFunc(slices.Clone(functions), func(name string) bool { return !strings.Contains(all[i].text, name) })
	}
	return all
}

// isClosing reports whether a line goes on with, or ends, a block of a script.
func isClosing(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return slices.Contains([]string{"{", "}", ")", "then", "else", "elif", "fi", "do", "done", "esac"}, word)
}
