package rules

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/lint"
)

var stateNotVolatile = &lint.Rule{
	ID:       "state-not-volatile",
	Severity: lint.Note,
	Summary:  "The state directory may outlive a reboot",
	Explanation: "`state` holds the sockets and records of running shims, and must be empty after a reboot. " +
		"Otherwise containerd works through the dead shims before it opens its socket. The files do not show what " +
		"is mounted where, so this is a note.",
	Avoid:     `state = "/data/containerd-state"`,
	Prefer:    `state = "/run/containerd"`,
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkStateNotVolatile,
}

func checkStateNotVolatile(pass *lint.Pass) {
	state := pass.Result.Config.Get("state")
	if state.Span().IsZero() || !path.IsAbs(state.Text()) {
		return
	}
	parts := strings.Split(path.Clean(state.Text()), "/")
	if !slices.Contains(parts, "run") && !slices.Contains(parts, "tmp") && !slices.Contains(parts, "shm") {
		pass.Report(about(pass, state, "is not under /run, so it may outlive a reboot",
			"keep it on a tmpfs, such as /run/containerd"))
	}
}
