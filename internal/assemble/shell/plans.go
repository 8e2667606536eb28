package shell

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mvdan.cc/sh/v3/syntax"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Plans is the package's plan.Reader. A script has a plan for its top level, one for each function
// that writes containerd's files and that it never calls, and those of the carriers in its here-documents.
func Plans(repo *plan.Repo, file *source.File) []plan.Plan {
	name, isTemplate := nameOf(file)
	hosted, isHost := hostPlans(file, name)
	if isHost {
		return hosted
	}
	isCertain := isShell(interpreter(file.Data)) || slices.Contains([]string{".sh", ".bash", ".ksh"}, path.Ext(name))
	if !isCertain && !mayBeScript(name, file.Data) {
		return nil
	}
	data := text.Content(file)
	startsKubernetes := text.ContainsAny(data, "kubeadm init", "kubeadm join")
	if !mentionsConfig(data) && !holdsCarrier(data) && !startsKubernetes {
		return nil
	}
	// The reader of templates renders such a script, and offers the result.
	if file.Assembly == nil && (isTemplate || hasTemplateLines(data)) {
		return nil
	}
	entry, parsed := entry{file: file, isExhausted: new(atomic.Bool)}, parse(repo, text.OfFile(file))
	if !isCertain && (parsed.problem != "" || !runsUsualProgram(parsed)) {
		return nil
	}
	entry.rehearsed = sync.OnceValue(func() rehearsal { return plan.DryRun(repo, entry.rehearse) })
	if parsed.tree == nil {
		return entry.machinePlans()
	}
	unnamed, named := writingFunctions(repo, parsed)
	entry.indirect = calledIndirectly(parsed, unnamed)
	var plans []plan.Plan
	if writesFiles(parsed) || startsKubernetes {
		plans = entry.machinePlans()
	}
	plans = append(plans, entry.functionPlans(unnamed, named)...)
	if holdsCarrier(data) {
		plans = append(plans, entry.embedded(repo)...)
	}
	return sharingWork(affordable(repo, plans))
}

// affordable keeps the plans of a file that fit the limit of one shell together, and refuses the rest.
func affordable(repo *plan.Repo, plans []plan.Plan) []plan.Plan {
	if len(plans) < 2 {
		return plans
	}
	work := 0
	for i, recipe := range plans {
		work += plan.DryRun(repo, func(node *plan.Machine) int {
			recipe.Run(node)
			return node.Work
		})
		if work > replayFactor*maxWork {
			recipe.Weak, recipe.Run = false, func(node *plan.Machine) { node.MarkNotChecked(recipe.File.Line(1), exhaustedReason) }
			return append(plans[:i], recipe)
		}
	}
	return plans
}

// sharingWork lets the plans of one file share the limit on variants, so that having many does not multiply it.
func sharingWork(plans []plan.Plan) []plan.Plan {
	for i, recipe := range plans {
		plans[i].Run = func(node *plan.Machine) {
			before := node.Work
			recipe.Run(node)
			node.Work += (node.Work - before) * (len(plans) - 1)
		}
	}
	return plans
}

// machinePlans returns the plan of the top level, and one more for each further machine that it configures.
func (e entry) machinePlans() []plan.Plan {
	if text.ContainsAny(text.Content(e.file), "ssh ", "scp ", " exec ") {
		e.planned = e.rehearsed().machines
	}
	plans := []plan.Plan{{File: e.file, Run: func(node *plan.Machine) { e.replay(node, "", nil) }}}
	for _, name := range e.planned[min(1, len(e.planned)):] {
		other := e
		other.machine = name
		run := func(node *plan.Machine) { other.replay(node, "", nil) }
		plans = append(plans, plan.Plan{File: e.file, Part: "on " + name, Run: run})
	}
	return plans
}

// rehearsal is what the top level does in its main variant on the newest release.
type rehearsal struct {
	// machines are those that it configures, the first one first.
	machines   []string
	hasWritten bool
}

func (e entry) rehearse(node *plan.Machine) rehearsal {
	const maxOthers = 5
	s := e.replay(node, "", nil)
	others := slices.Compact(slices.Sorted(slices.Values(s.others)))
	return rehearsal{append([]string{s.configured}, others[:min(len(others), maxOthers)]...), s.hasWritten}
}

// nameOf returns a file's name without a suffix that marks a template, and whether it has one.
func nameOf(file *source.File) (string, bool) {
	name := path.Base(file.Name)
	suffix := path.Ext(name)
	if isAmong(suffix, ".j2 .jinja .jinja2 .tpl .tmpl .gotmpl .tftpl .erb .epp .template") {
		return strings.TrimSuffix(name, suffix), true
	}
	return name, false
}

// mayBeScript reports whether a file with no shebang is worth parsing.
func mayBeScript(name string, data []byte) bool {
	if path.Ext(name) != "" || interpreter(data) != "" || name == "Jenkinsfile" {
		return false
	}
	for line := range bytes.Lines(data) {
		for _, start := range []string{"FROM ", "#cloud-config", "apiVersion:", "Content-Type:", "[plugins"} {
			// A here-document may hold any of these.
			if bytes.HasPrefix(line, []byte(start)) {
				return false
			}
		}
		if bytes.Contains(line, []byte("<<")) {
			break
		}
	}
	return !isAmong(strings.ToLower(name), "readme changelog notes todo license")
}

// runsUsualProgram tells a script from a text that merely parses as one.
func runsUsualProgram(c *script) bool {
	const usual = "sudo cat tee sed cp mv echo printf mkdir systemctl"
	for node := range syntax.Preorder(c.tree) {
		call, isCall := node.(*syntax.CallExpr)
		if isCall && len(call.Args) > 0 && isAmong(call.Args[0].Lit(), usual) {
			return true
		}
		if isCall && strings.HasPrefix(c.span(call).Text(), "containerd config ") {
			return true
		}
	}
	return false
}

// hasTemplateLines reports whether a line starts with a template's marker, as no command does.
func hasTemplateLines(data string) bool {
	for line := range strings.Lines(data) {
		line = strings.TrimLeft(line, " \t")
		if strings.HasPrefix(line, "{%") || strings.HasPrefix(line, "%{") || strings.HasPrefix(line, "<%") ||
			strings.HasPrefix(line, "{{") && text.ContainsAny(line, "if ", "range ", "with ") {
			return true
		}
	}
	return false
}

func writesFiles(c *script) bool {
	for statement, found := range c.loads {
		if found.weigh(c.pathWeight) > removes || writesConfigText(c, statement) {
			return true
		}
	}
	return false
}

// writesConfigText reports whether a statement has a config in a here-document, wherever that goes.
func writesConfigText(c *script, statement *syntax.Stmt) bool {
	return slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool {
		return redirect.Hdoc != nil && isConfigText(c.span(redirect.Hdoc).Text())
	})
}

// entry is a script that a person or a tool starts.
type entry struct {
	file *source.File
	// machine is the one that the node stands for, or "" for the first. planned are all that have a plan.
	machine string
	planned []string
	// indirect are the functions that write containerd's files, and that the top level may reach unseen.
	indirect []string
	// isExhausted says that the top level reaches a limit on the newest release, which is replayed first.
	// It is then refused at once on the others.
	isExhausted *atomic.Bool
	rehearsed   func() rehearsal
}

// replay reads the script and then, if one is named, a function of it. It then calls after, if that is set.
func (e entry) replay(node *plan.Machine, function string, after func(*Shell, *script)) *Shell {
	s := newInRepo(node, e.file)
	isWhole := function == "" && after == nil && node.Vars == nil
	if isWhole && e.isExhausted.Load() {
		node.MarkNotChecked(e.file.Line(1), exhaustedReason)
		return s
	}
	s.configured, s.planned = e.machine, e.planned
	s.interpreter = interpreter(e.file.Data)
	if after != nil {
		s.heredocs = map[source.Span]text.Text{}
	}
	s.start(e.file.Line(1), func() outcome {
		c := s.parse(text.OfFile(e.file))
		repoPath := node.Repo.PathOf(e.file)
		if repoPath != "" {
			c.location = s.pathText(path.Join(repoDir, repoPath))
		}
		s.program = c.location
		if function == "" {
			s.source(c)
		} else {
			s.callAlone(c, function)
		}
		if function == "" && s.hasWritten {
			s.mayCall(e.indirect)
		}
		if after != nil && c.tree != nil {
			s.flow = onward
			s.within(c, func() outcome { after(s, c); return succeeded })
		}
		return succeeded
	})
	if isWhole && s.budget < 0 && node.Release() == release.Newest() && node.When() == "" {
		e.isExhausted.Store(true)
	}
	s.adoptStray()
	return s
}

// newInRepo starts a shell that looks for the files that it copies near a file of the repository.
func newInRepo(node *plan.Machine, near *source.File) *Shell {
	return New(node, Options{Vars: Given(node), Near: near})
}

// Given returns the variables that the user has set, which a script or a build gets as its environment.
func Given(node *plan.Machine) map[string]text.Text {
	given := map[string]text.Text{}
	for _, file := range node.Vars {
		vars, _ := yamldoc.One(file) // The command line has refused a file that does not parse.
		for _, member := range vars.MembersInOrder() {
			given[member.Name()] = member.Content()
		}
	}
	return given
}
