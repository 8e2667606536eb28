package jinja

import (
	"fmt"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func TestReadsOfEveryBranch(t *testing.T) {
	for written, want := range map[string]string{
		"{% if a %}{{ b.c }}{% else %}{{ a }}{% include 'x' %}{% include d %}{% endif %}": "[a b d] [] [x]",
		"{{ a and inventory_hostname in groups.g }}":                                      "[a groups] [inventory_hostname in groups.g] []",
		"{{ (a in group_names) | ternary(1, inventory_hostname_short) }}":                 "[a] [a in group_names + inventory_hostname_short] []",
		"{{ hostvars[inventory_hostname].a }}{{ hostvars[inventory_hostname]['b'] }}":     "[hostvars[inventory_hostname].a hostvars[inventory_hostname].b] [] []",
		"{{ hostvars[inventory_hostname].get('a') }}{{ hostvars[other].a }}":              "[hostvars other] [inventory_hostname] []",
	} {
		parsed, err := Parse(&source.File{Data: []byte(written)})
		if err != nil {
			t.Fatal(err)
		}
		var tests []string
		for _, test := range parsed.Reads().HostTests {
			if tests = append(tests, test.At.Text()); test.ReadsOthers {
				tests = append(tests, "+")
			}
		}
		if got := fmt.Sprint(parsed.Reads().Variables, tests, parsed.Reads().Includes); got != want {
			t.Errorf("%s reads %s, want %s", written, got, want)
		}
	}
}

func TestPythonLiterals(t *testing.T) {
	repo := &plan.Repo{}
	for written, want := range map[string]string{
		"-5": "-5", "00": "0", "0x10 # c": "16", "1.50": "1.5", "1e3": "1000.0", "True": "True", "False": "False",
		"'a'": "a", "[1, 'b']": "[1, 'b']", "": "", "010": "", "1.2.3": "", "true": "", "[true]": "", "[a]": "", "a # c": "", "#": "",
	} {
		v, isLiteral := PythonLiteral(repo, text.OfFile(&source.File{Data: []byte(written)}))
		got := plan.DryRun(repo, func(node *plan.Machine) string { return New(node).Print(v).String() })
		if isLiteral != (want != "") || isLiteral && got != want {
			t.Errorf("%q gives %q and %t, want %q", written, got, isLiteral, want)
		}
	}
}

func TestListsAsSets(t *testing.T) {
	for written, want := range map[string]string{
		"['a', 'A', 'a', 'b'] | intersect(['a', 'A'])": "['a', 'A']", "[1, 2, 1] | difference([2])": "[1]",
		"[1, 2] | union([2, 3])": "[1, 2, 3]", "[1] | union(1)": "", "[1] | intersect": "", "[1] | difference('a')": "",
	} {
		parsed, _, err := ParseExpression(&source.File{Data: []byte(written)})
		if err != nil {
			t.Fatal(err)
		}
		got := plan.DryRun(&plan.Repo{}, func(node *plan.Machine) text.Text {
			e := New(node)
			return e.Print(e.Value(parsed, &template.Scope{}))
		})
		if got.IsKnown() != (want != "") || got.IsKnown() && got.String() != want {
			t.Errorf("%s gives %q, want %q", written, got.String(), want)
		}
	}
}
