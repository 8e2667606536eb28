package boot

import (
	"slices"
	"strings"
)

const (
	badPlatform  = "is not a valid platform"
	platformHelp = `write it like "linux/amd64"`

	// The words that containerd takes for a whole platform.
	systems       = "linux windows darwin macos freebsd netbsd openbsd solaris illumos aix android"
	architectures = "amd64 x86_64 x86-64 386 i386 arm64 aarch64 arm armhf armel ppc64 ppc64le s390x riscv64 " +
		"loong64 mips64 mips64le wasm"
)

// platform is an operating system and an architecture. The latter is empty if it is the machine's own.
type platform struct{ system, architecture string }

func (p platform) runsOnAMD64() bool {
	return slices.Contains([]string{"", "amd64", "x86_64", "x86-64", "386", "i386"}, p.architecture)
}

func (p platform) isARM() bool {
	return strings.HasPrefix(p.architecture, "arm") || p.architecture == "aarch64"
}

// parsePlatform reads a text such as linux/arm64/v8, and reports whether containerd does.
func parsePlatform(text string) (platform, bool) {
	parts := strings.Split(strings.ToLower(text), "/")
	name, features, found := strings.Cut(parts[0], "(")
	if found && strings.HasSuffix(features, ")") {
		parts[0] = name
	}
	for _, part := range parts {
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789_.-") != "" {
			return platform{}, false
		}
	}
	switch {
	case len(parts) > 1:
		return platform{parts[0], parts[1]}, len(parts) <= 3
	case slices.Contains(strings.Fields(systems), parts[0]):
		return platform{system: parts[0]}, true
	default:
		return platform{"linux", parts[0]}, slices.Contains(strings.Fields(architectures), parts[0])
	}
}
