package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// loss is a write that is not in effect, held against what the node gets instead.
type loss struct {
	*merge.Write

	// meant is the key that the write was to set, under the release's own names.
	meant merge.Key
	got   *merge.Value
	// harmful is set if the node would be different, had the write counted.
	harmful bool
}

// lossesWhere returns the losses among the writes that match, in load order.
func lossesWhere(pass *lint.Pass, match func(*merge.Write) bool) []loss {
	var losses []loss
	for _, write := range pass.Result.Writes {
		if write.Fate != merge.InEffect && match(write) && !exposesTCP(pass, write) {
			losses = append(losses, lossOf(pass, write, write.Moved))
		}
	}
	return losses
}

func lossesByFate(pass *lint.Pass, fate merge.Fate) []loss {
	return lossesWhere(pass, func(write *merge.Write) bool { return write.Fate == fate })
}

func byCause(losses []loss) [][]loss {
	return groupBy(losses, func(lost loss) source.Span { return lost.Cause })
}

func lossOf(pass *lint.Pass, write *merge.Write, meant merge.Key) loss {
	settings, wanted := settingsOf(pass), write.Data
	meant = keys.In(settings.Profile.ConfigVersion, meant)
	if binDirs := meant[:len(meant)-1].Child("bin_dirs"); meant.Last() == "bin_dir" && wanted != "" && settings.Profile.Root.At(binDirs) != nil {
		meant, wanted = binDirs, []any{wanted}
	}
	if meant.Last() == "sched_core" && wanted == true && settings.Profile.HasPlugin(keys.ShimManager) {
		meant, wanted = merge.Key{"plugins", keys.ShimManager, "env"}, []any{"SCHED_CORE=1"}
	}
	lost := loss{Write: write, meant: meant, got: pass.Result.Config.Get(meant...)}
	switch {
	case tomldoc.TypeName(wanted) == "a table" || meant[0] == "version":
	case lost.got == nil:
		lost.harmful = !tomldoc.IsZero(wanted) && settings.Profile.Root.At(meant) != nil && !isOfDisabledPlugin(pass, meant)
	default:
		// An empty string, as saved defaults have many, asks for nothing unless another line fills the key.
		lost.harmful = !isSatisfied(wanted, lost.got) && (wanted != "" || len(lost.got.Writes()) > 0)
	}
	return lost
}

func isOfDisabledPlugin(pass *lint.Pass, key merge.Key) bool {
	if len(key) < 2 || key[0] != "plugins" {
		return false
	}
	_, disabled := pass.Result.Disabled(key[1])
	return disabled
}

// isSatisfied reports whether the node's value is the wanted one, however it is spelled.
func isSatisfied(wanted any, got *merge.Value) bool {
	switch value := wanted.(type) {
	case string:
		if duration, err := time.ParseDuration(value); err == nil && duration.String() == got.Text() {
			return true
		}
	case int64:
		if tomldoc.Equal(float64(value), got.Data()) {
			return true
		}
	case []any:
		// In a list that adds up, it is enough that every item is there.
		if (len(got.Key()) == 1 || got.Name() == "env") && len(value) > 0 {
			return !slices.ContainsFunc(value, func(item any) bool { return !slices.Contains(got.Strings(), fmt.Sprint(item)) })
		}
	}
	return tomldoc.Equal(wanted, got.Data())
}

// instead says what the node gets in the place of a lost value.
func (l loss) instead(pass *lint.Pass) string {
	written := spell(pass, l.meant, l.Data)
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

func harmfulOf(losses []loss) []loss {
	return slices.DeleteFunc(slices.Clone(losses), func(lost loss) bool { return !lost.harmful })
}

// settingsLost counts the losses for a message: the harmful ones, or else all.
func settingsLost(losses []loss) string {
	return countOf(cmp.Or(len(harmfulOf(losses)), len(losses)), "setting")
}

// explained holds the consequences that a finding about their cause has reported already.
type explained struct {
	defaultRuntime bool
	settings       map[*merge.Value]bool
}

// covers reports whether a setting has its value because the one that was written is lost.
func (e *explained) covers(setting *merge.Value) bool { return e.settings[setting] }

func explainedIn(pass *lint.Pass) *explained {
	return lint.Shared(pass, func(*lint.Pass) *explained { return &explained{settings: map[*merge.Value]bool{}} })
}

// reportLosses reports one cause with all that it costs. If it costs nothing, that is a note.
func reportLosses(pass *lint.Pass, finding lint.Finding, losses []loss) {
	shown := harmfulOf(losses)
	if len(shown) == 0 {
		finding.Severity, finding.Message = lint.Note, finding.Message+"; the node is the same either way"
		shown = slices.DeleteFunc(slices.Clone(losses), func(lost loss) bool { return lost.got == nil || lost.got.IsTable() })
	}
	settings, gone := settingsOf(pass), map[string]bool{}
	var rows []lint.Related
	for _, lost := range shown {
		handler := cri.HandlerOf(lost.meant)
		if _, loaded := settings.Runtime(handler); handler == "" || loaded {
			rows = append(rows, lint.Related{Span: lost.Span, Lost: keys.Short(lost.meant), Message: lost.instead(pass)})
		} else if !gone[handler] {
			gone[handler] = true
			finding.Related = slices.Insert(finding.Related, 0,
				lint.Related{Span: lost.Span, Lost: merge.Key{"runtimes", handler}.String(), Message: "handler is gone"})
		}
	}
	if gone[settings.DefaultName] && usesCRI(pass) {
		explainedIn(pass).defaultRuntime = true
		finding.Severity, finding.Outcome = lint.Error, lint.NoCRI
		finding.Message += "; without its default runtime, CRI does not start"
	}
	finding.Related = slices.Concat(finding.Related, rows)
	for _, lost := range losses {
		finding.Writes = append(finding.Writes, lost.Write)
		if lost.harmful && lost.got != nil {
			explainedIn(pass).settings[lost.got] = true
		}
	}
	pass.Report(finding)
}

// usesCRI reports whether CRI is meant to run, so that its settings matter.
func usesCRI(pass *lint.Pass) bool {
	_, disabled := settingsOf(pass).Disabled()
	return !disabled
}

// textOf returns the line that put a write under its scope: its header, or itself if that is all there is.
func textOf(write *merge.Write) source.Span {
	if len(write.Scope) < len(write.Moved) {
		return cmp.Or(write.Header, write.Span)
	}
	return write.Span
}
