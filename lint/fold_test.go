package lint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/merge/source"
)

func TestFold(t *testing.T) {
	finding := func(file, message, target, release string) Finding {
		span := (&source.File{Name: file, Data: []byte("a = 1")}).Line(1)
		return Finding{
			Rule: "r", Severity: Error, Span: span, Message: message,
			Targets: []string{target}, Releases: []string{release},
		}
	}
	with := func(finding Finding, change func(*Finding)) Finding {
		change(&finding)
		return finding
	}
	for name, test := range map[string]struct {
		findings []Finding
		want     []string
	}{
		"equal findings are one, in the order of their files": {
			[]Finding{
				finding("b", "x", "gpu", "1.7.27"), finding("b", "x", "cpu", "1.7.9"),
				finding("b", "x", "cpu", "1.7.27"), finding("a", "x", "cpu", "1.7.9"),
			},
			[]string{"a:1 x [cpu] [1.7.9]", "b:1 x [gpu cpu] [1.7.9 1.7.27]"},
		},
		"the worst outcome words a cause for all releases": {
			[]Finding{
				finding("a", "x", "cpu", "1.7.27"), finding("a", "x", "cpu", "2.0.11"),
				with(finding("a", "y", "cpu", "2.1.4"), func(f *Finding) { f.Outcome = NoCRI }),
			},
			[]string{"a:1 y [cpu] [1.7.27 2.0.11 2.1.4]; on 1.7.27, 2.0.11: x"},
		},
		"a key that only another release loses is kept": {
			[]Finding{
				finding("a", "x", "cpu", "1.7.27"),
				with(finding("a", "x", "cpu", "2.1.4"), func(f *Finding) {
					f.Related = []Related{{Lost: "k", Message: "1"}}
				}),
			},
			[]string{"a:1 x [cpu] [1.7.27 2.1.4]; k on 2.1.4: 1"},
		},
		"two findings of one release stay apart": {
			[]Finding{finding("a", "x", "cpu", "1.7.27"), finding("a", "y", "gpu", "1.7.27")},
			[]string{"a:1 x [cpu] [1.7.27]", "a:1 y [gpu] [1.7.27]"},
		},
		"conditions stay apart": {
			[]Finding{
				finding("a", "x", "cpu", "1.7.27"),
				with(finding("a", "x", "cpu", "2.1.4"), func(f *Finding) { f.When = "gpu is true" }),
			},
			[]string{"a:1 x [cpu] [1.7.27]", "a:1 x [cpu] [2.1.4]"},
		},
		"a note does not become an error": {
			[]Finding{
				finding("a", "x", "cpu", "1.7.27"),
				with(finding("a", "x", "cpu", "2.1.4"), func(f *Finding) { f.Severity = Note }),
			},
			[]string{"a:1 x [cpu] [1.7.27]", "a:1 x [cpu] [2.1.4]"},
		},
	} {
		for _, folded := range [][]Finding{Fold(test.findings), Fold(Fold(test.findings))} {
			var got []string
			for _, each := range folded {
				parts := []string{fmt.Sprintf("%s %s %v %v", each.Span, each.Message, each.Targets, each.Releases)}
				for _, related := range each.Related {
					parts = append(parts, strings.TrimSpace(related.Lost+" "+related.Message))
				}
				got = append(got, strings.Join(parts, "; "))
			}
			difference := cmp.Diff(test.want, got)
			if difference != "" {
				t.Errorf("%s (-want +got):\n%s", name, difference)
			}
		}
	}
}
