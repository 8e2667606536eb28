package shell

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// This file reads a Makefile's plain variables and its rules, without understanding the rest.

var (
	makeVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ *(export +)?(\w+) *([:?+!]*)= *([^#\n]*?) *(?:#.*)?\n?$`)
	})
	makeReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$(?:\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}|.)`)
	})
)

type makefile struct {
	variables map[string]text.Text
	// exported has the names of the variables that recipes get as their environment. The empty name stands for all.
	exported map[string]bool
	rules    map[string]*makeRule
	targets  []string
}

type makeRule struct {
	prerequisites []string
	// commands are as they are spelled, since a variable may be set further down.
	commands []text.Text
}

// mayLeadToConfig reports whether a file that holds scripts is worth reading.
func mayLeadToConfig(repo *plan.Repo, file *source.File) bool {
	data := text.Content(file)
	return recognize.Mentions(file.Data) && (mentionsConfig(data) || startsKubernetes(data)) || RunsConfigScript(repo, file)
}

// tooLarge returns a plan that reports a file which is past the limit on size, or none.
func tooLarge(file *source.File) []plan.Plan {
	if len(file.Data) <= maxScriptSize {
		return nil
	}
	run := func(node *plan.Machine) { node.Limit(len(file.Data), maxScriptSize, "bytes", source.Span{}) }
	return []plan.Plan{{File: file, Run: run}}
}

// makePlans gives a plan for each rule that leads to containerd's files, after the rules that it needs.
func makePlans(repo *plan.Repo, file *source.File) []plan.Plan {
	if !mayLeadToConfig(repo, file) {
		return nil
	}
	if refused := tooLarge(file); refused != nil {
		return refused
	}
	m := parseMakefile(withoutCarriageReturns(text.OfFile(file)).Lines())
	writers := map[string]bool{}
	for target, rule := range m.rules {
		for i, command := range rule.commands {
			rule.commands[i] = m.expand(command)
		}
		data := text.Concat(rule.commands...).String()
		if mentionsConfig(data) || leadsToConfig(repo, file, scriptsNamedIn(data)) {
			writers[target] = true
		}
	}
	goals, count := m.goals(writers), new(int)
	var plans []plan.Plan
	for _, goal := range goals {
		run := func(node *plan.Machine) { m.make(newInRepo(node, file, *count), goal) }
		plans = append(plans, plan.Plan{File: file, Part: goal, Run: run})
	}
	plans = limited(plans, maxFunctions, "rules")
	*count = len(plans)
	return plans
}

// goals returns the rules that bring together a set of writers which no other rule has in a larger one.
// Of several with the same set, the one that needs the fewest rules stands for all.
func (m *makefile) goals(writers map[string]bool) []string {
	const maxCompared = 500
	if len(m.targets) > maxCompared {
		return slices.DeleteFunc(slices.Clone(m.targets), func(target string) bool { return !writers[target] })
	}
	needs, counts, isPart := map[string][]string{}, map[string]int{}, map[string]bool{}
	for _, target := range m.targets {
		needs[target] = m.inOrder(target, map[string]bool{}, nil)
		for _, needed := range needs[target] {
			counts[target] += truth(writers[needed])
		}
	}
	for _, target := range m.targets {
		for _, needed := range needs[target] {
			isPart[needed] = isPart[needed] || counts[needed] < counts[target]
			isPart[target] = isPart[target] || needed != target && counts[needed] == counts[target] && len(needs[needed]) < len(needs[target])
		}
	}
	return slices.DeleteFunc(slices.Clone(m.targets), func(target string) bool { return counts[target] == 0 || isPart[target] })
}

// inOrder adds the rules that make runs for a target to a list.
func (m *makefile) inOrder(target string, seen map[string]bool, order []string) []string {
	if seen[target] || m.rules[target] == nil {
		return order
	}
	seen[target] = true
	for _, prerequisite := range m.rules[target].prerequisites {
		order = m.inOrder(prerequisite, seen, order)
	}
	return append(order, target)
}

// make runs each command in a new process.
func (m *makefile) make(s *Shell, goal string) {
	s.interpreter = "sh"
	if m.variables["SHELL"] != nil {
		s.interpreter = "bash"
	}
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		if (m.exported[name] || m.exported[""]) && s.vars[name] == nil {
			s.export(name, m.variables[name])
		}
	}
	for _, target := range m.inOrder(goal, map[string]bool{}, nil) {
		for _, command := range m.rules[target].commands {
			s.start(command.Origin(), func() outcome {
				return s.subshell(func() outcome { return s.source(s.parse(command)) })
			})
		}
	}
}

func parseMakefile(lines []text.Text) *makefile {
	m := &makefile{variables: map[string]text.Text{}, exported: map[string]bool{}, rules: map[string]*makeRule{}}
	var rule *makeRule
	continued, conditions := false, 0
	for _, line := range lines {
		data := line.String()
		words := strings.Fields(data)
		switch match := makeVariable().FindStringSubmatchIndex(data); {
		case rule != nil && continued:
			last := &rule.commands[len(rule.commands)-1]
			*last = append(slices.Clip(*last), line...)
		case rule != nil && data[0] == '\t':
			rule.commands = append(rule.commands, trimLeft(line, "\t @-+"))
		case len(words) == 0:
		case isAmong(words[0], "ifeq ifneq ifdef ifndef endif"):
			conditions += 1 - 2*truth(words[0] == "endif")
		case match != nil:
			name := data[match[4]:match[5]]
			m.assign(name, data[match[6]:match[7]], line.Slice(match[8], match[9]), conditions > 0)
			m.exported[name], rule = m.exported[name] || match[2] >= 0, nil
		case words[0] == "export", words[0] == ".EXPORT_ALL_VARIABLES:":
			m.exported[""] = m.exported[""] || len(words) == 1
			for _, name := range words[1:] {
				m.exported[name] = true
			}
		case strings.Contains(data, ":") && data[0] != '#':
			rule = m.addRule(data)
		}
		continued = strings.HasSuffix(data, "\\\n") && rule != nil && len(rule.commands) > 0
	}
	return m
}

func (m *makefile) addRule(line string) *makeRule {
	line, _, _ = strings.Cut(line, "#")
	target, prerequisites, _ := strings.Cut(line, ":")
	if m.rules[target] == nil {
		m.rules[target] = &makeRule{}
		if !strings.HasPrefix(target, ".") {
			m.targets = append(m.targets, target)
		}
	}
	rule := m.rules[target]
	rule.prerequisites = append(rule.prerequisites, strings.Fields(prerequisites)...)
	return rule
}

// assign sets a variable. One that a condition, a command or an addition changes is unknown.
func (m *makefile) assign(name, operator string, value text.Text, isConditional bool) {
	const maxValue, maxPieces = 200, 8
	_, isSet := m.variables[name]
	if operator == "?" && isSet {
		return
	}
	expanded := m.expand(value)
	if isSet && isConditional || strings.ContainsAny(operator, "+!") || expanded.Len() > maxValue || len(expanded) > maxPieces {
		expanded = text.Placeholder(name, value.Origin())
	}
	m.variables[name] = expanded
}

func (m *makefile) expand(spelled text.Text) text.Text {
	return rewrite(spelled, makeReference(), func(reference text.Text) text.Text {
		name := strings.Trim(reference.String(), "$(){}")
		if value, found := m.variables[name]; found {
			return value.Through(reference.Origin())
		}
		if reference.String() == "$$" {
			return reference.Slice(1, 2)
		}
		return text.Placeholder(name, reference.Origin())
	})
}
