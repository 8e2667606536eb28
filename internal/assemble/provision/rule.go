package provision

import (
	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// Rules returns those whose findings only user data has.
func Rules() []*lint.Rule { return []*lint.Rule{userDataDropped} }

var userDataDropped = &lint.Rule{
	ID:       "user-data-dropped",
	Severity: lint.Error,
	Summary:  "cloud-init never takes the steps that configure containerd",
	Explanation: "cloud-init ignores user data whose first line is not `#cloud-config`. It runs no command of `runcmd` " +
		"if one item is a map, which an unquoted `: ` makes it. When two parts of a MIME message have the same list, " +
		"the later one replaces the earlier, unless it names a merge type. The node boots in each case, without the config.",
	Avoid:  "#cloud-config\nruncmd:\n  - echo \"step: containerd\"\n  - containerd config default >/etc/containerd/config.toml",
	Prefer: "#cloud-config\nruncmd:\n  - 'echo \"step: containerd\"'\n  - containerd config default >/etc/containerd/config.toml",
	Syntax: "yaml", Releases: "all", RunsOnPartial: true,
	Run: func(pass *lint.Pass) { distro.ReportInputErrors(pass, plan.Dropped, lint.OK) },
}

func (m *machine) reportDropped(at source.Span, subject, message, help string) {
	m.InputErrors = append(m.InputErrors, plan.InputError{
		Kind: plan.Dropped, Span: text.FirstLine(at.Origin()), Subject: subject, Message: message, Help: help,
	})
}
