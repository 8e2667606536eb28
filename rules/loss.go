package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// loss is a write that is not in effect, held against what the node gets instead.
type loss struct {
	*merge.Write

	// meant is the key that the write was to set, under the release's own names.
	meant merge.Key
	// asked is the value that it was to give that key.
	asked any
	got   *merge.Value
	// harmful is set if the node would be different, had the write counted.
	harmful bool
}

// lossesWhere returns the losses among the writes that match, in load order.
func lossesWhere(pass *lint.Pass, match func(*merge.Write) bool) []loss {
	var losses []loss
	for _, write := range pass.Result.Writes {
		if isLost(write) && match(write) && !exposesTCP(pass, write) {
			losses = append(losses, lossOf(pass, write, write.Moved, write.Data))
		}
	}
	return losses
}

// isLost reports whether it is certain that a write is not in effect.
func isLost(write *merge.Write) bool {
	return write.Fate != merge.InEffect && write.Fate != merge.Undecided
}

func lossesByFate(pass *lint.Pass, fate merge.Fate) []loss {
	return lossesWhere(pass, func(write *merge.Write) bool { return write.Fate == fate })
}

func byCause(losses []loss) [][]loss {
	return groupBy(losses, func(lost loss) source.Span { return lost.Cause })
}

// lossOf holds a write, which asks for some data at a key of any config version, against the node.
func lossOf(pass *lint.Pass, write *merge.Write, key merge.Key, data any) loss {
	release := settingsOf(pass).Profile
	meant, wanted := release.Form(key, data)
	lost := loss{Write: write, meant: meant, asked: data, got: pass.Result.Config.Get(meant...)}
	switch {
	case tomldoc.TypeName(wanted) == "a table" || meant[0] == "version":
	case lost.got == nil:
		lost.harmful = !tomldoc.IsZero(wanted) && release.Root.At(meant) != nil && !isOfDisabledPlugin(pass, meant)
	case isDefaultText(write.Span) && len(lost.got.Writes()) > 0 && !isDefaultText(lost.got.Span()):
		// Nobody asked for a line of the default config, and somebody has asked for what the node has.
	default:
		// An empty string, as saved defaults have many, asks for nothing unless another line fills the key.
		lost.harmful = !isSatisfied(wanted, lost.got) && (wanted != "" || len(lost.got.Writes()) > 0)
	}
	return lost
}

func isDefaultText(span source.Span) bool { return text.Of(span).IsBuiltin() }

func isOfDisabledPlugin(pass *lint.Pass, key merge.Key) bool {
	if len(key) < 2 || key[0] != "plugins" {
		return false
	}
	_, disabled := pass.Result.Disabled(key[1])
	return disabled
}

// key returns the key whose value the node uses in the place of the lost one.
func (l loss) key() merge.Key {
	if l.got == nil {
		return l.meant
	}
	return l.got.Key()
}

// instead says what the node gets in the place of a lost value.
func (l loss) instead(pass *lint.Pass) string {
	written := spell(pass, l.meant, l.asked)
	switch {
	case l.got == nil:
		return written + " -> not set"
	case !l.harmful:
		return written + " (the node has that anyway)"
	case l.got.Span().IsZero():
		return written + " -> " + spellSetting(pass, l.got) + " (default)"
	default:
		return written + " -> " + spellSetting(pass, l.got) + " (" + l.got.Span().String() + ")"
	}
}

func (l loss) isVariable() bool { return l.Unknown || isFromVariable(l.Span, l.ValueSpan) }

// isFromVariable reports whether a template's or a script's variable gives the value of a pair. A value that
// was printed together with its key, as by an include, is written where it stands.
func isFromVariable(pair, value source.Span) bool {
	var ofKey source.Span
	if line := text.Of(pair); len(line) > 0 {
		ofKey = line[0].Via
	}
	return slices.ContainsFunc(text.Of(value), func(piece text.Piece) bool {
		return piece.Kind != text.Builtin && !piece.Via.IsZero() && piece.Via != ofKey
	})
}

func harmfulOf(losses []loss) []loss {
	return slices.DeleteFunc(slices.Clone(losses), func(lost loss) bool { return !lost.harmful })
}

// worstOf returns the first harmful loss, or else the first.
func worstOf(losses []loss) loss { return append(harmfulOf(losses), losses[0])[0] }

// valuesLost counts the losses for a message: the harmful ones, or else all.
func valuesLost(losses []loss) string {
	return show.Count(cmp.Or(len(harmfulOf(losses)), len(losses)), "value")
}

// reportLosses reports one cause with all that it costs. If it costs nothing, that is a note.
func reportLosses(pass *lint.Pass, finding lint.Finding, losses []loss) {
	shown := harmfulOf(losses)
	if len(shown) == 0 {
		gradeHarmless(&finding, losses)
		shown = slices.DeleteFunc(slices.Clone(losses), func(lost loss) bool {
			return lost.got == nil || lost.got.IsTable()
		})
	}
	settings, gone := settingsOf(pass), map[string]bool{}
	var rows []lint.Related
	for _, lost := range shown {
		handler := cri.HandlerOf(lost.meant)
		_, loaded := settings.Runtime(handler)
		switch {
		case handler == "" || loaded:
			row := lint.Related{Span: lost.Span, Lost: keys.Short(lost.key()), Message: lost.instead(pass)}
			rows = append(rows, row)
		case !gone[handler]:
			gone[handler] = true
			name := merge.Key{"runtimes", handler}.String()
			row := lint.Related{Span: lost.Span, Lost: name, Message: "handler is gone"}
			finding.Related = slices.Insert(finding.Related, 0, row)
		}
	}
	stopsCRI := func(failure boot.Failure) bool { return failure.Outcome == boot.NoCRI }
	if gone[settings.DefaultName] && slices.ContainsFunc(pass.Start.FailuresOf(boot.DefaultRuntime), stopsCRI) {
		finding.Severity, finding.Outcome = lint.Error, lint.NoCRI
		finding.Message += "; without its default runtime, CRI does not start"
	}
	finding.Related = slices.Concat(finding.Related, rows)
	reportDead(pass, finding, losses)
}

// gradeHarmless grades lines that do nothing, on a node that has what they ask for.
func gradeHarmless(finding *lint.Finding, losses []loss) {
	if slices.ContainsFunc(losses, loss.isVariable) {
		// Whoever sets the variable next will find that nothing happens.
		finding.Severity = lint.Warning
		finding.Message += "; the node is the same today, but changing the variable has no effect"
		return
	}
	finding.Severity = lint.Note
	finding.Message += "; the node is the same either way"
}

// reportDead reports lines that do nothing, whatever values they have.
func reportDead(pass *lint.Pass, finding lint.Finding, losses []loss) {
	finding.AnyValue = true
	for _, lost := range losses {
		finding.Writes = append(finding.Writes, lost.Write)
	}
	pass.Report(finding)
}

// textOf returns the line that put a write under its scope: its header, or itself if that is all there is.
func textOf(write *merge.Write) source.Span {
	if len(write.Scope) < len(write.Moved) {
		return cmp.Or(write.Header, write.Span)
	}
	return write.Span
}
