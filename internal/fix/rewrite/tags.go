package rewrite

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const templateTags = `(?s:\{%.*?%\}|\{#.*?#\}|\{\{.*?\}\}+|%\{.*?\}|<%.*?%>)`

var (
	// tagPattern matches a tag of Jinja, Go, Handlebars, Terraform, ERB or EPP.
	tagPattern = pattern(templateTags)
	// controlPattern also matches a line that does nothing but open, go on with or close a block of the shell.
	controlPattern = pattern(templateTags +
		`|(?m:^[ \t]*(?:(?:el)?if .*;[ \t]*then|(?:for|while) .*;[ \t]*do|else|fi|done)[ \t]*\r?$)`)
	placeholderPattern = pattern(`\{\{.*?\}\}+|<%=.*?%>|\$\{.*?\}`)
	variablePattern    = pattern(`\$\{.*?\}|\$\w+`)

	opens = pattern(`^(?:[{%]{2}|<%)?[-+~]?\s*(?:#[a-z]|(?:if|unless|for|while|range|with|define|block|macro|filter)\b)` +
		`|(?:\bdo|\{)\s*(?:\|.*\|)?\s*-?%>$`)
	loops     = pattern(`^\W*(?:for|while|range|each)\b|\|\s*\{?\s*-?%>$`)
	continues = pattern(`^(?:[{%]{2}|<%)?[-+~]?\s*\}?\s*(?:else|elif|elsif)\b`)
	closes    = pattern(`^(?:[{%]{2}|<%)?[-+~]?\s*(?:/[a-z]|\}\s*-?%>|` +
		`(?:end(?:if|for|with|block|macro|filter)?|fi|done)\b)`)
	// prints matches the start of a tag that may print something.
	prints = pattern(`^(?:\{\{|<%=|\{%[-+]?\s*include\b)`)
	silent = pattern(`^\{\{[-~]?\s*(?:/\*|!|\$\w*\s*:?=)`)
)

func hasPlaceholder(data string) bool {
	return tagPattern().MatchString(data) || variablePattern().MatchString(data)
}

func withoutTags(data string) string { return tagPattern().ReplaceAllString(data, "") }

// isPrinting reports whether a tag is a placeholder, as opposed to a condition, a loop or a comment.
func isPrinting(tag string) bool {
	return prints().MatchString(tag) && !silent().MatchString(tag) &&
		!opens().MatchString(tag) && !continues().MatchString(tag) && !closes().MatchString(tag)
}

// block is a condition or a loop. Its tags open it, start each further arm, and close it.
type block struct{ tags []source.Span }

// guard is an arm of a block.
type guard struct {
	*block

	arm int
}

// opening returns the tags that lead into the arm.
func (g guard) opening() []source.Span { return g.tags[:g.arm+1] }

func (g guard) closing() source.Span { return g.tags[len(g.tags)-1] }

func (g guard) isShell() bool { return !tagPattern().MatchString(g.tags[0].Text()) }

func (g guard) isLoop() bool { return loops().MatchString(g.tags[0].Text()) }

// isLike reports whether two guards say the same.
func (g guard) isLike(other guard) bool {
	return slices.EqualFunc(g.opening(), other.opening(), func(a, b source.Span) bool { return a.Text() == b.Text() })
}

// blocksOf returns the blocks of a file, each before those inside it.
func blocksOf(file *source.File) []*block {
	var blocks []*block
	open := map[bool][]*block{} // A template's blocks need not nest with those of the script that it makes.
	for _, at := range controlPattern().FindAllIndex(file.Data, -1) {
		span := spanOf(file, at[0], at[1])
		span.Start += len(indentOf(span.Text()))
		tag := span.Text()
		isShell := !strings.ContainsAny(tag[:1], "{%<")
		stack := open[isShell]
		switch isLast := closes().MatchString(tag); {
		case isLast || continues().MatchString(tag):
			if len(stack) == 0 {
				continue
			}
			inner := stack[len(stack)-1]
			inner.tags = append(inner.tags, span)
			if isLast {
				blocks, open[isShell] = append(blocks, inner), stack[:len(stack)-1]
			}
		case opens().MatchString(tag):
			open[isShell] = append(stack, &block{tags: []source.Span{span}})
		}
	}
	slices.SortFunc(blocks, func(a, b *block) int { return a.tags[0].Start - b.tags[0].Start })
	return blocks
}

// guardsAt returns the arms that hold an offset, the outermost first.
func guardsAt(blocks []*block, at int) []guard {
	var guards []guard
	for _, each := range blocks {
		next := slices.IndexFunc(each.tags, func(tag source.Span) bool { return tag.End > at })
		if next > 0 {
			guards = append(guards, guard{each, next - 1})
		}
	}
	return guards
}

// beyond returns the guards that a place with some others does not have already.
func beyond(guards, present []guard) []guard {
	return slices.DeleteFunc(slices.Clone(guards), func(g guard) bool { return slices.ContainsFunc(present, g.isLike) })
}

// tagLine returns a tag with the indentation that it has.
func tagLine(tag source.Span) string {
	return indentOf(lineAt(text.Content(tag.File), tag.Start)) + strings.TrimSuffix(tag.Text(), "\r")
}

// guarded writes lines inside copies of their guards. Neighbours share the guards that they have in common.
type guarded struct {
	lines []string
	open  []guard
}

func (g *guarded) add(guards []guard, lines ...string) {
	shared := 0
	for shared < min(len(guards), len(g.open)) && guards[shared] == g.open[shared] {
		shared++
	}
	written := 0 // The tags of the first guard that differs, if it is a later arm of the same block.
	if shared < min(len(guards), len(g.open)) && guards[shared].block == g.open[shared].block &&
		guards[shared].arm > g.open[shared].arm {
		written = g.open[shared].arm + 1
	}
	for _, each := range slices.Backward(g.open[shared+min(written, 1):]) {
		g.lines = append(g.lines, tagLine(each.closing()))
	}
	for _, each := range guards[shared:] {
		for _, tag := range each.opening()[written:] {
			g.lines = append(g.lines, tagLine(tag))
		}
		written = 0
	}
	g.lines, g.open = append(g.lines, lines...), guards
}

func (g *guarded) close() []string {
	g.add(nil)
	return g.lines
}
