package terraform

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/hcltemplate"
	"ctrdlint/internal/assemble/template/library"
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
func parse(repo *build.Repo, file *source.File) *hclsyntax.Body {
	type key struct{ file *source.File }
	return build.Memo(repo, key{file}, func() *hclsyntax.Body {
		body, err := hcltemplate.ParseConfig(file)
		if err != nil {
			return &hclsyntax.Body{} // A config in it is reported as not checked.
		}
		return body
	})
}

// module is the definitions of one folder, by the names that refer to them.
type module struct {
	dir string
	// variables has the defaults, or the values of the tfvars files that Terraform loads unasked.
	variables, locals map[string]hcltemplate.Expr
	// templates has the template_file blocks.
	templates map[string]hcltemplate.Expr
}

func load(repo *build.Repo, dir string) *module {
	type key string
	return build.Memo(repo, key(dir), func() *module {
		m := &module{
			dir: dir, variables: map[string]hcltemplate.Expr{},
			locals: map[string]hcltemplate.Expr{}, templates: map[string]hcltemplate.Expr{},
		}
		var given []string
		for _, name := range repo.Below(dir) {
			switch {
			case path.Dir(name) != dir || !isCode(name) || repo.Read(name) == nil:
			case path.Base(name) == "terraform.tfvars":
				given = append([]string{name}, given...)
			case strings.HasSuffix(name, ".auto.tfvars"):
				given = append(given, name)
			default:
				m.declare(repo.Read(name), parse(repo, repo.Read(name)))
			}
		}
		for _, name := range given {
			define(m.variables, "var.", repo.Read(name), parse(repo, repo.Read(name)))
		}
		return m
	})
}

func define(names map[string]hcltemplate.Expr, prefix string, file *source.File, body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		names[prefix+name] = hcltemplate.Expr{File: file, Syntax: attribute.Expr}
	}
}

func (m *module) declare(file *source.File, body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		name, fallback := strings.Join(block.Labels, "."), block.Body.Attributes["default"]
		switch {
		case block.Type == "locals":
			define(m.locals, "local.", file, block.Body)
		case block.Type == "variable" && fallback != nil:
			m.variables["var."+name] = hcltemplate.Expr{File: file, Syntax: fallback.Expr}
		case templateFileCall(block) != nil:
			m.templates["data."+name+".rendered"] = hcltemplate.Expr{File: file, Syntax: templateFileCall(block)}
		}
	}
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

func (m *module) on(node *build.Node) *evaluation {
	v := &evaluation{Eval: template.New(node, hcltemplate.Dialect()), module: m}
	v.given, v.scope.Resolve = v.Overrides(false), v.resolve
	return v
}

func (v *evaluation) value(expr template.Expr) template.Value { return v.Value(expr, &v.scope) }

func (v *evaluation) resolve(name string) (template.Value, bool) {
	short, isVariable := strings.CutPrefix(name, "var.")
	if isVariable {
		return library.Follow(v.Eval, name, v.variable(name, short)), true
	}
	local, found := v.locals[name]
	if found {
		return library.Follow(v.Eval, name, v.value(local)), true
	}
	call, found := v.templates[name]
	if found {
		return v.value(call), true
	}
	switch name {
	case "path.module", "path.root", "path.cwd":
		return template.NewString(".", source.Span{}), true
	case "file()":
		return template.NewFunc(library.Unary(v.file)), true
	case "filebase64()":
		return template.NewFunc(library.Unary(func(e *template.Eval, name template.Value) template.Value {
			return template.NewText(e.Print(v.file(e, name)).EncodeBase64())
		})), true
	case "templatestring()":
		return template.NewFunc(library.Operator(v.fill)), true
	case "templatefile()":
		return template.NewFunc(library.Operator(v.fillFile)), true
	}
	return template.Value{}, false
}

func (v *evaluation) variable(name, short string) template.Value {
	value := v.given.Get(short)
	if value.Kind != template.Undefined {
		return value
	}
	fallback, found := v.variables[name]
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
	file := content[0].Span.File
	if len(content) > 1 || content[0].Kind != text.Literal || content.Len() != len(file.Data) {
		v.Spend(content.Len() * costOfParsing)
		return hcltemplate.ParseTemplate(content.File("template"))
	}
	type key struct{ file *source.File }
	return build.Memo(v.Node.Repo, key{file}, func() func() (hcltemplate.Expr, error) {
		parsed, err := hcltemplate.ParseTemplate(file)
		return func() (hcltemplate.Expr, error) { return parsed, err }
	})()
}
