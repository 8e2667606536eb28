package diff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// SideOf returns a checked variant as one side of a comparison.
func SideOf(variant check.Variant) *Side {
	return &Side{Node: variant.Node, Result: variant.Result, Outcome: variant.Outcome, Findings: variant.Findings}
}

// Fingerprint is the same for two nodes that run with the same values and pull from the same hosts,
// however their files spell and split that.
func (s *Side) Fingerprint() [sha256.Size]byte {
	parts := []any{s.release(), s.Outcome}
	for _, fault := range s.Result.Faults {
		parts = append(parts, fault.Kind, fault.Span.Text())
	}
	for _, setting := range valuesOf(s.Result) {
		if !isSpelling(setting.Key) {
			parts = append(parts, setting.Key.String(), tomldoc.Format(setting.Data))
		}
	}
	if cri.Of(s.Result).Registry() != nil {
		puller, c := pullerOf(s), &comparison{}
		for _, domain := range puller.Domains() {
			parts = append(parts, domain, c.route(puller, domain).hosts)
		}
	}
	return sha256.Sum256(fmt.Appendln(nil, parts...))
}

// isSpelling reports whether a key says only how the files are written.
func isSpelling(key merge.Key) bool {
	return len(key) == 1 && (key[0] == "version" || key[0] == "imports")
}

// Difference is one way in which a node differs from another, fit to be shown.
type Difference struct{ item item }

// Between returns how a node differs from the one that it is expected to be, worst first. What the expected
// node's files leave unknown is no difference.
func Between(expected, actual *Side, printer show.Printer) []Difference {
	if expected.Outcome == lint.Unknown {
		expected = new(*expected)
		expected.Outcome = lint.OK
	}
	c := &comparison{Pair: Pair{Name: "outcome", Before: expected, After: actual}, printer: printer}
	c.run()
	slices.SortStableFunc(c.items, func(a, b item) int { return int(a.kind - b.kind) })
	var all []Difference
	for _, each := range c.items {
		key, _ := tomldoc.ParseKey(each.key)
		_, mayBeSet := expected.Result.MayHoldMore(key)
		isOpen := mayBeSet && (each.before.isDefault || each.before.data == nil) && each.kind != outcomeChanged ||
			text.HasPlaceholder(fmt.Sprint(each.name, each.before.data))
		if each.kind != editIdle && !isSpelling(key) && !isOpen {
			all = append(all, Difference{each})
		}
	}
	return all
}

// ValueDiffers returns a difference in one value. At is the line behind the expected one, if there is one.
func ValueDiffers(key merge.Key, expected, actual any, at source.Span, printer show.Printer) Difference {
	each := item{
		kind: valueChanged, name: printer.Text(keys.Short(key)), key: printer.Text(key.String()),
		before: state{data: printer.Value(key, expected)}, after: state{data: printer.Value(key, actual)},
	}
	each.masked = tomldoc.Equal(each.before.data, each.after.data)
	if each.blames = check.Origins(spans(at)); len(each.blames) > 0 {
		each.reason = "the expected value is written"
	}
	return Difference{each}
}

// HandlerDiffers returns the difference of a handler that only one of two nodes has.
func HandlerDiffers(name string, isMissing bool) Difference {
	if isMissing {
		return Difference{item{kind: handlerLost, name: name}}
	}
	return Difference{item{kind: handlerGained, name: name}}
}

// Remark returns a difference that a sentence describes, such as a network that is not ready.
func Remark(name, sentence string) Difference {
	return Difference{item{kind: outcomeChanged, name: name, reason: sentence}}
}

// Rank is lower for a worse difference.
func (d Difference) Rank() int { return int(d.item.kind) }

// Lines spell the difference for people: what differs, and then the line behind it.
func (d Difference) Lines(color bool) []string {
	shown, words := d.item, d.item.kind.wording()
	switch shown.kind {
	case handlerLost:
		shown.name = "lacks the handler " + shown.name
	case handlerGained:
		shown.name = "also has the handler " + shown.name
	}
	if shown.reason == "removed" { // The place is the other node's.
		shown.reason = "this node lacks that line"
	}
	first, rest := (&Report{}).textItem(shown, 0)
	lines := []string{words.style.Paint(color, words.mark) + " " + show.Terminal(first)}
	for _, line := range rest {
		lines = append(lines, "    "+show.Terminal(line))
	}
	return lines
}

// MarshalJSON spells it as `diff` does a change.
func (d Difference) MarshalJSON() ([]byte, error) {
	change := d.item.json()
	change.Targets = []string{}
	return json.Marshal(change)
}
