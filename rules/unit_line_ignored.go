package rules

import "ctrdlint/lint"

var unitLineIgnored = &lint.Rule{
	ID:       "unit-line-ignored",
	Severity: lint.Warning,
	Summary:  "systemd ignores a line of containerd's or the kubelet's unit",
	Explanation: "systemd logs a warning and starts the service without it. It drops a variable whose value has a " +
		"percent sign that starts no specifier, as in a URL-encoded password; a key outside `[Service]` or in the " +
		"wrong letter case; the rest of a broken continuation; and `export` lines of an environment file.",
	Avoid: `[Service]
Environment="HTTPS_PROXY=http://proxy.example.com/a%20b"`,
	Prefer: `[Service]
Environment="HTTPS_PROXY=http://proxy.example.com/a%%20b"`,
	Syntax:        "ini",
	Releases:      "all",
	LinuxOnly:     true,
	RunsOnPartial: true,
	Run:           checkUnitLineIgnored,
}

func checkUnitLineIgnored(pass *lint.Pass) {
	for _, service := range servicesOf(pass) {
		for _, ignored := range service.Ignored {
			pass.Report(lint.Finding{
				Message: "systemd ignores this line, because " + ignored.Cause,
				Help:    ignored.Help, Span: ignored.Span, Subject: service.Name + " " + ignored.Name,
			})
		}
	}
}
