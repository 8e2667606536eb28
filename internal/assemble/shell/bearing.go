package shell

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/text"

	"mvdan.cc/sh/v3/syntax"
)

// This file estimates, without replaying it, whether code bears on containerd's files. An estimate
// that is too low costs precision alone: a write that is then met in doubt makes its file unknown.

// weight says how much a statement does to containerd's files.
type weight uint8

const (
	removes weight = iota + 1
	// supports is a write of a unit, a hosts file or the like.
	supports
	edits
	creates
)

// effect is what some code may do.
type effect struct {
	weight weight
	// assigns says that it sets a variable that goes into containerd's files.
	assigns, prints bool
	// exits says that it always ends the script.
	exits bool
}

func (e effect) isDeadEnd() bool { return e.exits && e.weight <= removes }

// rank orders arms by their claim to the main variant.
func (e effect) rank() int {
	switch {
	case e.isDeadEnd():
		return -2
	case e.weight == removes:
		return -1
	}
	return int(e.weight)
}

func (e *effect) add(other effect) {
	e.weight, e.assigns, e.prints = max(e.weight, other.weight), e.assigns || other.assigns, e.prints || other.prints
}

// mentionsConfig reports whether a script's text may name containerd's files.
func mentionsConfig(data string) bool {
	return pathWeight(data) > 0 || text.ContainsAny(data, "config default", "nvidia-ctk", "io.containerd.")
}

// pathWeight says what writing to a path would mean, from a part of that path.
func pathWeight(part string) weight {
	switch {
	case text.ContainsAny(part, "certs.d", "hosts.toml", "containerd.service", "kubelet/config"),
		text.ContainsAny(part, "registries.yaml", "nodeadm.d"):
		return supports
	case text.ContainsAny(part, ".toml", "etc/containerd", "containerd.d", "cri/conf.d"):
		return edits
	}
	return 0
}

// names is what a script's text says about its variables.
type names struct {
	// paths may hold the path of one of containerd's files, and inputs may go into one.
	paths  map[string]weight
	inputs map[string]bool
}

// scale weighs statements, given what writing to the value of each variable would mean.
type scale struct {
	variable func(name string) weight
	// visited counts the nodes that were looked at.
	visited int
}

func (c *scale) word(word *syntax.Word) weight {
	var heaviest weight
	if word == nil {
		return 0
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		c.visited++
		switch node := node.(type) {
		case *syntax.Lit:
			heaviest = max(heaviest, pathWeight(node.Value))
			c.visited += len(node.Value) / 32
		case *syntax.SglQuoted:
			heaviest = max(heaviest, pathWeight(node.Value))
			c.visited += len(node.Value) / 32
		case *syntax.ParamExp:
			if node.Param != nil {
				heaviest = max(heaviest, c.variable(node.Param.Value))
			}
		case *syntax.CmdSubst:
			return false
		}
		return true
	})
	return heaviest
}

// statement weighs a statement's own words and redirections, without the statements inside it.
func (c *scale) statement(statement *syntax.Stmt) weight {
	var target, inputs weight
	toFile := false
	for _, redirect := range statement.Redirs {
		if !isOutput(redirect) {
			inputs = max(inputs, c.word(redirect.Word))
			continue
		}
		toFile = toFile || !strings.HasPrefix(redirect.Word.Lit(), "/dev/")
		target = max(target, c.word(redirect.Word))
	}
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 {
		return target
	}
	words := make([]string, len(call.Args))
	var arguments weight
	for i, word := range call.Args {
		words[i], arguments = word.Lit(), max(arguments, c.word(word))
	}
	program, line := programOf(words), strings.Join(words, " ")
	switch {
	case strings.Contains(line, "config default") && (program == "containerd" || program == ""):
		return creates
	case strings.Contains(line, "runtime configure"),
		strings.HasSuffix(line, ".sh") && strings.Contains(line, "containerd"):
		return edits
	case toFile && (program == "cat" || program == "sed" || program == "envsubst"):
		return max(target, arguments, inputs)
	case program == "rm" || program == "mv" && isBackup(lastLiteral(call)):
		return max(target, min(arguments, removes))
	case onlyReads(program) || program == "cp" && isBackup(lastLiteral(call)):
		return target
	case isShell(program) || isAmong(program, "ssh su sshpass") || program == "" && words[0] == "sudo":
		for _, redirect := range statement.Redirs {
			arguments = max(arguments, c.word(redirect.Hdoc))
		}
	}
	return max(target, arguments)
}

// programOf returns the program that some literal words start, past sudo and its options.
func programOf(words []string) string {
	for i, word := range words {
		if word != "sudo" && !strings.HasPrefix(word, "-") && (word != "" || i > 0 || len(words) == 1) {
			return strings.TrimSuffix(path.Base(word), ".")
		}
	}
	return ""
}

func lastLiteral(call *syntax.CallExpr) string {
	var literal strings.Builder
	for node := range syntax.Preorder(call.Args[len(call.Args)-1]) {
		part, ok := node.(*syntax.Lit)
		if ok {
			literal.WriteString(part.Value)
		}
	}
	return literal.String()
}

// weigh weighs one statement, with the values that the variables have now.
func (s *Shell) weigh(statement *syntax.Stmt) weight {
	c := scale{variable: s.variableWeight}
	found := c.statement(statement)
	s.budget.Spend(c.visited * 10)
	return found
}

func (s *Shell) variableWeight(name string) weight {
	const maxPath = 200
	var values []text.Text
	found := s.vars[name]
	if found != nil && len(found.items) > 0 {
		values = []text.Text{found.items[0].value}
	} else if name == "@" || name[0] >= '1' && name[0] <= '9' {
		values = s.args[:min(len(s.args), maxIdleRounds)]
	}
	heaviest := nameWeight(name)
	for _, value := range values {
		heaviest = max(heaviest, pathWeight(value[:min(len(value), maxIdleRounds)].Slice(0, maxPath).String()))
	}
	for _, each := range s.scripts {
		heaviest = max(heaviest, each.paths[name])
	}
	s.budget.Spend(len(s.scripts) + len(values)*10)
	return heaviest
}

// nameWeight weighs a variable that nothing sets by its name.
func nameWeight(name string) weight {
	if namesConfig(name) {
		return edits
	}
	return 0
}

func (s *Shell) isInput(name string) bool {
	return namesRelease(name) || slices.ContainsFunc(s.scripts, func(each *parsed) bool { return each.inputs[name] })
}

// effectOf estimates what some code does, with the functions that it calls.
func (s *Shell) effectOf(code ...syntax.Node) effect {
	var total effect
	for _, each := range code {
		syntax.Walk(each, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.FuncDecl:
				return false
			case *syntax.Stmt:
				total.weight = max(total.weight, s.weigh(node))
			case *syntax.Assign:
				total.assigns = total.assigns || node.Name != nil && s.isInput(node.Name.Value)
			case *syntax.CallExpr:
				total.add(s.callEffect(node))
			}
			return s.budget.Spend(5)
		})
		total.exits = total.exits || s.alwaysExits(each)
	}
	return total
}

func (s *Shell) callEffect(call *syntax.CallExpr) effect {
	if len(call.Args) == 0 {
		return effect{}
	}
	name := call.Args[0].Lit()
	f := s.functions[name]
	if f == nil {
		return effect{prints: isAmong(name, "echo printf cat sed")}
	}
	found, seen := s.effects[f]
	if !seen && s.depth < maxCallDepth {
		s.effects[f] = effect{}
		s.depth++
		found = s.effectOf(f.body)
		s.depth--
		s.effects[f] = found
	}
	return found
}

func (s *Shell) alwaysExits(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		return s.alwaysExits(node.Cmd)
	case *syntax.Block:
		return slices.ContainsFunc(node.Stmts, func(each *syntax.Stmt) bool { return s.alwaysExits(each) })
	case *syntax.IfClause:
		return len(node.Cond) == 0 && s.alwaysExits(&syntax.Block{Stmts: node.Then})
	case *syntax.CallExpr:
		return len(node.Args) > 0 && (node.Args[0].Lit() == "exit" || s.callEffect(node).exits)
	}
	return false
}

// findNames follows assignments forwards to the variables that hold containerd's paths, and
// backwards from the statements that write there.
func findNames(tree *syntax.File) names {
	const maxChain = 4
	found := names{paths: map[string]weight{}, inputs: map[string]bool{}}
	c := scale{variable: func(name string) weight { return max(found.paths[name], nameWeight(name)) }}
	var assigns []*syntax.Assign
	for node := range syntax.Preorder(tree) {
		assign, ok := node.(*syntax.Assign)
		if ok && assign.Name != nil && assign.Value != nil {
			assigns = append(assigns, assign)
		}
	}
	for range maxChain {
		for _, assign := range assigns {
			weight := c.word(assign.Value)
			if weight > found.paths[assign.Name.Value] {
				found.paths[assign.Name.Value] = weight
			}
		}
	}
	syntax.Walk(tree, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok || !c.writes(statement) {
			return true
		}
		found.addInputs(statement)
		return false
	})
	for range maxChain {
		for _, assign := range slices.Backward(assigns) {
			if found.inputs[assign.Name.Value] {
				found.addInputs(assign.Value)
			}
		}
	}
	return found
}

// writes reports whether a statement, or the end of its pipeline, writes one of containerd's files.
func (c *scale) writes(statement *syntax.Stmt) bool {
	pipe, ok := statement.Cmd.(*syntax.BinaryCmd)
	if ok && pipe.Op == syntax.Pipe {
		return c.writes(pipe.Y)
	}
	return c.statement(statement) > removes
}

func (n names) addInputs(code syntax.Node) {
	syntax.Walk(code, func(node syntax.Node) bool {
		exp, ok := node.(*syntax.ParamExp)
		if ok && exp.Param != nil && !strings.EqualFold(exp.Param.Value, "sudo") {
			n.inputs[exp.Param.Value] = true
		}
		_, isAssignment := node.(*syntax.Assign)
		return !isAssignment
	})
}
