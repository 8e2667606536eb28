package rules

import (
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
)

var statsPeriod = &lint.Rule{
	ID:          "stats-period",
	Severity:    lint.Error,
	Summary:     "A stats_collect_period of zero crashes the daemon",
	Explanation: "Zero does not switch collection off: the daemon panics. The key is an integer in the images plugin, and from 2.3 a duration in the runtime plugin.",
	Avoid:       "[plugins.\"io.containerd.grpc.v1.cri\"]\nstats_collect_period = 0",
	Prefer:      "[plugins.\"io.containerd.grpc.v1.cri\"]\nstats_collect_period = 60",
	Releases:    "all",
	Run: func(pass *lint.Pass) {
		const problem, help = "is not positive, which makes it panic", "write a period above zero, or delete the line"
		settings := settingsOf(pass)
		if seconds := settings.Get(keys.Images, "stats_collect_period"); seconds != nil && seconds.Int() <= 0 && has(pass, profile.PanicsOnImageStatsPeriod) {
			exitsOnce(pass, criPart(pass, keys.Images), about(pass, seconds, problem, help))
		}
		period := settings.Get(keys.Runtime, "stats_collect_period")
		if parsed, err := time.ParseDuration(period.Text()); err == nil && parsed <= 0 {
			exitsOnce(pass, keys.CRI, about(pass, period, problem, help))
		}
	},
}
