// Package terraform reads Terraform modules, and Packer's HCL, which has the same expressions.
//
// No provider is modelled. The code is searched for what can reach a node: blocks and objects that
// give a path and a content, provisioners, and strings or objects in a format that another reader
// knows, such as cloud-config. Each is evaluated with the module's defaults.
package terraform

import (
	"path"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's plan.Reader.
func Plans(repo *plan.Repo, file *source.File) []plan.Plan {
	switch {
	case file.Assembly != nil:
		return nil
	case isCode(file.Name):
		return codePlans(repo, file)
	case !IsRendered(repo, file) || recognize.ShapeOf(file.Data) == recognize.TOMLShape:
		return nil
	}
	return plan.Nested(repo, file, func(node *plan.Machine) text.Text {
		rendered, _ := Render(node, file) // One that does not parse is reported as not checked.
		return rendered
	})
}

func codePlans(repo *plan.Repo, file *source.File) []plan.Plan {
	if !mayConfigure().Match(file.Data) {
		return nil
	}
	f := &finder{repo: repo, file: file, module: load(repo, path.Dir(repo.PathOf(file)))}
	f.body(parse(repo, file), "")
	plans := plan.Numbered(append(f.plans, f.filePlans()...))
	for i, recipe := range plans {
		plans[i].Run = func(node *plan.Machine) {
			recipe.Run(node)
			// Another file of code may have plans of its own beside the variables that it gives.
			for supplier := range plan.Suppliers(node) {
				if !isCode(supplier.Name) {
					node.Use(repo.PathOf(supplier))
				}
			}
		}
	}
	return plans
}
