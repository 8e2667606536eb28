package recognize

import (
	"path"
	"strings"
)

// MayInstallWriter reports whether a file's name allows that it installs a chart.
func MayInstallWriter(name string) bool {
	name, _ = CutTemplateSuffix(path.Base(name))
	switch path.Ext(strings.TrimSuffix(name, ".gotmpl")) {
	case ".yaml", ".yml", ".tf", ".sh", ".bash", ".mk", ".just":
		return true
	}
	return name == "Makefile" || strings.EqualFold(name, "justfile")
}

// MentionsWriter reports whether a text names a program that edits containerd's files at run time, or its values.
func MentionsWriter(data []byte) bool {
	// Each word starts with a rare letter, which makes the search quick.
	return HoldsAny(data, "pu-operator", "kata-deploy", "pegel", "vidia.com/v1", "kit:", "gonfly", "ydus-snapshotter",
		"kwasm", "kind: Shim", "/node-installer")
}
