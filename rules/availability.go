package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// absence is why a plugin that a setting names is not there. The zero value means that it is,
// or that only the host can tell, as with the snapshotters that need a certain file system.
type absence struct {
	why, help string
	cause     source.Span
}

func (a absence) exists() bool { return a.why != "" }

func absentPlugin(pass *lint.Pass, proxyKind, builtInKind, name string) absence {
	proxies, builtIn := proxiesOf(pass, proxyKind), builtInOf(pass, builtInKind)
	if span, disabled := pass.Result.Disabled("io.containerd." + builtInKind + "." + name); disabled {
		return absence{"is disabled", "take it off disabled_plugins", span}
	}
	if tomldoc.HasPlaceholder(name) || slices.Contains(proxies, name) || slices.Contains(builtIn, name) {
		return absence{}
	}
	return absence{why: "is neither built in nor a proxy plugin", help: choices(name, append(builtIn, proxies...))}
}

func absentSnapshotter(pass *lint.Pass, name string) absence {
	settings := pass.Result.Config.Get("plugins", keys.SnapshotterPrefix+name)
	if settings == nil {
		return absentPlugin(pass, "snapshot", "snapshotter.v1", name)
	}
	for _, key := range map[string][]string{"devmapper": {"pool_name", "base_image_size"}, "blockfile": {"scratch_file"}}[name] {
		if settings.Get(key).Text() == "" {
			return absence{"has no " + key + ", and so does not load", "set " + key + " in " + settings.Key().String(), settings.Span()}
		}
	}
	if root := settings.Get("root_path"); blocksDir(pass, root, root.Text()) {
		return absence{"has a file for its root_path", "name a directory", root.Span()}
	}
	return absence{}
}

func absentDiffer(pass *lint.Pass, name string) absence {
	absent := absentPlugin(pass, "diff", "differ.v1", name)
	if !absent.exists() && name == "erofs" && pass.Target.Complete &&
		!slices.ContainsFunc(strings.Split("/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", ":"), func(dir string) bool {
			return treeOf(pass).Exists(dir+"/mkfs.erofs") || pass.Target.Provides(dir+"/mkfs.erofs")
		}) {
		return absence{why: "needs mkfs.erofs, which the node lacks", help: "install erofs-utils"}
	}
	return absent
}

// parsePlatform returns the system of a platform such as linux/arm64/v8, and reports whether containerd reads it.
func parsePlatform(text string) (system string, ok bool) {
	parts := strings.Split(strings.ToLower(text), "/")
	if name, features, found := strings.Cut(parts[0], "("); found && strings.HasSuffix(features, ")") {
		parts[0] = name
	}
	for _, part := range parts {
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789_.-") != "" || strings.ContainsAny(part, " ,*") {
			return "", tomldoc.HasPlaceholder(text)
		}
	}
	switch word := parts[0]; {
	case len(parts) > 1:
		return word, len(parts) <= 3
	case slices.Contains(strings.Fields("linux windows darwin macos freebsd netbsd openbsd solaris illumos aix android"), word):
		return word, true
	default:
		return "linux", slices.Contains(strings.Fields("amd64 x86_64 x86-64 386 i386 arm64 aarch64 arm armhf armel ppc64 ppc64le s390x riscv64 loong64 mips64 mips64le wasm"), word)
	}
}
