package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/secret"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// maxValue is the width at which a value in a message is cut.
const maxValue = 120

// spell returns a value for a message, with any secret redacted.
func spell(pass *lint.Pass, key merge.Key, data any) string {
	if !pass.Target.ShowSecrets {
		data = secret.Value(key, data)
	}
	return show.Cut(tomldoc.Format(data), maxValue)
}

func spellSetting(pass *lint.Pass, value *merge.Value) string {
	return spell(pass, value.Key(), value.Data())
}

func countOf(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// listOf joins names, and leaves out those that would flood a message.
func listOf(names []string) string {
	const most = 12
	if len(names) > most {
		return strings.Join(names[:most], ", ") + fmt.Sprintf(" and %d more", len(names)-most)
	}
	return strings.Join(names, ", ")
}

// choices offers the nearest of the valid names, or else all of them.
func choices(written string, valid []string) string {
	if meant, _ := suggest.Closest(written, valid); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "use one of " + listOf(valid)
}

// versionOf returns the config version whose names suit a file.
func versionOf(pass *lint.Pass, file *source.File) int {
	version := fileOf(pass, file).Version
	if version == 0 {
		version = min(pass.Result.Version, 2)
	}
	return min(max(version, 2), settingsOf(pass).Profile.ConfigVersion)
}

// whereToWrite names the place of a key in a file: under a header, or above the first one.
func whereToWrite(pass *lint.Pass, key merge.Key, file *source.File) string {
	key = keys.In(versionOf(pass, file), key)
	if len(key) == 1 {
		return "above the first table header"
	}
	return "under [" + key[:len(key)-1].String() + "]"
}
