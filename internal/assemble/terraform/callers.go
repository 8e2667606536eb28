package terraform

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/hcltemplate"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// caller is a place that renders a template file.
type caller struct {
	module    *module
	arguments hcltemplate.Expr
}

func hasMarkers(file *source.File) bool {
	return bytes.Contains(file.Data, []byte("${")) || bytes.Contains(file.Data, []byte("%{"))
}

// callerOf returns the nearest place that renders a file, or nil.
func callerOf(repo *plan.Repo, file *source.File) *caller {
	if file.Assembly != nil || !hasMarkers(file) {
		return nil
	}
	type key struct{ file *source.File }
	return plan.Memo(repo, key{file}, func() *caller {
		name := []byte(path.Base(repo.PathOf(file)))
		for _, code := range nearestFirst(repo, renderers(repo), repo.PathOf(file)) {
			if !bytes.Contains(code.Data, name) {
				continue
			}
			m := load(repo, path.Dir(repo.PathOf(code)))
			for _, call := range templateCalls(parse(repo, code)) {
				first := hcltemplate.Expr{File: code, Syntax: call.Args[0]}
				if plan.DryRun(repo, func(node *plan.Machine) bool { return m.on(node).names(first, file) }) {
					return &caller{module: m, arguments: first.Inner(call.Args[1])}
				}
			}
		}
		return nil
	})
}

// nearestFirst puts the code in the folders above a template before the rest, which then is seldom parsed.
func nearestFirst(repo *plan.Repo, files []*source.File, name string) []*source.File {
	var above, others []*source.File
	for _, file := range files {
		dir, _ := path.Split(repo.PathOf(file))
		if strings.HasPrefix(name, dir) {
			above = append(above, file)
		} else {
			others = append(others, file)
		}
	}
	return append(above, others...)
}

// names reports whether an expression gives the path of a file, or its content.
func (v *evaluation) names(expr hcltemplate.Expr, file *source.File) bool {
	value := v.value(expr)
	return v.find(value) == file || slices.Equal(value.Text, text.OfFile(file))
}

// renderers returns the files of code that may render a template.
func renderers(repo *plan.Repo) []*source.File {
	type key struct{}
	return plan.Memo(repo, key{}, func() []*source.File {
		var files []*source.File
		for _, name := range repo.Paths() {
			if isCode(name) && repo.Read(name) != nil && bytes.Contains(repo.Read(name).Data, []byte("template")) {
				files = append(files, repo.Read(name))
			}
		}
		return files
	})
}

// templateCalls returns the calls that render a template, in the order of the file.
func templateCalls(body *hclsyntax.Body) []*hclsyntax.FunctionCallExpr {
	var calls []*hclsyntax.FunctionCallExpr
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if (node.Name == "templatefile" || node.Name == "templatestring") && len(node.Args) == 2 {
				calls = append(calls, node)
			}
		case *hclsyntax.Block:
			call := templateFileCall(node)
			if call != nil {
				calls = append(calls, call)
			}
		}
		return nil
	})
	slices.SortFunc(calls, func(a, b *hclsyntax.FunctionCallExpr) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	})
	return calls
}

// IsRendered reports whether the repository's Terraform code passes a file to templatefile.
func IsRendered(repo *plan.Repo, file *source.File) bool { return callerOf(repo, file) != nil }

// Render returns a template's text for the arguments of the first call that renders it. With no
// such call its variables are unknown.
func Render(node *plan.Machine, file *source.File) (text.Text, error) {
	v, arguments := (&module{dir: "."}).on(node), template.Value{}
	found := callerOf(node.Repo, file)
	if found != nil {
		v = found.module.on(node)
		arguments = v.arguments(found.arguments, file)
	}
	content := text.OfFile(file)
	if len(content) == 0 {
		return nil, nil
	}
	_, err := v.parseTemplate(content)
	if err != nil {
		return nil, err
	}
	return v.Print(v.fill(v.Eval, template.NewText(content), arguments, file.Line(1))), nil
}

// arguments evaluates a call's map, less the members that a template does not name, which would only fork.
func (v *evaluation) arguments(expr hcltemplate.Expr, file *source.File) template.Value {
	object, isObject := expr.Syntax.(*hclsyntax.ObjectConsExpr)
	if !isObject {
		return v.value(expr)
	}
	named := *object
	named.Items = slices.DeleteFunc(slices.Clone(object.Items), func(item hclsyntax.ObjectConsItem) bool {
		return !bytes.Contains(file.Data, []byte(hcl.ExprAsKeyword(item.KeyExpr)))
	})
	return v.value(expr.Inner(&named))
}
