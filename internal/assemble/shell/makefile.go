package shell

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// This file reads the scripts in a Makefile or a Vagrantfile, without understanding the rest of either.

// hostPlans reports false for a file that is neither.
func hostPlans(file *source.File, name string) ([]plan.Plan, bool) {
	isMakefile := isAmong(name, "Makefile makefile GNUmakefile") || path.Ext(name) == ".mk"
	if !isMakefile && name != "Vagrantfile" {
		return nil, false
	}
	if len(file.Data) > maxScriptSize || !mentionsConfig(text.Content(file)) {
		return nil, true
	}
	lines := withoutCarriageReturns(text.OfFile(file)).Lines()
	if isMakefile {
		return makePlans(file, lines), true
	}
	return vagrantPlans(file, lines), true
}

// scriptsPlan runs some scripts, each in a new process, from the directory of the file that holds them.
func scriptsPlan(file *source.File, part string, scripts []text.Text) plan.Plan {
	return plan.Plan{File: file, Part: part, Run: func(node *plan.Machine) {
		s := newInRepo(node, file)
		for _, script := range scripts {
			s.start(script.Origin(), func() outcome {
				return s.subshell(func() outcome { return s.source(s.parse(script)) })
			})
		}
	}}
}

// rewrite replaces each match of a pattern in a line.
func rewrite(line text.Text, pattern *regexp.Regexp, replace func(match text.Text) text.Text) text.Text {
	c := cutter{line.File("line"), line.String()}
	var result text.Text
	done := 0
	for _, match := range pattern.FindAllStringIndex(c.data, -1) {
		result = append(append(result, c.cut(done, match[0])...), replace(c.cut(match[0], match[1]))...)
		done = match[1]
	}
	return append(result, c.cut(done, len(c.data))...)
}

type hostPatterns struct{ makeVariable, makeReference, rubyHeredoc, rubyEscape, perlGroup *regexp.Regexp }

var patterns = sync.OnceValue(func() hostPatterns {
	return hostPatterns{
		makeVariable:  regexp.MustCompile(`^(?:export +)?(\w+) *[:?]?= *([^#\n]*?) *(?:#.*)?\n?$`),
		makeReference: regexp.MustCompile(`\$(?:\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}|.)`),
		rubyHeredoc:   regexp.MustCompile(`<<([-~]?)(['"]?)([A-Z_]+)`),
		perlGroup:     regexp.MustCompile(`\$[1-9]`),
		rubyEscape:    regexp.MustCompile(`(?s)\\.|#\{[^}]*\}`),
	}
})

// makePlans gives a plan for each rule whose recipe names containerd's files.
func makePlans(file *source.File, lines []text.Text) []plan.Plan {
	const maxValue = 200
	variables := map[string]text.Text{}
	expand := func(reference text.Text) text.Text {
		name := strings.Trim(reference.String(), "$(){}")
		value, found := variables[name]
		if found {
			return value.Through(reference.Origin())
		}
		if reference.String() == "$$" {
			return reference.Slice(1, 2)
		}
		return text.Placeholder(name, reference.Origin())
	}
	recipes := map[string][]text.Text{}
	var targets []string
	target, continued := "", false
	for _, line := range lines {
		data := line.String()
		switch match := patterns().makeVariable.FindStringSubmatchIndex(data); {
		case target != "" && continued:
			last := &recipes[target][len(recipes[target])-1]
			*last = append(*last, rewrite(line, patterns().makeReference, expand)...)
		case target != "" && data[0] == '\t':
			line = line.Slice(len(data)-len(strings.TrimLeft(data, "\t @-+")), len(data))
			recipes[target] = append(recipes[target], rewrite(line, patterns().makeReference, expand))
		case match != nil:
			value := rewrite(line.Slice(match[4], match[5]), patterns().makeReference, expand)
			if value.Len() <= maxValue && len(value) <= 5 {
				variables[data[match[2]:match[3]]] = value
			}
			target = ""
		case strings.Contains(data, ":") && data[0] != '#':
			target, _, _ = strings.Cut(data, ":")
			targets = append(targets, target)
		}
		continued = strings.HasSuffix(data, "\\\n") && len(recipes[target]) > 0
	}
	var plans []plan.Plan
	for _, target := range targets {
		if len(plans) < maxEmbedded && mentionsConfig(text.Concat(recipes[target]...).String()) {
			plans = append(plans, scriptsPlan(file, target, recipes[target]))
		}
		delete(recipes, target)
	}
	return plans
}

// vagrantPlans gives a plan for each of Ruby's here-documents that names containerd's files.
func vagrantPlans(file *source.File, lines []text.Text) []plan.Plan {
	var plans []plan.Plan
	for at := 0; at < len(lines) && len(plans) < maxEmbedded; at++ {
		opener := patterns().rubyHeredoc.FindStringSubmatch(lines[at].String())
		if opener == nil {
			continue
		}
		start := at + 1
		for at = start; at < len(lines) && strings.TrimSpace(lines[at].String()) != opener[3]; {
			at++
		}
		body := lines[start:at]
		if opener[1] == "~" {
			body = dedent(body)
		}
		script := text.Concat(body...)
		if opener[2] != "'" {
			script = rewrite(script, patterns().rubyEscape, rubyValue)
		}
		if mentionsConfig(script.String()) {
			plans = append(plans, scriptsPlan(file, "script "+strconv.Itoa(len(plans)+1), []text.Text{script}))
		}
	}
	return plans
}

func dedent(lines []text.Text) []text.Text {
	indent := maxScriptSize
	for _, line := range lines {
		data := line.String()
		if strings.TrimSpace(data) != "" {
			indent = min(indent, len(data)-len(strings.TrimLeft(data, " \t")))
		}
	}
	dedented := make([]text.Text, len(lines))
	for i, line := range lines {
		dedented[i] = line.Slice(min(indent, line.Len()-1), line.Len())
	}
	return dedented
}

// rubyValue returns what Ruby makes of an escape or an interpolation.
func rubyValue(spelled text.Text) text.Text {
	data := spelled.String()
	control := strings.IndexByte("ntsr", data[1])
	switch {
	case data[0] == '#' || strings.IndexByte("01234567abcefuvxCM", data[1]) >= 0:
		return text.Placeholder(data, spelled.Origin())
	case control >= 0:
		return text.Derive("\n\t \r"[control:control+1], spelled.Origin())
	case data[1] == '\n':
		return nil
	}
	return spelled.Slice(1, len(data))
}
