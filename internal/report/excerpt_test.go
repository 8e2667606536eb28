package report

import (
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

// TestExcerpt wants each line, whose finding stands between « and », quoted without its other commands.
func TestExcerpt(t *testing.T) {
	for _, test := range []struct{ name, line, want string }{
		{"setup.sh", "login ci hunter2 && «cp a b» || true", "... cp a b ..."},
		{"setup.sh", "sudo «sed -i 's|a|b; c|' f»; login hunter2", "sudo sed -i 's|a|b; c|' f..."},
		{"config.toml.j2", "«root» = {{ root | quote }}", "root = {{ root | quote }}"},
		{"tasks.yml", "«content»: |", "content: |"},
		{"vars.yml", `«word»: "hunter"2"`, `word: "<redacted>`},
	} {
		start, end := strings.Index(test.line, "«"), strings.Index(test.line, "»")-len("«")
		file := &source.File{Name: test.name, Data: []byte(strings.NewReplacer("«", "", "»", "").Replace(test.line))}
		quote, _ := newPrinter(&Report{}, Options{}).excerpt(source.Span{File: file, Start: start, End: end})
		if got := quote.before + quote.marked + quote.after; got != test.want {
			t.Errorf("%s is quoted as %s, want %s", test.line, got, test.want)
		}
	}
}
