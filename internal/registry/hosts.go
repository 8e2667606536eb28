package registry

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// HostsFile is a hosts.toml as one release reads it.
type HostsFile struct {
	Source *source.File
	// Mirrors are the host tables in file order. Server has the top-level keys, and is tried last.
	Mirrors []*Entry
	Server  *Entry
	// Unread are the mirrors that this release ignores, because they have no header.
	Unread []*Entry
	// Invalid is set if containerd drops the whole file; NoHostTable if that is the only reason.
	Invalid     *tomldoc.SyntaxError
	NoHostTable bool

	release release.Release
}

// Entry is the keys of one host.
type Entry struct {
	// Written is the address in the file, or "" for a server that is not named. Span is its place.
	Written string
	Span    source.Span
	// IsUnknown says that a template fills in the address, which leaves URL empty.
	IsUnknown bool
	// URL has the API's path.
	URL          url.URL
	Capabilities []string
	// Keys are the known keys by their documented names, and Unknown the others.
	Keys    map[string]*tomldoc.Entry
	Unknown []*tomldoc.Entry

	// unknownCapability says that a template fills in some of them.
	unknownCapability bool
}

// Flag returns a boolean key.
func (e *Entry) Flag(name string) bool {
	return e.Keys[name] != nil && e.Keys[name].Value.Scalar == true
}

// Can reports whether the host has a capability.
func (e *Entry) Can(capability string) bool {
	return len(e.Capabilities) == 0 || slices.Contains(e.Capabilities, capability) || e.unknownCapability
}

// Items returns the items of a key that takes one value or an array of them.
func (e *Entry) Items(name string) []*tomldoc.Node {
	switch key := e.Keys[name]; {
	case key == nil:
		return nil
	case key.Value.Kind == tomldoc.Array:
		return key.Value.Items
	default:
		return []*tomldoc.Node{key.Value}
	}
}

// HostKeys returns the keys that a release knows in a host's table.
func HostKeys(rel release.Release) []string {
	names := []string{"capabilities", "ca", "client", "skip_verify", "header", "override_path"}
	if profile.HasDialTimeout.Has(rel) {
		names = append(names, "dial_timeout")
	}
	return names
}

// ParseHosts reads a hosts.toml. The error is for a file that is past ctrdlint's limits.
func ParseHosts(file *source.File, rel release.Release) (*HostsFile, error) {
	hosts := &HostsFile{Source: file, release: rel}
	document, err := tomldoc.Parse(file, profile.Of(rel).Dialect)
	if refused, ok := errors.AsType[*tomldoc.SyntaxError](err); ok {
		hosts.Invalid = refused
		return hosts, nil
	} else if err != nil {
		return nil, err
	}
	hosts.Server = hosts.entry(document.Root, append(HostKeys(rel), "server", "host"))
	if server := hosts.Server.Keys["server"]; server != nil {
		text, _ := server.Value.Scalar.(string)
		hosts.address(hosts.Server, text, server.Span)
	}
	tables := hosts.Server.Keys["host"]
	lacksTable := tables == nil || tables.Name != "host"
	if hosts.Invalid == nil && profile.NeedsHostTable.Has(rel) && lacksTable && !hosts.isUnknown(string(file.Data)) {
		hosts.NoHostTable = true
		hosts.refuse(file.Line(1), "it has no host table")
	}
	if tables != nil {
		hosts.addMirrors(document, tables)
	}
	return hosts, nil
}

// isUnknown reports whether a name or a string of the file waits for a template to fill it in.
func (h *HostsFile) isUnknown(text string) bool {
	return !h.Source.Final && tomldoc.HasPlaceholder(text)
}

func (h *HostsFile) refuse(span source.Span, format string, args ...any) {
	if h.Invalid == nil {
		h.Invalid = &tomldoc.SyntaxError{Span: span, Message: fmt.Sprintf(format, args...)}
	}
}

func (h *HostsFile) addMirrors(document *tomldoc.Document, tables *tomldoc.Entry) {
	headed := map[string]bool{}
	for _, statement := range document.Statements {
		if statement.IsHeader && len(statement.Key) > 1 && statement.Key[0] == "host" {
			headed[statement.Key[1]] = true
		}
	}
	for _, table := range tables.Value.Entries {
		if table.Value.Kind != tomldoc.Table && h.isUnknown(table.Name) {
			continue
		}
		if table.Value.Kind != tomldoc.Table {
			h.refuse(table.Span, "each key of the host table must be a table, named after a host")
			continue
		}
		mirror := h.entry(table.Value, HostKeys(h.release))
		h.address(mirror, table.Name, table.Span)
		if tables.Name == "host" && (headed[table.Name] || !profile.NeedsHostHeaders.Has(h.release)) {
			h.Mirrors = append(h.Mirrors, mirror)
		} else {
			h.Unread = append(h.Unread, mirror)
		}
	}
}

func (h *HostsFile) entry(table *tomldoc.Node, known []string) *Entry {
	entry := &Entry{Keys: map[string]*tomldoc.Entry{}}
	for _, member := range table.Entries {
		name := strings.ToLower(member.Name)
		matches := member.Name == name || member.Name == strings.ToUpper(name) || profile.MatchesAnyCase.Has(h.release)
		if !matches || !slices.Contains(known, name) {
			if !h.isUnknown(member.Name) {
				entry.Unknown = append(entry.Unknown, member)
			}
			continue
		}
		problem := h.check(name, member.Value, entry)
		if problem == "" {
			entry.Keys[name] = member
		} else if member.Value.Kind == tomldoc.Table || !tomldoc.IsUnknown(member.Value.Span) {
			h.refuse(member.Span, "%s %s", name, problem)
		}
	}
	return entry
}

func isText(node *tomldoc.Node) bool {
	_, ok := node.Scalar.(string)
	return ok
}

func isListOf(node *tomldoc.Node, fits func(*tomldoc.Node) bool) bool {
	return node.Kind == tomldoc.Array && !slices.ContainsFunc(node.Items, func(item *tomldoc.Node) bool {
		return !fits(item)
	})
}

func isTexts(node *tomldoc.Node) bool { return isText(node) || isListOf(node, isText) }

func isClient(node *tomldoc.Node) bool {
	return isText(node) || isListOf(node, isText) && len(node.Items) == 2
}

// check returns what is wrong with a key's value, or "".
func (h *HostsFile) check(name string, value *tomldoc.Node, entry *Entry) string {
	_, isFlag := value.Scalar.(bool)
	text, _ := value.Scalar.(string)
	fits, wanted := isText(value), "a string"
	switch name {
	case "capabilities":
		return h.checkCapabilities(value, entry)
	case "skip_verify", "override_path":
		fits, wanted = isFlag, "true or false, without quotes"
	case "ca":
		fits, wanted = isTexts(value), "a path or an array of paths"
	case "client":
		wanted = "a path, or an array of paths and [certificate, key] pairs"
		fits = fits || isListOf(value, isClient)
	case "header":
		wanted = "a table of strings or arrays of strings"
		isBad := func(header *tomldoc.Entry) bool { return !isTexts(header.Value) }
		fits = value.Kind == tomldoc.Table && !slices.ContainsFunc(value.Entries, isBad)
	case "host":
		fits, wanted = value.Kind == tomldoc.Table, `a table, with headers like [host."https://mirror.example.com"]`
	case "dial_timeout":
		_, err := time.ParseDuration(text)
		fits, wanted = fits && (err == nil || text == ""), `a duration such as "10s"`
	}
	if fits {
		return ""
	}
	return "must be " + wanted
}

func (h *HostsFile) checkCapabilities(value *tomldoc.Node, entry *Entry) string {
	if !isListOf(value, isText) {
		return "must be an array of strings"
	}
	known := []string{"pull", "resolve", "push"}
	if profile.HasReferrers.Has(h.release) {
		known = append(known, "referrers")
	}
	for _, item := range value.Items {
		text, _ := item.Scalar.(string)
		if tomldoc.IsUnknown(item.Span) {
			entry.unknownCapability = true
		} else if !slices.Contains(known, strings.ToLower(text)) {
			return fmt.Sprintf("has %q, which is not one of %s", text, strings.Join(known, ", "))
		}
		entry.Capabilities = append(entry.Capabilities, strings.ToLower(text))
	}
	return ""
}

// address works out the URL that containerd makes of a host's name.
func (h *HostsFile) address(entry *Entry, written string, span source.Span) {
	entry.Written, entry.Span = written, span
	entry.IsUnknown = h.isUnknown(written)
	if written == "" || entry.IsUnknown {
		return
	}
	if !strings.HasPrefix(written, "http") {
		written = "https://" + written
	}
	parsed, err := url.Parse(written)
	if err != nil {
		h.refuse(span, "this address is not a URL")
		return
	}
	entry.URL = url.URL{Scheme: parsed.Scheme, Host: parsed.Host}
	if parsed.Path != "" {
		entry.URL.Path = strings.TrimSuffix(path.Clean(parsed.Path), "/")
	}
	if !strings.HasSuffix(entry.URL.Path, "/v2") && !entry.Flag("override_path") {
		entry.URL.Path += "/v2"
	}
}

// Entries returns the mirrors and the server, or none for a file that does not parse.
func (h *HostsFile) Entries() []*Entry {
	if h.Server == nil {
		return nil
	}
	return append(slices.Clone(h.Mirrors), h.Server)
}
