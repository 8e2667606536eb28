package writer

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// module is a folder of Terraform files, with its variables as a plain `terraform apply` has them.
type module struct {
	*finder
	dir string
	// named has the expressions of var.NAME and local.NAME.
	named map[string]hclsyntax.Expression
	// work counts the expressions that were evaluated, since names may refer to each other without end.
	work int
}

const maxExpressions = 10_000

func (f *finder) helmReleasesIn(dir string) []Install {
	m := &module{finder: f, dir: dir, named: map[string]hclsyntax.Expression{}}
	var releases []*hclsyntax.Body
	blocks, given := m.read()
	for _, block := range blocks {
		switch {
		case block.Type == "locals":
			for name, attribute := range block.Body.Attributes {
				m.named["local."+name] = attribute.Expr
			}
		case len(block.Labels) == 0:
		case block.Type == "variable" && block.Body.Attributes["default"] != nil:
			m.named["var."+block.Labels[0]] = block.Body.Attributes["default"].Expr
		case block.Type == "resource" && block.Labels[0] == "helm_release":
			releases = append(releases, block.Body)
		}
	}
	for name, attribute := range given {
		m.named["var."+name] = attribute.Expr
	}
	var installs []Install
	for _, body := range releases {
		m.work = 0
		if install := m.release(body); install.Name != "" {
			installs = append(installs, install)
		}
	}
	return installs
}

// read returns the module's blocks, and the variables of the files that Terraform loads without a flag.
func (m *module) read() (blocks []*hclsyntax.Block, given hclsyntax.Attributes) {
	given = hclsyntax.Attributes{}
	for _, inside := range m.repo.Below(m.dir) {
		isAuto := strings.HasSuffix(inside, ".auto.tfvars")
		isRead := isAuto || path.Ext(inside) == ".tf" || path.Base(inside) == "terraform.tfvars"
		if path.Dir(inside) != m.dir || !isRead || m.repo.Read(inside) == nil {
			continue
		}
		parsed, _ := hclsyntax.ParseConfig(m.repo.Read(inside).Data, inside, hcl.InitialPos) // What parses is of use.
		body := parsed.Body.(*hclsyntax.Body)
		blocks = append(blocks, body.Blocks...)
		for name, attribute := range body.Attributes {
			if isAuto || given[name] == nil {
				given[name] = attribute
			}
		}
	}
	return blocks, given
}

func (m *module) release(body *hclsyntax.Body) Install {
	chart := m.attribute(body, "chart")
	install := Install{Name: chartNamed(chart.text()), At: chart.place()}
	if install.Name == "" {
		return install
	}
	if count := cmp.Or(m.attribute(body, "count"), m.attribute(body, "for_each")); count.text() == "0" {
		return Install{}
	} else if count != nil && count.isUnknown {
		install.when = "Terraform creates the release at " + install.At.String()
	}
	install.version = m.attribute(body, "version")
	if list := m.attribute(body, "values"); list != nil && list.isUnknown {
		install.values = unknownAt(list.at)
	} else {
		for _, item := range list.list() {
			install.values = merged(install.values, item.parsed())
		}
	}
	for _, name := range []string{"set", "set_list", "set_sensitive"} {
		pairs := &value{items: m.attribute(body, name).list()}
		for _, block := range body.Blocks {
			switch block.Type {
			case name:
				pair := map[string]*value{"name": m.attribute(block.Body, "name"), "value": m.attribute(block.Body, "value")}
				pairs.items = append(pairs.items, &value{members: pair})
			case "dynamic":
				install.values = merged(install.values, unknownAt(m.span(block.TypeRange)))
			}
		}
		install.values = withPairs(install.values, pairs)
	}
	return install
}

func (m *module) span(place hcl.Range) source.Span {
	file := m.repo.Read(place.Filename)
	if file == nil {
		return source.Span{}
	}
	return source.Span{File: file, Start: place.Start.Byte, End: max(place.Start.Byte, place.End.Byte)}
}

func (m *module) attribute(body *hclsyntax.Body, name string) *value {
	if body.Attributes[name] == nil {
		return nil
	}
	return m.evaluate(body.Attributes[name].Expr)
}

func (m *module) evaluate(expression hclsyntax.Expression) *value {
	at := m.span(expression.Range())
	if m.work++; m.work > maxExpressions {
		return unknownAt(at)
	}
	switch e := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return literal(e.Val, at)
	case *hclsyntax.TemplateWrapExpr:
		return m.evaluate(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return m.template(e, at)
	case *hclsyntax.ScopeTraversalExpr:
		return m.lookUp(at)
	case *hclsyntax.FunctionCallExpr:
		return m.call(e, at)
	case *hclsyntax.ConditionalExpr:
		if condition := m.evaluate(e.Condition); condition.isTrue() {
			return m.evaluate(e.TrueResult)
		} else if condition.text() == "false" {
			return m.evaluate(e.FalseResult)
		}
	case *hclsyntax.TupleConsExpr:
		list := &value{at: at, items: []*value{}}
		for _, item := range e.Exprs {
			list.items = append(list.items, m.evaluate(item))
		}
		return list
	case *hclsyntax.ObjectConsExpr:
		object := &value{at: at, members: map[string]*value{}}
		for _, item := range e.Items {
			object.members[strings.Trim(m.span(item.KeyExpr.Range()).Text(), `"`)] = m.evaluate(item.ValueExpr)
		}
		return object
	}
	return unknownAt(at)
}

func literal(given cty.Value, at source.Span) *value {
	switch {
	case given.IsNull():
		return nil
	case !given.IsKnown():
		return unknownAt(at)
	case given.Type() == cty.Bool:
		return scalar(strconv.FormatBool(given.True()), at)
	case given.Type() == cty.String:
		return scalar(given.AsString(), at)
	default:
		return scalar(at.Text(), at)
	}
}

func (m *module) template(template *hclsyntax.TemplateExpr, at source.Span) *value {
	spelled := at.Text()
	if first, last := strings.Index(spelled, "\n"), strings.LastIndex(strings.TrimRight(spelled, "\n"), "\n"); strings.HasPrefix(spelled, "<<") && first < last {
		// A heredoc keeps its lines, in which each interpolation stays an unknown value.
		content := text.Of(source.Span{File: at.File, Start: at.Start + first + 1, End: at.Start + last + 1})
		return &value{data: content.String(), content: content, at: at}
	}
	var data strings.Builder
	for _, part := range template.Parts {
		piece := m.evaluate(part)
		if piece == nil || piece.isUnknown || data.Len() > maxExpressions {
			piece = &value{data: "${}"}
		}
		data.WriteString(piece.data)
	}
	return scalar(data.String(), at)
}

// lookUp returns what a name such as var.chart.version stands for.
func (m *module) lookUp(at source.Span) *value {
	names := strings.Split(at.Text(), ".")
	if at.Text() == "path.module" || at.Text() == "path.root" {
		return scalar(".", at)
	}
	if len(names) < 2 || m.named[names[0]+"."+names[1]] == nil {
		return unknownAt(at)
	}
	return m.evaluate(m.named[names[0]+"."+names[1]]).get(names[2:]...)
}

func (m *module) call(call *hclsyntax.FunctionCallExpr, at source.Span) *value {
	if len(call.Args) == 0 {
		return unknownAt(at)
	}
	switch first := m.evaluate(call.Args[0]); {
	case first == nil:
	case call.Name == "yamlencode", call.Name == "jsonencode", call.Name == "tostring":
		return first
	case call.Name == "file", call.Name == "templatefile":
		return m.valuesFile(first, m.dir)
	}
	return unknownAt(at)
}
