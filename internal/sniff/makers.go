package sniff

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/merge/source"
)

// Mentions reports whether a text names containerd, in any usual letter case, or a distribution's way to configure it.
func Mentions(data []byte) bool {
	return slices.ContainsFunc([]string{"tainerd", "TAINERD", "cri/conf.d", "CRICustomizationConfig", `template "base"`, ".NodeConfig."},
		func(word string) bool { return bytes.Contains(data, []byte(word)) })
}

// IsOpaque reports whether a file's name says that it is prose, data or a binary, and makes no config.
func IsOpaque(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".rst", ".adoc", ".txt", ".html", ".htm", ".pdf", ".ipynb", ".po", ".1", ".5", ".8",
		".patch", ".diff", ".log", ".out", ".sum", ".mod", ".lock", ".csv", ".tsv", ".proto", ".css", ".map", ".drawio",
		".svg", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".woff", ".woff2", ".ttf", ".mp4",
		".gz", ".tgz", ".xz", ".zst", ".zip", ".tar", ".jar", ".a", ".so", ".exe":
		return true
	}
	return slices.ContainsFunc([]string{"README", "CHANGELOG", "LICENSE", "NOTICE", "CODEOWNERS"}, func(prose string) bool {
		return strings.HasPrefix(name, prose)
	})
}

// makerPatterns tell the lines that make or edit a config from those that only mention it.
var makerPatterns = sync.OnceValue(func() (patterns struct{ content, file, writes *regexp.Regexp }) {
	patterns.content = regexp.MustCompile(`containerd"?,? +"?config"?,? +"?default|\[plugins\.\\*["']io\.containerd\.`)
	patterns.file = regexp.MustCompile(`etc/containerd/(config\.toml|(conf|config|certs)\.d/\S)`)
	patterns.writes = regexp.MustCompile(`>>? *["']?\S*etc/containerd/|\b(tee|sed +-\S*i\S*|cp|mv|install|COPY|ADD) |` +
		`\bdest(ination)? *[:=]|[wW]rite|\bopen\(.*["'][wa]b?["']|\b(file|template) *[{"']`)
	return patterns
})

// Maker returns the first line at which a file of any kind plainly makes or edits containerd's config, or no place.
func Maker(file *source.File) source.Span {
	if bytes.IndexByte(file.Data, 0) >= 0 {
		return source.Span{}
	}
	number := 0
	for line := range bytes.Lines(file.Data) {
		number++
		line = bytes.TrimSpace(line)
		if !bytes.Contains(line, []byte("containerd")) || line[0] == '#' || line[0] == '*' || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		patterns := makerPatterns()
		if patterns.content.Match(line) || patterns.file.Match(line) && patterns.writes.Match(line) {
			return file.Line(number)
		}
	}
	return source.Span{}
}

var pinPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:containerd[_-]?(?:version|ver|release)["']?\s*(?::-|[:?]?=|:)\s*["']?|` +
		`containerd/releases/download/|\bcontainerd(?:\.io)?[=-])v?([12]\.\d+\.\d+|[12]\.\d+\b)`)
})

// Pins returns the places at which a file names a containerd release: a version variable, a download or a package.
func Pins(file *source.File) []source.Span {
	var pins []source.Span
	offset := 0
	for line := range bytes.Lines(file.Data) {
		start := offset
		offset += len(line)
		if !Mentions(line) || !bytes.Contains(line, []byte("1.")) && !bytes.Contains(line, []byte("2.")) {
			continue
		}
		match := pinPattern().FindSubmatchIndex(line)
		if match == nil {
			continue
		}
		// A comment pins nothing, and neither does a bound such as min_containerd_version.
		before := strings.ToLower(string(line[:match[0]]))
		if !strings.Contains(before, "#") && !strings.Contains(before, "min") && !strings.Contains(before, "max") {
			pins = append(pins, source.Span{File: file, Start: start + match[2], End: start + match[3]})
		}
	}
	return pins
}

// IsOtherKind reports whether a file whose name does not end in .toml is plainly not TOML either.
func IsOtherKind(file *source.File) bool {
	switch path.Ext(file.Name) {
	case ".yaml", ".yml", ".json", ".sh", ".md", ".py", ".go", ".tf", ".service":
		return true
	}
	found := Scan(file.Data)
	return len(bytes.TrimSpace(file.Data)) > 0 && !strings.Contains(file.Name, ".toml") && !found.distinct && found.ours == 0
}

// IsTelling reports whether a file's path alone says that it may bear on containerd's config.
func IsTelling(file string) bool {
	name := path.Base(file)
	return Mentions([]byte(file)) || path.Ext(name) == ".part" || name == "registries.yaml" || strings.HasPrefix(name, "k0sctl.y")
}
