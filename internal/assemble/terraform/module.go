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
	"ctrdlint/merge/source"
)

// isCode reports whether a file is Terraform's, OpenTofu's, Terragrunt's or Packer's.
func isCode(name string) bool {
	switch path.Ext(name) {
	case ".tf", ".tofu", ".tfvars":
		return true
	}
	return strings.HasSuffix(name, ".pkr.hcl") || path.Base(name) == "terragrunt.hcl"
}

// parse returns a file's body, which is empty if it does not parse.
func parse(repo *plan.Repo, file *source.File) *hclsyntax.Body {
	type key struct{ file *source.File }
	return plan.Memo(repo, key{file}, func() *hclsyntax.Body {
		body, err := hcltemplate.ParseConfig(file)
		if err != nil {
			return &hclsyntax.Body{} // A config in it is reported as not checked.
		}
		return body
	})
}

// module is the code of one folder.
type module struct {
	repo *plan.Repo
	dir  string
	// files are in the order in which they are searched: the tfvars files that Terraform loads unasked come first.
	files []*source.File
}

func load(repo *plan.Repo, dir string) *module {
	type key string
	return plan.Memo(repo, key(dir), func() *module {
		var declaring, given []*source.File
		for _, name := range repo.Below(dir) {
			switch {
			case path.Dir(name) != dir || !isCode(name) || repo.Read(name) == nil:
			case path.Base(name) == "terraform.tfvars":
				given = append([]*source.File{repo.Read(name)}, given...)
			case isLoadedUnasked(name):
				given = append(given, repo.Read(name))
			default:
				declaring = append(declaring, repo.Read(name))
			}
		}
		files := slices.Concat(declaring, given)
		slices.Reverse(files)
		return &module{repo: repo, dir: dir, files: files}
	})
}

func isLoadedUnasked(name string) bool {
	return path.Base(name) == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

// definition returns what a reference such as local.name stands for.
func (m *module) definition(reference string) (hcltemplate.Expr, bool) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(reference, ".rendered"), "data."), ".")
	for _, file := range m.files {
		if name == "" || !mayDefine(file, kind, name) {
			continue
		}
		if syntax, found := definitions(m.repo, file)[reference]; found {
			return hcltemplate.Expr{File: file, Syntax: syntax}, true
		}
	}
	return hcltemplate.Expr{}, false
}

// mayDefine spares the parsing of the files that only use a name, or lack it.
func mayDefine(file *source.File, kind, name string) bool {
	data := text.Content(file)
	if kind == "local" && !strings.Contains(data, "locals") {
		return false
	}
	return strings.Count(data, name) > strings.Count(data, kind+"."+name) &&
		(kind != "var" || isLoadedUnasked(file.Name) || strings.Contains(data, "variable"))
}

// definitions returns a file's variables, locals and template_file blocks, by the references to them.
func definitions(repo *plan.Repo, file *source.File) map[string]hclsyntax.Expression {
	type key struct{ file *source.File }
	return plan.Memo(repo, key{file}, func() map[string]hclsyntax.Expression {
		found, body := map[string]hclsyntax.Expression{}, parse(repo, file)
		define := func(prefix string, body *hclsyntax.Body) {
			for name, attribute := range body.Attributes {
				found[prefix+name] = attribute.Expr
			}
		}
		if isLoadedUnasked(file.Name) {
			define("var.", body)
		}
		for _, block := range body.Blocks {
			name, fallback := strings.Join(block.Labels, "."), block.Body.Attributes["default"]
			switch {
			case block.Type == "locals":
				define("local.", block.Body)
			case block.Type == "variable" && fallback != nil:
				found["var."+name] = fallback.Expr
			case templateFileCall(block) != nil:
				found["data."+name+".rendered"] = templateFileCall(block)
			}
		}
		return found
	})
}

// templateFileCall returns the call that does the same as a template_file block, or nil for another block.
func templateFileCall(block *hclsyntax.Block) *hclsyntax.FunctionCallExpr {
	content := block.Body.Attributes["template"]
	if len(block.Labels) != 2 || block.Labels[0] != "template_file" || content == nil {
		return nil
	}
	var variables hclsyntax.Expression = &hclsyntax.ObjectConsExpr{SrcRange: content.SrcRange}
	given := block.Body.Attributes["vars"]
	if given != nil {
		variables = given.Expr
	}
	return &hclsyntax.FunctionCallExpr{
		Name: "templatestring", Args: []hclsyntax.Expression{content.Expr, variables},
		NameRange: content.SrcRange, CloseParenRange: content.SrcRange,
	}
}

// evaluation is a module on one node.
type evaluation struct {
	*template.Eval
	*module
	scope template.Scope
	// given has the user's variables.
	given template.Value
}

func (m *module) on(node *plan.Machine) *evaluation {
	v := &evaluation{Eval: template.New(node, hcltemplate.Dialect()), module: m}
	v.given, v.scope.Resolve = v.Overrides(false), v.resolve
	return v
}

func (v *evaluation) value(expr template.Expr) template.Value { return v.Value(expr, &v.scope) }

func (v *evaluation) resolve(name string) (template.Value, bool) {
	short, isVariable := strings.CutPrefix(name, "var.")
	if isVariable {
		return template.Follow(v.Eval, name, v.variable(name, short)), true
	}
	if strings.HasPrefix(name, "local.") || strings.HasPrefix(name, "data.template_file.") {
		if defined, found := v.definition(name); found {
			return template.Follow(v.Eval, name, v.value(defined)), true
		}
	}
	switch name {
	case "path.module", "path.root", "path.cwd":
		return template.NewString(".", source.Span{}), true
	case "file()":
		return template.NewFunc(template.Unary(v.file)), true
	case "filebase64()":
		return template.NewFunc(template.Unary(func(e *template.Eval, name template.Value) template.Value {
			return template.NewText(e.Print(v.file(e, name)).EncodeBase64())
		})), true
	case "templatestring()":
		return template.NewFunc(template.Operator(v.fill)), true
	case "templatefile()":
		return template.NewFunc(template.Operator(v.fillFile)), true
	}
	return template.Value{}, false
}

func (v *evaluation) variable(name, short string) template.Value {
	value := v.given.Get(short)
	if value.Kind != template.Undefined {
		return value
	}
	fallback, found := v.definition(name)
	if found {
		return v.Default(name, v.value(fallback))
	}
	return template.NewUnknown(name, source.Span{})
}

// find returns the file at a path, or nil. A path starts in the folder in which Terraform runs, which
// for a module that another one calls is a folder above it.
func (v *evaluation) find(name template.Value) *source.File {
	relative, isString := name.Str()
	if !isString || path.IsAbs(relative) {
		return nil
	}
	for dir := v.dir; ; dir = path.Dir(dir) {
		inside := path.Join(dir, relative)
		if !strings.HasPrefix(inside, "../") && v.Node.Repo.Read(inside) != nil {
			return v.Node.Repo.Read(inside)
		}
		if dir == "." {
			return nil
		}
	}
}

func (v *evaluation) file(_ *template.Eval, name template.Value) template.Value {
	file := v.find(name)
	if file == nil {
		return template.NewUnknown(name.Text.String(), name.At)
	}
	return template.NewText(text.OfFile(file))
}

func (v *evaluation) fillFile(e *template.Eval, name, arguments template.Value, at source.Span) template.Value {
	return v.fill(e, v.file(e, name), arguments, at)
}

// fill renders a template. The user's variables beat its arguments.
func (v *evaluation) fill(e *template.Eval, content, arguments template.Value, at source.Span) template.Value {
	if content.Kind != template.String || len(content.Text) == 0 {
		return content
	}
	parsed, err := v.parseTemplate(content.Text)
	if err != nil {
		return template.NewUnknown("", at)
	}
	scope := &template.Scope{Resolve: func(name string) (template.Value, bool) {
		if strings.HasSuffix(name, "()") {
			return v.resolve(name)
		}
		for _, values := range []template.Value{v.given, arguments} {
			value := values.Get(name)
			if value.Kind != template.Undefined {
				return value, true
			}
		}
		return template.Value{}, false
	}}
	return template.NewText(e.Print(e.Value(parsed, scope)))
}

// parseTemplate parses a stored file once, and any other text each time.
func (v *evaluation) parseTemplate(content text.Text) (hcltemplate.Expr, error) {
	const costOfParsing = 32
	file := content.StoredOr("template")
	if file.Assembly != nil {
		v.Spend(content.Len() * costOfParsing)
		return hcltemplate.ParseTemplate(file)
	}
	type key struct{ file *source.File }
	return plan.Memo(v.Node.Repo, key{file}, func() func() (hcltemplate.Expr, error) {
		parsed, err := hcltemplate.ParseTemplate(file)
		return func() (hcltemplate.Expr, error) { return parsed, err }
	})()
}
