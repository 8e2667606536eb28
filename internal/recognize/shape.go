package recognize

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"

	"ctrdlint/internal/text"
)

var shapePatterns = sync.OnceValue(func() (p struct{ statement, item, server, host *regexp.Regexp }) {
	p.statement = regexp.MustCompile(`^(\[.*\]\s*(#.*)?$|[\w"'.@$/:-]+\s*=)`)
	p.item = regexp.MustCompile(`^[\[\]{}"',\d]|^\S+$`)
	p.server = regexp.MustCompile(`(?m)^\s*server\s*=\s*["'](?:https?://)?([\w.:-]*)`)
	p.host = regexp.MustCompile(`(?m)^\s*\[host\.`)
	return p
})

// blank stands for a tag where it may be a key or a value.
const blank = "_"

// WithoutTags returns a template's text with a blank for each tag within a line, and no line that has only tags.
func WithoutTags(data []byte) []byte {
	data = bytes.TrimPrefix(data[:min(len(data), Size)], []byte("\uFEFF"))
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
	// OtherShape is a script, YAML or any other language, even if it quotes TOML.
	OtherShape Shape = iota
	// EmptyShape has only tags and comments.
	EmptyShape
	// TOMLShape may be any program's.
	TOMLShape
)

// ShapeOf judges by lines, since a template's branches need not parse together.
func ShapeOf(data []byte) Shape {
	if bytes.HasPrefix(data, []byte("#!")) {
		return OtherShape
	}
	statements, others := 0, 0
	for line := range bytes.Lines(WithoutTags(data)) {
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0, line[0] == '#', line[0] == '=':
		case shapePatterns().statement.Match(line):
			statements++
		case statements == 0, bytes.Contains(line, []byte("<<")):
			return OtherShape
		case !shapePatterns().item.Match(line):
			others++
		}
	}
	switch {
	case statements == 0:
		return EmptyShape
	case others*10 > statements:
		return OtherShape
	}
	return TOMLShape
}

// IsConfig reports whether a text is a main config, a drop-in or a hosts file. Where its names leave
// that open, the name of its file decides.
func IsConfig(name string, data []byte) bool {
	if ShapeOf(data) != TOMLShape {
		return false
	}
	bare := WithoutTags(data)
	outline := Scan(bare)
	isNamed := strings.Contains(name, "containerd") && outline.Version > 0 && !outline.IsForeign()
	return isNamed || IsHostsFile(name, bare) || outline.IsContainerds(name)
}

// IsHostsFile reports whether a file reads like a registry's hosts.toml.
func IsHostsFile(name string, data []byte) bool {
	if bytes.Contains(data, []byte("[plugins")) {
		return false
	}
	isNamed := strings.Contains(path.Base(name), "hosts")
	// A key alone must not decide, since it may be the one that is misspelt.
	isTelling := HoldsAny(data, "capabilities", `[host."`, "[host.'")
	return shapePatterns().host.Match(data) && (isNamed || isTelling) ||
		shapePatterns().server.Match(data) && isNamed
}

// HasStatement reports whether a text has a line that is a TOML header or assignment.
func HasStatement(content text.Text) bool {
	for line := range strings.Lines(strings.TrimPrefix(content.String(), "\uFEFF")) {
		if shapePatterns().statement.MatchString(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

// RegistryOf returns the folder of a hosts file: the one that it lies in, or else that of its server.
func RegistryOf(name string, data []byte) string {
	dir := path.Dir(name)
	if path.Base(path.Dir(dir)) == "certs.d" {
		return path.Base(dir)
	}
	match := shapePatterns().server.FindSubmatch(data)
	switch {
	case match == nil || !bytes.ContainsAny(match[1], "abcdefghijklmnopqrstuvwxyz0123456789"):
		return "_default"
	case string(match[1]) == "registry-1.docker.io":
		return "docker.io"
	}
	return string(match[1])
}
