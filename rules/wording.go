package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// maxValue is the width at which a value in a message is cut.
const maxValue = 120

// spell returns a value for a message, with any secret redacted.
func spell(pass *lint.Pass, key merge.Key, data any) string {
	return show.Cut(show.Printer{ShowSecrets: pass.Target.ShowSecrets}.TOML(key, data), maxValue)
}

func spellSetting(pass *lint.Pass, value *merge.Value) string {
	return spell(pass, value.Key(), value.Data())
}

// versionOf returns the config version whose names suit a file.
func versionOf(pass *lint.Pass, file *source.File) int {
	version := fileOf(pass, file).Version
	if version == 0 {
		version = min(pass.Result.Version, 2)
	}
	return min(max(version, 2), settingsOf(pass).Profile.ConfigVersion)
}

// namesVersionOf is versionOf, but keeps the short plugin names of a file of version 1.
func namesVersionOf(pass *lint.Pass, file *source.File) int {
	if pass.Result.Version == 1 {
		return 1
	}
	return versionOf(pass, file)
}

// whereToWrite names the place of a key in a file: under a header, or above the first one.
func whereToWrite(pass *lint.Pass, key merge.Key, file *source.File) string {
	key = keys.In(namesVersionOf(pass, file), key)
	if len(key) == 1 {
		return "above the first table header"
	}
	return "under [" + key[:len(key)-1].String() + "]"
}
