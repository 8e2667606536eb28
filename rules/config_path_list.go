package rules

import (
	"cmp"
	"fmt"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var configPathList = &lint.Rule{
	ID:       "config-path-list",
	Severity: lint.Error,
	Summary:  "Transfer pull takes a list of directories for one path",
	Explanation: "Local pull splits `config_path` at colons. Transfer pull, the default from 2.1, does not, and so " +
		"finds no hosts.toml. The default of 2.2 and later is such a list too. If no registry has a folder, " +
		"a written list is a warning, or a note if it equals that default.",
	Avoid: `[plugins."io.containerd.cri.v1.images".registry]
config_path = "/etc/containerd/certs.d:/etc/docker/certs.d"`,
	Prefer:    "[plugins.\"io.containerd.cri.v1.images\".registry]\nconfig_path = \"/etc/containerd/certs.d\"",
	Releases:  "2.1+",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.UnknownAuthority, symptom.PlainHTTP},
	Fixes:     remedy.By(remedy.NameCertsDir),
	Run: func(pass *lint.Pass) {
		puller := pullerOf(pass)
		configPath := puller.ConfigPath
		first, _, isList := strings.Cut(configPath.Text(), ":")
		if !isList || !puller.Transfer || !usesCRI(pass) {
			return
		}
		var unread source.Span
		for _, root := range certsOf(pass) {
			// Docker's own directory is not a sign that CRI is meant to read it.
			if files := filesIn(pass, root); len(files) > 0 && unread.IsZero() &&
				(root.Path != "/etc/docker/certs.d" || !configPath.Span().IsZero()) {
				unread, first = files[0], root.Path
			}
		}
		finding := about(pass, configPath, "is taken for one directory by transfer pull, so no hosts.toml is read",
			fmt.Sprintf("set config_path = %q %s%s", first, whereConfigPathGoes(pass), orLocalPull(pass)))
		finding.Span = cmp.Or(finding.Span, unread)
		finding.AnyValue, finding.Lacks, finding.Follows = true, lacking(configPath), lostTo(pass, configPath)
		switch {
		case finding.Span.IsZero():
			return
		case configPath.Span().IsZero():
			finding.Message = "the default " + finding.Message
		case !unread.IsZero():
			finding.Related = see(unread, "this file is never read")
		case configPath.Text() == profile.DefaultCertsPath:
			finding.Severity = lint.Note
		default:
			finding.Severity = lint.Warning
		}
		pass.Report(finding)
	},
}
