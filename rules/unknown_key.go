package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var unknownKey = &lint.Rule{
	ID:       "unknown-key",
	Severity: lint.Warning,
	Summary:  "containerd does not know a key, and ignores it",
	Explanation: "1.x drops an unknown key silently, and 2.x with a line in its log. It is an error when the key " +
		"that was meant is clear and has another value, and a note when the line asks for nothing that the node " +
		"lacks. If a template gives the key a variable's value, it is at least a warning.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
sandbox_imgae = "registry.example.com/pause:3.10"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example.com/pause:3.10"`,
	Releases:      "all",
	Symptoms:      symptom.OfIgnoredKey(),
	Fixes:         remedy.By(remedy.UseMeantKeys),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		isKey := func(key unknown) bool { return key.Fate == merge.UnknownKey && key.Code != merge.ReasonRuncOption }
		advice := newAdviser(pass)
		for _, group := range unknownsOfKind(pass, unexplained, isKey) {
			reportUnknown(advice, group, lint.Finding{
				Message: "containerd ignores the unknown key " + keys.Short(group[0].Scope),
				Help:    helpWithoutGuess(pass, group[0].Write),
			})
		}
	},
}

// helpWithoutGuess lists the keys that an unknown one's table has, if they are few.
func helpWithoutGuess(pass *lint.Pass, write *merge.Write) string {
	const most = 6
	parent := write.Scope[:len(write.Scope)-1]
	table := settingsOf(pass).Profile.Root.At(parent)
	// Migration deals the keys of the old containerd table out to two plugins.
	isSplit := len(parent) == 3 && parent.Last() == "containerd" && write.Key[1] != parent[1]
	if table == nil || isSplit || len(table.Members) == 0 || len(table.Members) > most {
		return "delete it, or look up its name with `ctrdlint dump`"
	}
	var names []string
	for _, member := range table.Members {
		names = append(names, member.Name)
	}
	return "delete it; this table takes only " + show.List(names)
}

// reportUnknown reports a name that nothing reads, with the one that was probably meant.
// The finding brings its message, and the help for when there is no such guess.
func reportUnknown(advice *adviser, group []unknown, finding lint.Finding) {
	pass, first := advice.pass, group[0]
	finding.Severity = lint.Warning
	finding.Span, finding.Subject = textOf(first.Write), keys.Newest(first.Scope).String()
	if first.guess.Sure {
		finding.Severity = lint.Error
	}
	name := tomldoc.QuoteName(first.guess.Name)
	switch first.guess.Kind {
	case suggest.Misspelt:
		finding.Label, finding.Help = "did you mean "+name+"?", renameHelp(pass, first)
	case suggest.Opposite:
		finding.Label, finding.Help = name+" means the opposite", oppositeHelp(first)
	case suggest.Unquoted:
		finding.Label, finding.Help = "without quotes, each dot starts a new table", "write "+name+", with the quotes"
	default:
	}
	if first.guess.Kind == suggest.Misspelt || first.guess.Kind == suggest.Unquoted {
		advice.tryMoves(&finding, lossesIn(group))
	}
	reportLosses(pass, finding, lossesIn(group))
}

// renameHelp orders a plain rename only where that is all that it takes, and safe.
func renameHelp(pass *lint.Pass, key unknown) string {
	name := tomldoc.QuoteName(key.guess.Name)
	help := "rename it to " + name
	if len(key.Scope) == len(key.Moved) {
		if clash := clashHelp(pass, key.loss); clash != "" {
			return clash
		}
		if !hasRightType(pass, key.loss) && key.meant.Last() == key.guess.Name {
			help += ", and " + typeHelp(pass, fieldOf(pass, key.loss), key.Write)
		}
	}
	if !key.guess.Sure {
		return "if you mean " + name + ", " + strings.Replace(help, " to "+name, "", 1) + "; otherwise delete it"
	}
	return help
}

func oppositeHelp(key unknown) string {
	switched, isSwitch := key.Data.(bool)
	switch {
	case !isSwitch:
		return "delete it, or set " + key.guess.Name + " to the opposite value"
	case key.harmful:
		return fmt.Sprintf("delete it, and set %s = %t", key.guess.Name, !switched)
	default:
		return fmt.Sprintf("delete it; %s is %t already", key.guess.Name, !switched)
	}
}

// clashHelp is the help for a dead line whose file sets the key that was meant too, or "" if it does not.
// To rename or move such a line would define the key twice, which is not valid TOML.
func clashHelp(pass *lint.Pass, lost loss) string {
	other := lost.got.Span()
	switch version := fileOf(pass, lost.Span.File).VersionSpan; {
	case lost.meant[0] == "version" && !version.IsZero():
		return fmt.Sprintf("delete it; %s sets the version already", version)
	case other.File != lost.Span.File || lost.got.IsTable():
		return ""
	case lost.harmful:
		if isDefaultText(other) {
			return fmt.Sprintf("change the %s line that the default config has there, and do not add a second one", lost.got.Name())
		}
		return fmt.Sprintf("delete it, and put the value that you mean at %s, which sets %s already", other, lost.got.Name())
	default:
		return fmt.Sprintf("delete it; %s sets %s already", other, lost.got.Name())
	}
}

// fieldOf returns the field that a lost line was meant to set, or nil.
func fieldOf(pass *lint.Pass, lost loss) *profile.Field {
	if lost.Code == merge.ReasonRuncOption {
		return settingsOf(pass).Profile.RuncOptions.Member(lost.meant.Last())
	}
	return settingsOf(pass).Profile.Root.At(lost.meant)
}

// hasRightType reports whether a lost line's value would do for the key that was meant.
func hasRightType(pass *lint.Pass, lost loss) bool {
	field := fieldOf(pass, lost)
	return field == nil || lost.Unknown || suggest.Fits(field, lost.Data)
}
