package terraform

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/hcltemplate"
	"ctrdlint/internal/text"
)

// write is a block or an object that puts a file on a node.
type write struct {
	path hcltemplate.Expr
	// nodePath is the path in the main variant.
	nodePath string
	// Either content is the file's text, or source is its path in the module.
	content, source hclsyntax.Expression
}

// writeOf reports false for members that do not give both a path and a content.
func (f *finder) writeOf(all members) (write, bool) {
	target := all.first("destination", "path", "filename", "dest")
	found := write{content: all.first("content", "contents", "inline"), source: all["source"]}
	if target == nil || found.content == nil && found.source == nil || all.first("encoding", "append") != nil {
		return write{}, false
	}
	found.path, found.nodePath = f.expr(target), f.probe(target).Text.String()
	return found, true
}

// addFile reports whether members write one of containerd's files. A local file counts if it lies
// in a tree that has the node's layout.
func (f *finder) addFile(all members) bool {
	found, isWrite := f.writeOf(all)
	if !isWrite || found.content == nil || !strings.Contains(found.nodePath, "/etc/containerd/") {
		return false
	}
	f.files = append(f.files, found)
	return true
}

func (w write) apply(v *evaluation) {
	nodePath, at := v.Print(v.value(w.path)).String(), w.path.Span()
	start := strings.Index(nodePath, "/etc/containerd/")
	if start > 0 {
		nodePath = nodePath[start:]
	}
	var content template.Value
	if w.content != nil {
		content = v.value(w.path.Inner(w.content))
	} else {
		name := v.value(w.path.Inner(w.source))
		content = v.file(v.Eval, name)
		if strings.HasSuffix(nodePath, "/") || v.Node.IsDir(nodePath) || nodePath == "/tmp" {
			nodePath = path.Join(nodePath, path.Base(name.Text.String()))
		}
	}
	if content.Kind == template.Map {
		content = content.Get("inline")
	}
	if v.Settle(content).Kind != template.String {
		v.Node.WriteUnknown(nodePath, at, "its content comes from outside the module")
		return
	}
	v.Node.Write(nodePath, content.Text, at)
}

// filePlans takes the writes of a file of code for those of one node, unless two have the same path.
func (f *finder) filePlans() []plan.Plan {
	var nodes [][]write
	for _, next := range f.files {
		position := slices.IndexFunc(nodes, func(writes []write) bool {
			return !slices.ContainsFunc(writes, func(other write) bool { return other.nodePath == next.nodePath })
		})
		if position < 0 {
			position, nodes = len(nodes), append(nodes, nil)
		}
		nodes[position] = append(nodes[position], next)
	}
	var plans []plan.Plan
	for _, writes := range nodes {
		plans = append(plans, plan.Plan{File: f.file, Part: "files", Run: func(node *plan.Machine) {
			v := f.module.on(node)
			for _, each := range writes {
				each.apply(v)
			}
		}})
	}
	return plans
}

// provisioners makes one plan of the uploads and commands of a resource, in their order.
func (f *finder) provisioners(name string, body *hclsyntax.Body) {
	var steps []func(*evaluation)
	for _, block := range body.Blocks {
		all := attributes(block.Body)
		if block.Type != "provisioner" || len(block.Labels) != 1 {
			continue
		}
		switch block.Labels[0] {
		case "file":
			upload, isWrite := f.writeOf(all)
			if isWrite {
				steps = append(steps, upload.apply)
			}
		case "remote-exec", "shell":
			steps = append(steps, func(v *evaluation) { f.runScripts(v, all) })
		}
	}
	if len(steps) == 0 {
		return
	}
	f.plans = append(f.plans, plan.Plan{File: f.file, Part: name, Run: func(node *plan.Machine) {
		v := f.module.on(node)
		for _, step := range steps {
			step(v)
		}
	}})
}

func asScript(commands text.Text) text.Text {
	return text.Concat(text.Derive("#!/bin/bash\n", commands.Origin()), commands)
}

func (f *finder) runScripts(v *evaluation, all members) {
	run := func(script template.Value) {
		plans := f.repo.Plans(asScript(script.Text).File("provisioner.sh"))
		if len(plans) > 0 && !plans[0].Weak {
			plans[0].Run(v.Node)
		}
	}
	switch {
	case all["inline"] != nil:
		lines := v.value(f.expr(all["inline"]))
		run(template.NewText(template.Join(v.Eval, template.Each(lines.Items(), v.Print), text.Derive("\n", lines.At))))
	case all["script"] != nil:
		run(v.file(v.Eval, v.value(f.expr(all["script"]))))
	case all["scripts"] != nil:
		for _, name := range v.value(f.expr(all["scripts"])).Items() {
			run(v.file(v.Eval, name))
		}
	}
}
