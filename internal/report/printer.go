package report

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/secret"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// maxMessage is the length at which a sentence is cut, since it may quote a value of any size.
const maxMessage = 1000

// printer holds a report whose findings are sorted and fit to be shown.
type printer struct {
	Report
	Options

	show    show.Printer
	out     bytes.Buffer
	secrets map[*source.File]secret.Ranges
	// nodes are the targets with their releases gathered.
	nodes []node
}

func newPrinter(r *Report, options Options) *printer {
	p := &printer{
		Report: *r, Options: options,
		show:    show.Printer{Color: options.Color, ShowSecrets: options.ShowSecrets, Secrets: options.Values},
		secrets: map[*source.File]secret.Ranges{}, nodes: gather(r.Targets),
	}
	p.Findings = slices.Clone(r.Findings)
	slices.SortStableFunc(p.Findings, func(a, b Finding) int { return Compare(&a.Finding, &b.Finding) })
	for i := range p.Findings {
		finding := &p.Findings[i]
		finding.Message, finding.Help = p.sentence(finding.Message), p.sentence(finding.Help)
		finding.Label, finding.When = p.sentence(finding.Label), p.sentence(finding.When)
		finding.Related = slices.Clone(finding.Related)
		for j := range finding.Related {
			related := &finding.Related[j]
			related.Lost, related.Message = p.sentence(related.Lost), p.sentence(related.Message)
		}
		if p.movesSecret(finding.Fix) {
			finding.Fix = nil
		}
	}
	return p
}

// Compare orders findings worst first, then by place.
func Compare(a, b *lint.Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		strings.Compare(fileName(a.Span), fileName(b.Span)),
		cmp.Compare(a.Span.Start, b.Span.Start),
		strings.Compare(a.Rule, b.Rule),
		strings.Compare(a.Subject, b.Subject),
		slices.Compare(a.Releases, b.Releases),
		strings.Compare(a.Message, b.Message),
	)
}

func (p *printer) sentence(words string) string {
	return show.Cut(show.Unknowns(p.show.Text(words)), maxMessage)
}

func (p *printer) secretsOf(file *source.File) secret.Ranges {
	ranges, known := p.secrets[file]
	if !known && !p.ShowSecrets {
		ranges = p.Values.Find(file, slices.Concat(unreadStrings(file), p.unreadValues(file), p.Secrets))
		p.secrets[file] = ranges
	}
	return ranges
}

// unreadStrings returns the strings of the line at which a YAML file stops parsing. Nothing is known of where they
// would have gone, and a password with an odd character is a common cause.
func unreadStrings(file *source.File) []source.Span {
	if extension := path.Ext(file.Name); extension != ".yml" && extension != ".yaml" {
		return nil
	}
	refused, ok := errors.AsType[*yamldoc.SyntaxError](yamldoc.Each(file, func(yamldoc.Node) {}))
	if !ok || refused.Span.IsZero() {
		return nil
	}
	line := file.Line(refused.Span.Line())
	quote := strings.IndexAny(line.Text(), `"'`)
	if quote < 0 || strings.Contains(line.Text(), "{{") {
		return nil
	}
	line.Start += quote + 1
	return []source.Span{line}
}

// unreadValues returns the strings that a script assigns on the lines that were not checked, for the same reason.
func (p *printer) unreadValues(file *source.File) []source.Span {
	var values []source.Span
	for _, finding := range p.Findings {
		if finding.Rule != "not-checked" || finding.Span.File != file {
			continue
		}
		line := file.Line(finding.Span.Line())
		name, value, found := strings.Cut(line.Text(), "=")
		isName := strings.TrimFunc(strings.TrimPrefix(strings.TrimSpace(name), "export "), text.IsNameRune) == ""
		if found && isName && !text.ContainsAny(value, "$(", "`") {
			line.Start += len(name) + len("=")
			values = append(values, line)
		}
	}
	return values
}

// movesSecret reports whether a fix would have to spell out a secret. A masked fix would destroy it.
func (p *printer) movesSecret(fix []Edit) bool {
	return !p.ShowSecrets && slices.ContainsFunc(fix, func(edit Edit) bool {
		return len(secret.Find([]byte(edit.Text))) > 0 || p.show.Text(edit.Text) != edit.Text ||
			!edit.Span.IsZero() && p.secretsOf(edit.Span.File).Overlaps(edit.Span.Start, edit.Span.End)
	})
}

// fingerprints hashes each finding's identity, and numbers those that share one.
func (p *printer) fingerprints() []string {
	prints, seen := make([]string, len(p.Findings)), map[lint.Identity]int{}
	for i := range p.Findings {
		identity, hash := p.Findings[i].Identity(), fnv.New128a()
		identity.Subject = p.Values.Text(identity.Subject) // A short password could be guessed from its hash.
		_, _ = hash.Write(fmt.Appendf(nil, "%d %q %q %q", seen[identity], identity.Subject, identity.Rule,
			identity.File))
		seen[identity]++
		prints[i] = hex.EncodeToString(hash.Sum(nil))
	}
	return prints
}

func fileName(span source.Span) string {
	if span.IsZero() {
		return ""
	}
	return span.File.Name
}

// end returns the empty span that follows a span.
func end(span source.Span) source.Span {
	span.Start = span.End
	return span
}
