package report

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/secret"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func newFile(name, text string) *source.File { return &source.File{Name: name, Data: []byte(text)} }

func spanOf(file *source.File, text string) source.Span {
	start := strings.Index(string(file.Data), text)
	return source.Span{File: file, Start: start, End: start + len(text)}
}

func render(t *testing.T, format string, r *Report, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sample() *Report {
	root := newFile("etc/containerd/config.toml", "version = 2\n[plugins.cri]\n\tsandbox_image = \"pause:3.9\"\n  SystemdCGroup = true\n")
	dropIn := newFile("etc/containerd/conf.d/zz.toml", "[plugins.cri.registry]\n")
	on := func(finding lint.Finding, fix ...Edit) Finding {
		finding.Releases, finding.Targets = []string{"1.7.27"}, []string{"gpu"}
		return Finding{finding, fix}
	}
	typo := spanOf(root, "SystemdCGroup")
	return &Report{
		Version: "v1.0.0",
		Targets: []Target{{Name: "gpu", Release: "1.7.27", Outcome: lint.NoCRI}, {Name: "gpu", Release: "2.3.7", Outcome: lint.OK}, {Name: "cpu", Release: "1.7.27", Outcome: lint.OK}},
		Findings: []Finding{
			on(lint.Finding{Rule: "old-version", Severity: lint.Note, Message: "version 2 is old", Span: root.Line(1)}),
			on(lint.Finding{
				Rule: "unknown-key", Severity: lint.Warning, Subject: "SystemdCGroup", Message: "no such key", Help: "write SystemdCgroup", Span: typo,
				Related: []lint.Related{{Span: root.Line(2), Message: "in this table"}},
			}, Edit{typo, "SystemdCgroup"}),
			on(lint.Finding{
				Rule: "plugin-replaced", Severity: lint.Error, Message: "this table discards 2 settings", Span: dropIn.Line(1),
				Label: "the last file wins", Help: "keep them in one file; `ctrdlint fix` shows the patch",
				Related: []lint.Related{
					{Span: spanOf(root, "sandbox_image"), Lost: "sandbox_image", Message: `"pause:3.9" -> "pause:3.8" (default)`},
					{Span: typo, Lost: "runc SystemdCgroup", Message: "true -> false (default)"},
				},
			}),
		},
		Skipped: []Skipped{{"site/config.toml", "not containerd's"}},
		Ignored: Ignored{Baseline: 2},
		Notices: []string{"cpu names no release"},
		Rules:   []*lint.Rule{{ID: "unknown-key", Severity: lint.Error, Summary: "A key is unknown", Explanation: "It is ignored.", Avoid: "a = 1"}},
	}
}

// hostile has markup, commands, escapes and a secret in every place that holds the user's text.
func hostile() *Report {
	const text = "@team <b>&]]> ``` | [a](1) {0} 100%\r\n::error::x ##[error]y \x1b[2J \u202e \u009b \xff"
	file := newFile("a b,c:"+text+".toml", "password = \"hunter2\" # "+text)
	return &Report{
		Targets: []Target{{Name: text, Release: "1.7.27", Outcome: lint.OK}, {Name: "b" + text, Release: "1.7.27", Outcome: lint.OK}},
		Findings: []Finding{{lint.Finding{
			Rule: "rule", Severity: lint.Error, Message: text, Label: text, Help: "https://me:hunter2@r " + text, Span: file.Line(1),
			Targets: []string{text}, Related: []lint.Related{{Span: file.Line(2), Lost: text, Message: text}, {Message: text}},
		}, []Edit{{spanOf(file, `"hunter2"`), `'hunter2'`}}}},
		Skipped: []Skipped{{text, text}},
		Notices: []string{text},
	}
}

func TestFormats(t *testing.T) {
	for _, format := range Formats() {
		got, golden := render(t, format, sample(), Options{}), filepath.Join("testdata", "sample."+format)
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
		reversed := sample()
		slices.Reverse(reversed.Findings)
		if render(t, format, reversed, Options{}) != got {
			t.Errorf("%s depends on the order of the findings", format)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for _, format := range Formats() {
		out := render(t, format, hostile(), Options{})
		if strings.Contains(out, "hunter2") {
			t.Errorf("%s shows the secret:\n%s", format, out)
		}
		if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%s holds a control character: %q", format, out)
		}
		if strings.Contains(out, "\n::") || strings.Contains(out, "##[") {
			t.Errorf("%s has a line that the user's text starts:\n%s", format, out)
		}
	}
	var suites struct {
		Cases []struct{} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(render(t, "junit", hostile(), Options{})), &suites); err != nil || len(suites.Cases) != 2 {
		t.Errorf("JUnit has %d cases, error %v", len(suites.Cases), err)
	}
	if out := render(t, "text", hostile(), Options{ShowSecrets: true}); strings.Count(out, "hunter2") != 2 {
		t.Errorf("secrets were asked for:\n%s", out)
	}
}

func decode(t *testing.T, r *Report) jsonReport {
	t.Helper()
	var decoded jsonReport
	if err := json.Unmarshal([]byte(render(t, "json", r, Options{})), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestJSONKeepsNamesAndEmptyLists(t *testing.T) {
	r := hostile()
	if got, want := decode(t, r).Findings[0].File, strings.ToValidUTF8(r.Findings[0].Span.File.Name, "\ufffd"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if out := render(t, "json", &Report{}, Options{}); strings.Contains(out, "null") {
		t.Errorf("a list is missing:\n%s", out)
	}
}

func TestFingerprints(t *testing.T) {
	fingerprints := func(text, release string) []string {
		file := newFile("config.toml", text)
		var findings []lint.Finding
		for _, at := range []string{"a", "b"} {
			findings = append(findings, lint.Finding{Rule: "rule", Subject: "key", Span: spanOf(file, at), Releases: []string{release}})
		}
		decoded := decode(t, &Report{Findings: Wrap(findings)})
		return []string{decoded.Findings[0].Fingerprint, decoded.Findings[1].Fingerprint}
	}
	before, after := fingerprints("a\nb", "1.7.27"), fingerprints("\n\n  a\n\nb", "2.3.7")
	if !slices.Equal(before, after) || before[0] == before[1] {
		t.Errorf("fingerprints went from %v to %v", before, after)
	}
}

func TestCaretsLineUp(t *testing.T) {
	long := strings.Repeat("é", 500)
	for _, c := range []struct{ text, mark, line, carets string }{
		{`a = { password = "hunter2", typo = 1 }`, "typo", `a = { password = "<redacted>", typo = 1 }`, strings.Repeat(" ", 31) + "^^^^"},
		{`password = "hunter2"`, "nte", `password = "<redacted>"`, "            ^^^^^^^^^^"},
		{"\t\"日本\x1b\" = x\r\n", "x", `    "日本\x1b" = x`, strings.Repeat(" ", 17) + "^"},
		{"a = [\n1]", "[\n1]", "a = [", "    ^"},
		{long + "x" + long, "x", "..." + long[:80] + "x" + long[:80] + "...", strings.Repeat(" ", 43) + "^"},
		{long, long, long[:120] + "...", strings.Repeat("^", 60)},
	} {
		finding := lint.Finding{Severity: lint.Error, Span: spanOf(newFile("f", c.text), c.mark)}
		out := render(t, "text", &Report{Findings: Wrap([]lint.Finding{finding})}, Options{})
		if want := " 1 | " + c.line + "\n   | " + c.carets + "\n"; !strings.Contains(out, want) {
			t.Errorf("got\n%s\nwant\n%s", out, want)
		}
	}
}

func TestNotesAndColor(t *testing.T) {
	out := render(t, "text", sample(), Options{ShowNotes: true, Color: true})
	if !strings.Contains(out, "\x1b[1;36mnote[old-version]\x1b[0m") || strings.Contains(out, "--show-notes") {
		t.Errorf("got\n%s", out)
	}
}

func TestEveryFormatSaysWhatIsNotKnown(t *testing.T) {
	script := newFile("install.sh", "make-config >/etc/containerd/config.toml\n")
	r := sample()
	r.Findings[1].When = "gpu is true"
	r.Findings = append(r.Findings, Finding{Finding: lint.Finding{
		Rule: "not-checked", Severity: lint.Note, Message: "a program writes the config", Span: script.Line(1),
	}})
	r.Targets[2].Outcome, r.Unknowns = lint.Unknown, 3
	for _, format := range Formats() {
		wanted := []string{"when gpu is true", "1 place not checked, outcome unknown for 1 target, 3 unknown values"}
		if format == "json" {
			wanted = []string{`"when": "gpu is true"`, `"not_checked": 1`, `"unknown_outcomes": 1`, `"unknown_values": 3`}
		}
		out := render(t, format, r, Options{})
		for _, want := range append(wanted, "install.sh", "a program writes the config") {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, out)
			}
		}
	}
	if out := render(t, "junit", r, Options{}); !strings.Contains(out, `<skipped message="the outcome is unknown">`) {
		t.Errorf("a target that was not judged passes:\n%s", out)
	}
}

func TestOuterLineOfASecretIsMasked(t *testing.T) {
	vars := newFile("defaults/main.yml", "login: {who: me, word: hunter2}\n")
	made := text.Concat(text.Default(`password = "`, source.Span{}), text.Of(spanOf(vars, "hunter2")),
		text.Default(`"`, source.Span{}))
	r := &Report{
		Findings: Wrap([]lint.Finding{{Severity: lint.Error, Span: spanOf(vars, "me")}}),
		Secrets:  secret.Origins(made.File("config.toml")),
	}
	if out := render(t, "text", r, Options{}); !strings.Contains(out, "login: {who: me, word: <redacted>}") {
		t.Errorf("got\n%s", out)
	}
}

func TestLongListsAreCut(t *testing.T) {
	r := sample()
	worst := r.Findings[2]
	worst.Related = slices.Repeat(worst.Related, 50)
	r.Findings = append(r.Findings, slices.Repeat([]Finding{worst}, 200)...)
	for i := range 100 {
		r.Skipped = append(r.Skipped, Skipped{strconv.Itoa(i), "other"})
	}
	text := render(t, "text", r, Options{})
	if !strings.Contains(text, "and 88 more") || !strings.Contains(text, "skipped 97 more") {
		t.Error("the text does not count what it left out")
	}
	markdown := render(t, "markdown", r, Options{})
	if len(markdown) > MaxMarkdown || !strings.Contains(markdown, "Left out to fit") || strings.Contains(markdown, "unknown-key") {
		t.Errorf("the Markdown has %d bytes, and ends:\n%s", len(markdown), markdown[len(markdown)-1000:])
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("password = \"a\"\r\nb", uint(12), uint(4))
	f.Add(strings.Repeat("日", 100), uint(1), uint(200))
	f.Fuzz(func(t *testing.T, text string, start, length uint) {
		span := source.Span{File: newFile("f", text), Start: int(start % uint(len(text)+1))}
		span.End = span.Start + int(length%uint(len(text)-span.Start+1))
		out := render(t, "text", &Report{Findings: Wrap([]lint.Finding{{Severity: lint.Error, Span: span}})}, Options{})
		if len(out) > 8000 || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("got %q", out)
		}
	})
}
