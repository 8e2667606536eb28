package pod

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"testing"

	"ctrdlint/lint"
	"ctrdlint/rules"
)

// A rule that is renamed would otherwise stop no Pod, unnoticed.
func TestEveryNamedRuleExists(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "step.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	named := 0
	for node := range ast.Preorder(file) {
		clause, ok := node.(*ast.CaseClause)
		if !ok {
			continue
		}
		for _, expression := range clause.List {
			if literal, ok := expression.(*ast.BasicLit); ok {
				id, _ := strconv.Unquote(literal.Value)
				if named++; !slices.ContainsFunc(rules.All(), func(rule *lint.Rule) bool { return rule.ID == id }) {
					t.Errorf("there is no rule %s", id)
				}
			}
		}
	}
	if named == 0 {
		t.Error("step.go names no rule")
	}
}
