package terraform

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/hcltemplate"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// mayConfigure matches what code that configures containerd holds, and code that only names it does not.
var mayConfigure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`etc/containerd|plugins\.|\[host\.|cri/conf\.d|\.toml|node\.eks\.aws|etc/k0s|` +
		`containerd[ _]config|containerdConfig|CRICustomizationConfig`)
})

// startsCommand matches a text with a line that starts as a command that writes a file does.
var startsCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(sudo +)?(cat|tee|sed|echo|printf|cp|mv|containerd) `)
})

// finder searches one file of code.
type finder struct {
	repo   *plan.Repo
	file   *source.File
	module *module
	plans  []plan.Plan
	// files are the writes that no provisioner orders.
	files []write
}

// members are the attributes of a block or an object.
type members map[string]hclsyntax.Expression

func (m members) first(names ...string) hclsyntax.Expression {
	for _, name := range names {
		if m[name] != nil {
			return m[name]
		}
	}
	return nil
}

// attributes returns a block's own, over those of the blocks inside it, such as ignition_file's content.
func attributes(body *hclsyntax.Body) members {
	all := members{}
	for _, inner := range body.Blocks {
		for name, attribute := range inner.Body.Attributes {
			all[name] = attribute.Expr
		}
	}
	for name, attribute := range body.Attributes {
		all[name] = attribute.Expr
	}
	return all
}

func (f *finder) expr(syntax hclsyntax.Expression) hcltemplate.Expr {
	return hcltemplate.Expr{File: f.file, Syntax: syntax}
}

func (f *finder) mayConfigure(node hclsyntax.Node) bool {
	at := hcltemplate.Span(f.file, node.Range())
	return mayConfigure().Match(f.file.Data[at.Start:at.End])
}

// probe returns an expression's value in the main variant.
func (f *finder) probe(syntax hclsyntax.Expression) template.Value {
	return plan.DryRun(f.repo, func(node *plan.Machine) template.Value {
		return f.module.on(node).value(f.expr(syntax))
	})
}

func (f *finder) body(body *hclsyntax.Body, name string) {
	for _, key := range slices.Sorted(maps.Keys(body.Attributes)) {
		f.expression(body.Attributes[key].Expr, strings.TrimPrefix(name+"."+key, "."))
	}
	for _, block := range body.Blocks {
		inner := cmp.Or(name, strings.Join(block.Labels, "."), block.Type)
		switch all := attributes(block.Body); {
		case !f.mayConfigure(block), block.Type == "provisioner": // Its resource has read it.
		case templateFileCall(block) != nil:
			f.offer(inner, templateFileCall(block))
		case len(block.Labels) == 2 && all[kindPatches] != nil:
			f.kindCluster(inner, all)
		case len(block.Body.Attributes) > 0 && f.addFile(all):
		default:
			f.provisioners(inner, block.Body)
			f.body(block.Body, inner)
		}
	}
}

// expression finds the outermost parts of an expression that are in a known format.
func (f *finder) expression(root hclsyntax.Expression, name string) {
	isProse := strings.HasSuffix(name, ".description") || strings.HasSuffix(name, ".error_message")
	if isProse || !f.mayConfigure(root) {
		return
	}
	done := 0
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if node.Range().Start.Byte >= done && f.take(node, name) {
			done = node.Range().End.Byte
		}
		return nil
	})
}

// take reports whether it has made plans of a node.
func (f *finder) take(node hclsyntax.Node, name string) bool {
	switch node := node.(type) {
	case *hclsyntax.TemplateExpr:
		at := f.expr(node).Span()
		hasLines := strings.Contains(at.Text(), "\n") || strings.Contains(at.Text(), `\n`)
		return hasLines && f.mayConfigure(node) && f.offer(name, node)
	case *hclsyntax.ObjectConsExpr:
		return f.mayConfigure(node) && f.object(node, name)
	}
	return false
}

func (f *finder) object(node *hclsyntax.ObjectConsExpr, name string) bool {
	all := members{}
	for _, item := range node.Items {
		all[strings.Trim(f.expr(item.KeyExpr).Span().Text(), `"`)] = item.ValueExpr
	}
	isDocument := all.first("write_files", "runcmd", "bootcmd", "storage", "apiVersion") != nil
	isPart := all["path"] != nil && strings.Contains(f.expr(all["path"]).Span().Text(), "cri/conf.d")
	if !isDocument && !isPart {
		return f.addFile(all)
	}
	return f.offerText(name, func(v *evaluation) text.Text {
		document := v.value(f.expr(node))
		if isPart {
			document = wrap(wrap(template.NewList([]template.Value{document}, document.At), "files"), "machine")
		}
		return template.YAML(v.Eval, document)
	})
}

func wrap(value template.Value, name string) template.Value {
	return template.Pairs(value.At, map[string]template.Value{name: value})
}

// offer gives a string to the other readers, or takes it as it is if it is containerd's TOML.
func (f *finder) offer(name string, syntax hclsyntax.Expression) bool {
	render := func(v *evaluation) text.Text { return v.Print(v.value(f.expr(syntax))) }
	main := f.probe(syntax).Text
	if !recognize.IsConfig("", []byte(main.String())) {
		isCommands := startsCommand().MatchString(main.String())
		// A module may add the first line of a script itself.
		return f.offerText(name, render) ||
			isCommands && f.offerText(name, func(v *evaluation) text.Text { return asScript(render(v)) })
	}
	f.plans = append(f.plans, plan.Plan{File: f.file, Part: name, Weak: true, Run: func(node *plan.Machine) {
		if strings.Contains(name, kindPatches) {
			f.applyKindPatch(node, syntax)
			return
		}
		plan.PlaceFragment(node, render(f.module.on(node)), f.expr(syntax).Span())
	}})
	return true
}

func (f *finder) offerText(name string, render func(*evaluation) text.Text) bool {
	plans := plan.Nested(f.repo, f.file, func(node *plan.Machine) text.Text { return render(f.module.on(node)) })
	for _, plan := range plans {
		plan.Part = name
		f.plans = append(f.plans, plan)
	}
	return len(plans) > 0
}

// kindPatches is the attribute in which kind's provider takes containerdConfigPatches.
const kindPatches = "containerd_config_patches"

func (f *finder) kindCluster(name string, all members) {
	f.offerText(name, func(v *evaluation) text.Text {
		var image template.Value
		given := all.first("node_image", "image")
		if given != nil {
			image = v.value(f.expr(given))
		}
		return kindConfig(v, v.value(f.expr(all[kindPatches])), image)
	})
}

// applyKindPatch reads a patch that is passed on to a module or a resource that is out of sight.
func (f *finder) applyKindPatch(node *plan.Machine, syntax hclsyntax.Expression) {
	v := f.module.on(node)
	patch := v.value(f.expr(syntax))
	config := kindConfig(v, template.NewList([]template.Value{patch}, patch.At), template.Value{})
	for _, plan := range f.repo.Plans(config.File(f.file.Name)) {
		plan.Run(node)
	}
}

func kindConfig(v *evaluation, patches, image template.Value) text.Text {
	cluster := template.Pairs(patches.At, map[string]template.Value{
		"apiVersion": template.NewString("kind.x-k8s.io/v1alpha4", patches.At),
		"kind":       template.NewString("Cluster", patches.At), "containerdConfigPatches": patches,
	})
	if image.Kind == template.String {
		cluster.Set("nodes", template.NewList([]template.Value{wrap(image, "image")}, image.At))
	}
	return template.YAML(v.Eval, cluster)
}
