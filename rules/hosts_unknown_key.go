package rules

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

var hostsUnknownKey = &lint.Rule{
	ID:       "hosts-unknown-key",
	Severity: lint.Warning,
	Summary:  "containerd ignores a key or a mirror in hosts.toml",
	Explanation: "Nothing is logged. `insecure` is not a key, the table is `host` and not `hosts`, a host's name " +
		"needs quotes, and 2.x ignores a mirror that has no header of its own. A lost mirror is an error.",
	Avoid:    "[host.\"https://mirror.example.com\"]\ninsecure = true",
	Prefer:   "[host.\"https://mirror.example.com\"]\nskip_verify = true",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority, symptom.PlainHTTP},
	Run: func(pass *lint.Pass) {
		for _, folder := range hostsFiles(pass) {
			for _, entry := range folder.Hosts.Entries() {
				for _, key := range entry.Unknown {
					if !slices.Contains(pass.Target.Distribution.HostKeys, key.Name) {
						pass.Report(unknownHostKey(pass, entry, key, entry == folder.Hosts.Server))
					}
				}
			}
			for _, mirror := range folder.Hosts.Unread {
				pass.Report(lint.Finding{
					Severity: lint.Error, Message: "this release ignores a mirror that has no [host.\"...\"] header of its own",
					Span: mirror.Span, Subject: mirror.URL.Host, Help: "write it as [host." + spell(pass, nil, mirror.Written) + "]",
				})
			}
		}
	},
}

func unknownHostKey(pass *lint.Pass, entry *registry.Entry, key *tomldoc.Entry, isTop bool) lint.Finding {
	known := registry.HostKeys(pass.Result.Release)
	finding := lint.Finding{
		Message: fmt.Sprintf("containerd ignores the unknown key %s", tomldoc.QuoteName(key.Name)),
		Span:    key.Span, Subject: entry.URL.Host + " " + key.Name, AnyValue: true, WrongAnywhere: true,
		Help: "the keys of a host are " + show.List(known),
	}
	if isTop {
		known = append(known, "server", "host")
	}
	meant, _ := suggest.Closest(key.Name, known)
	switch name := strings.ToLower(key.Name); {
	case meant == "host":
		finding.Severity, finding.Message, finding.Help = lint.Error, finding.Message+", and every mirror in it",
			"rename it to host"
	case meant != "":
		finding.Help = "rename it to " + meant
	case name == "version" && isTop:
		finding.Severity, finding.Help = lint.Note, "delete it; a hosts file has no version"
	case name == "server":
		finding.Help = "move it above the first table header"
	case strings.Contains(name, "insecure"):
		finding.Help = "use skip_verify = true, or an http:// address"
	case name == "auth" || name == "username" || name == "password":
		finding.Help = "hosts.toml holds no credentials but headers; use image pull secrets, or registry.configs"
	case strings.HasPrefix(name, "ca_") || strings.HasPrefix(name, "cert") || name == "key_file":
		finding.Help = "use ca for a CA, and client for a certificate with its key"
	case key.Value.Kind == tomldoc.Table && !isTop && !strings.ContainsAny(entry.Written, ".:"):
		finding.Severity = lint.Error
		finding.Message = "this host's name lacks its quotes, so containerd makes a mirror of its first word"
		finding.Help = `write it like [host."https://mirror.example.com"]`
	}
	if isFromVariable(key.Span, key.Value.Span) {
		// The fault is in the template, and whoever sets the variable next will find that nothing happens.
		finding.Span = key.NameSpan
	} else if tomldoc.IsZero(key.Value.Data()) && finding.Severity == 0 {
		finding.Severity = lint.Note
	}
	return finding
}
