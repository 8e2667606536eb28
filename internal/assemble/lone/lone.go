// Package lone recognises containerd's TOML in a template that nothing installs, and gives it a place on the node.
package lone

import (
	"bytes"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/sniff"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

var patterns = sync.OnceValue(func() (p struct{ statement, item, server, host *regexp.Regexp }) {
	p.statement = regexp.MustCompile(`^(\[.*\]\s*(#.*)?$|[\w"'.@$/:-]+\s*=)`)
	p.item = regexp.MustCompile(`^[\[\]{}"',\d]|^\S+$`)
	p.server = regexp.MustCompile(`(?m)^\s*server\s*=\s*["'](?:https?://)?([\w.:-]*)`)
	p.host = regexp.MustCompile(`(?m)^\s*\[host\.`)
	return p
})

// blank stands for a tag where it may be a key or a value.
const blank = "_"

// withoutTags returns a template's text with a blank for each tag within a line, and no line that has only tags.
func withoutTags(data []byte) []byte {
	data = bytes.TrimPrefix(data[:min(len(data), sniff.Size)], []byte("\uFEFF"))
	var kept []byte
	for line := range bytes.Lines(blankTags(data)) {
		if line = bytes.TrimLeft(line, blank+" \t\r\n"); len(line) > 0 {
			kept = append(kept, line...)
		}
	}
	return kept
}

func blankTags(data []byte) []byte {
	ends := map[string]string{"{{": "}}", "{%": "%}", "{#": "#}", "<%": "%>", "${": "}", "%{": "}"}
	blanked := make([]byte, 0, len(data))
	for {
		start := bytes.IndexAny(data, "{<$%")
		if start < 0 || start+2 > len(data) {
			return append(blanked, data...)
		}
		opening := string(data[start : start+2])
		_, rest, isClosed := bytes.Cut(data[start+2:], []byte(ends[opening]))
		if ends[opening] == "" || !isClosed {
			delete(ends, opening) // No later one is closed either.
			blanked, data = append(blanked, data[:start+1]...), data[start+1:]
			continue
		}
		blanked, data = append(append(blanked, data[:start]...), blank...), rest
	}
}

// Shape is what a text is, when its template tags are left out.
type Shape uint8

// The shapes.
const (
	// Other is a script, YAML or any other language, even if it quotes TOML.
	Other Shape = iota
	// Empty has only tags and comments.
	Empty
	// TOML may be any program's.
	TOML
)

// ShapeOf judges by lines, since a template's branches need not parse together.
func ShapeOf(data []byte) Shape {
	if bytes.HasPrefix(data, []byte("#!")) {
		return Other
	}
	statements, others := 0, 0
	for line := range bytes.Lines(withoutTags(data)) {
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0, line[0] == '#', line[0] == '=':
		case patterns().statement.Match(line):
			statements++
		case statements == 0, bytes.Contains(line, []byte("<<")):
			return Other
		case !patterns().item.Match(line):
			others++
		}
	}
	switch {
	case statements == 0:
		return Empty
	case others*10 > statements:
		return Other
	}
	return TOML
}

// IsConfig reports whether a text is a root file, a drop-in or a hosts file. Where its names leave
// that open, the name of its file decides.
func IsConfig(name string, data []byte) bool {
	if ShapeOf(data) != TOML {
		return false
	}
	bare := withoutTags(data)
	outline := sniff.Scan(bare)
	isNamed := strings.Contains(name, "containerd") && outline.Version > 0 && !outline.IsForeign()
	return isNamed || isHosts(name, bare) || outline.IsContainerds(name)
}

func isHosts(name string, data []byte) bool {
	if bytes.Contains(data, []byte("[plugins")) {
		return false
	}
	isNamed := strings.Contains(path.Base(name), "hosts")
	// A key alone must not decide, since it may be the one that is misspelt.
	isTelling := sniff.HoldsAny(data, "capabilities", `[host."`, "[host.'")
	return patterns().host.Match(data) && (isNamed || isTelling) ||
		patterns().server.Match(data) && isNamed
}

// Write puts a rendered template where its content and its name suggest. A template that yields no
// TOML is a gap.
func Write(node *build.Node, name string, content text.Text, template source.Span) {
	written, by := []byte(template.Text()), template.File.Line(template.Line())
	if !hasStatement(content) {
		if node.When() == "" && len(node.Gaps) == 0 && (!content.IsKnown() || ShapeOf(written) != TOML) {
			node.Skip(by, "the template yields no TOML that is known")
		}
		return
	}
	data := []byte(content.String())
	stem, _ := nodefs.CutTemplateSuffix(path.Base(name))
	stem = strings.TrimSuffix(stem, ".toml")
	dir, nodePath := path.Base(path.Dir(name)), build.DefaultConfig
	switch {
	case isHosts(name, data), isHosts(name, withoutTags(written)):
		nodePath = path.Join("/etc/containerd/certs.d", registryOf(name, data), "hosts.toml")
	case stem != "config" && nodefs.IsDropInDir(dir), strings.Trim(stem[:min(len(stem), 3)], "0123456789") == "-",
		sniff.Scan(data).IsSnippet(name):
		nodePath = path.Join("/etc/containerd/conf.d", stem+".toml")
	}
	node.Write(nodePath, content, by)
}

// WriteFragment is Write for TOML that is a string or a named template inside another file. Without a
// version of its own it is a drop-in, if that file names their folder, or else a part of some root file.
func WriteFragment(node *build.Node, content text.Text, by source.Span) {
	data := []byte(content.String())
	outline := sniff.Scan(data)
	switch {
	case outline.Version > 0 || outline.PluginVersion < 2 || isHosts("", data):
		Write(node, "config.toml", content, by)
	case bytes.Contains(by.File.Data, []byte("containerd/conf.d")):
		Write(node, "conf.d/fragment.toml", content, by)
	default:
		version := "version = " + strconv.Itoa(outline.PluginVersion)
		node.Assume("the TOML in " + by.File.Name + " is a part of a config that has `" + version + "`")
		Write(node, "config.toml", text.Concat(text.Default(version+"\n", by), content), by)
	}
}

func hasStatement(content text.Text) bool {
	for line := range strings.Lines(strings.TrimPrefix(content.String(), "\uFEFF")) {
		if patterns().statement.MatchString(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

// registryOf returns the folder of a hosts file: the one that it lies in, or else that of its server.
func registryOf(name string, data []byte) string {
	dir := path.Dir(name)
	if path.Base(path.Dir(dir)) == "certs.d" {
		return path.Base(dir)
	}
	match := patterns().server.FindSubmatch(data)
	switch {
	case match == nil || !bytes.ContainsAny(match[1], "abcdefghijklmnopqrstuvwxyz0123456789"):
		return "_default"
	case string(match[1]) == "registry-1.docker.io":
		return "docker.io"
	}
	return string(match[1])
}
