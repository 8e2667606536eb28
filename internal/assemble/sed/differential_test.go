//go:build external

package sed

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// generator writes random scripts, most of them valid.
type generator struct {
	*rand.Rand
	extended bool
}

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) pattern() string {
	var pattern strings.Builder
	for range 1 + g.IntN(3) {
		pattern.WriteString(g.pick("a", "b", "key", " = ", ".", ".*", `\s*`, `\S`, "^", "$", `\[`, `\]`, `"`, "[ab]", "[^ ]*", "[/|]",
			"[[:space:]]", `[]\]`, `\.`, `\/`, `\=`, `\w`, `\bkey\b`, `\<a`, "*", "+", "?", `\+`, `\?`, "|", `\|`, "a{2}", `a\{1,2\}`,
			"(a|b)", `\(.\)`, "( *)", `\( *\)`, `\n`, `\t`, "x*", "}", "é", `\k\ey`, `\x22`))
	}
	return pattern.String()
}

func (g generator) text() string {
	var text strings.Builder
	for range g.IntN(4) {
		text.WriteString(g.pick("x", " ", "  y", "&", `\&`, `\1`, `\n`, `\t`, `\\`, `\/`, `\ `, "\\\n", `\"`, ";", "}", "z = 'e'", `\x27`))
	}
	return text.String()
}

func (g generator) address() string {
	one := func() string {
		return g.pick("1", "2", "4", "$", "/"+g.pattern()+"/", "/a/", "/KEY/I", `\#`+g.pattern()+"#")
	}
	return g.pick("", "", one(), one(), one()+"!", one()+","+one(), one()+",+1", "0,/a/", one()+","+one()+"!")
}

func (g generator) command(depth int) string {
	d := g.pick("/", "/", "|", "#", ",")
	switch g.IntN(8) {
	case 0:
		return g.address() + g.pick("a", "i", "c") + g.pick(" ", "", `\`, "\\\n", ` \`) + g.text() + "t\n"
	case 1, 2:
		return g.address() + g.pick("d", "n", "p", "N", "P", "q", "b", "t", "N;P;D", "s//R/") + g.pick(";", "\n")
	case 3:
		if depth < 2 {
			return g.address() + "{" + g.command(depth+1) + g.command(depth+1) + "};"
		}
	}
	return g.address() + "s" + d + g.pattern() + d + g.text() + d + g.pick("", "", "g", "2", "p", "I", "2g") + ";"
}

func TestAgainstGNU(t *testing.T) {
	const runs = 1500
	known := 0
	for seed := range uint64(runs) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), extended: seed%3 == 0}
		script := g.command(0) + g.pick("", g.command(0))
		input := "[a.b]\n  key = \"a/b\"\n\n\taa|b = e\nb\nkey2 = a*+" + g.pick("\n", "\n", "")
		quiet := seed%7 == 0
		got, _, err := replay(script, input, g.extended, quiet)
		if err != nil {
			continue
		}
		known++
		args := []string{"--sandbox", "-e", script}
		if g.extended {
			args = append([]string{"-E"}, args...)
		}
		if quiet {
			args = append([]string{"-n"}, args...)
		}
		gnu := exec.CommandContext(t.Context(), "sed", args...)
		gnu.Stdin, gnu.Env = strings.NewReader(input), []string{"LC_ALL=C.UTF-8"}
		want, _ := gnu.CombinedOutput()
		if got.String() != string(want) {
			t.Errorf("seed %d: sed %q\n got %q\nwant %q", seed, args, got, want)
		}
	}
	if known < runs/2 {
		t.Errorf("only %d of %d scripts were replayed", known, runs)
	}
	t.Logf("%d of %d scripts were replayed", known, runs)
}
