package rules

import (
	"strconv"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var wrongType = &lint.Rule{
	ID:       "wrong-type",
	Severity: lint.Error,
	Summary:  "A value has the wrong TOML type",
	Explanation: "The daemon exits. 1.x does not even take an integer for a float. A plugin's values are checked " +
		"after merging, so one that a later file overrides does no harm.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = "true"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
enable_selinux = true`,
	Releases: "all",
	Symptoms: []lint.Symptom{
		symptom.UnreadableTOML, symptom.UndecodableTOML, symptom.RuntimeNotRunning, symptom.NoSocket,
	},
	Fixes:         remedy.By(remedy.ConvertValue),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		rejected := map[source.Span][]*merge.Write{}
		for _, write := range pass.Result.Writes {
			if write.Fate == merge.Rejected {
				rejected[write.Cause] = append(rejected[write.Cause], write)
			}
		}
		for fault := range faults(pass, merge.FaultType) {
			finding := lint.Finding{
				Message: fault.Message, Span: fault.Span, Subject: keys.Newest(fault.Key).String(), Outcome: lint.Exits,
				Writes: rejected[fault.Span], AnyValue: true,
				Help: "`ctrdlint dump` on an empty file shows each key with a value of its type",
			}
			field := settingsOf(pass).Profile.Root.At(fault.Key)
			if field != nil && len(finding.Writes) > 0 {
				finding.Help = typeHelp(pass, field, finding.Writes[0])
			}
			pass.Report(finding)
		}
	},
}

func typeHelp(pass *lint.Pass, field *profile.Field, write *merge.Write) string {
	var meant any
	text, isText := write.Data.(string)
	number, isNumber := write.Data.(int64)
	kind := field.Kind
	isScalar := tomldoc.TypeName(write.Data) != "a table" && tomldoc.TypeName(write.Data) != "an array"
	switch {
	case kind == profile.List:
		return "write each entry under a [[double]] header"
	case kind == profile.Duration || kind == profile.Nanoseconds:
		return "write a number and a unit in quotes; the units are ns, us, ms, s, m and h"
	case kind == profile.Float && isNumber:
		meant = float64(number)
	case kind == profile.Strings && isText:
		meant = []any{text}
	case kind == profile.String && write.Span == write.Cause && isScalar:
		meant = tomldoc.Format(write.Data)
	case kind == profile.Bool && (text == "true" || text == "false"):
		meant = text == "true"
	case kind == profile.Int && isText:
		parsed, err := strconv.ParseInt(text, 10, 64)
		if err == nil {
			meant = parsed
		}
	}
	if meant == nil {
		return "write " + field.Kind.String()
	}
	return "write " + spell(pass, write.Moved, meant)
}
