package recognize

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/text"
)

// This file judges the words of a script.

// NamesConfig reports whether a variable's name, or a path that starts with its placeholder, means the main config file.
func NamesConfig(name string) bool {
	if len(name) < len("containerdconf") {
		return false
	}
	name = strings.ToLower(strings.TrimPrefix(name, "/"))
	variable, rest, _ := strings.Cut(name, "/")
	if !strings.Contains(variable, "containerd") {
		return false
	}
	if rest != "" {
		return rest == "config.toml"
	}
	words := strings.Join(strings.FieldsFunc(variable, func(r rune) bool { return r == '_' }), " ")
	return slices.ContainsFunc([]string{"conf", "config", "config file", "config path", "config toml", "toml"},
		func(ending string) bool { return strings.HasSuffix(words, "containerd "+ending) })
}

// IsContainerdFile reports whether containerd, its unit or its distribution reads a node path.
func IsContainerdFile(nodePath string) bool {
	if top, _, _ := strings.Cut(strings.TrimPrefix(nodePath, "/"), "/"); text.HasPlaceholder(top) || strings.HasPrefix(nodePath, "/tmp/") {
		return false
	}
	return text.ContainsAny(nodePath, "/containerd/", "/containerd.", "/cri/conf.d/") &&
		(text.ContainsAny(path.Ext(nodePath)+"$", ".toml$", ".service$", ".part$") ||
			text.ContainsAny(nodePath, "/agent/etc/containerd/", "/containerd.service.d/"))
}

// IsBackup reports whether a path is one that a script gives to a saved copy.
func IsBackup(name string) bool {
	return text.ContainsAny(strings.ToLower(name), ".bak", "-bak", "_bak", "backup", ".orig", ".old", ".save")
}

// IsConfigDir reports whether a node path is one of the directories that hold containerd's files.
func IsConfigDir(nodePath string) bool {
	return slices.Contains([]string{"/etc/containerd", "/etc/containerd/conf.d", "/etc/containerd/certs.d"}, nodePath)
}
