package boot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ctrdlint/internal/suggest"
)

const durationHelp = `write a number and a unit, such as "30s"; the units are ns, us, ms, s, m and h`

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

// checkDaemon covers the top-level values, which the daemon checks before it loads any plugin.
func (r *Result) checkDaemon() {
	levels := []string{"trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"}
	level := r.value("debug", "level")
	if level.Text() != "" && !slices.Contains(levels, strings.ToLower(level.Text())) {
		r.exit(about(DaemonValue, level, "is not a valid log level", suggest.Choices(level.Text(), levels)))
	}
	format := r.value("debug", "format")
	if !slices.Contains([]string{"", "text", "json"}, format.Text()) {
		r.exit(about(DaemonValue, format, "is not a valid log format", `write "text" or "json"`))
	}
	for _, timeout := range r.value("timeouts").Members() {
		if !isDuration(timeout.Text()) {
			r.exit(about(DaemonValue, timeout, "is not a valid duration", durationHelp))
		}
	}
	r.checkDirectories()
}

func (r *Result) checkDirectories() {
	root, state := r.value("root"), r.value("state")
	if root.Text() == state.Text() {
		const help = "keep state on a file system that a reboot clears, and root elsewhere"
		failure := about(DaemonValue, state, "is also the root directory", help)
		failure.Span = cmp.Or(state.Span(), root.Span())
		failure.Related = see(root.Span(), "root")
		r.exit(failure)
	}
	for _, name := range []string{"root", "state", "temp"} {
		dir := r.value(name)
		if r.blocksDir(dir, dir.Text()) {
			r.exit(about(DaemonValue, dir, "cannot be created: a file is in the way", "name a directory"))
		}
	}
}
