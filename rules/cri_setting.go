package rules

import (
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var criSetting = &lint.Rule{
	ID:       "cri-setting",
	Severity: lint.Error,
	Summary:  "CRI refuses a value",
	Explanation: "The daemon boots with a warning in its log, and Kubernetes finds no runtime. CRI checks its durations, `io_type`, the " +
		"privileged device keys, `bin_dir` against `bin_dirs`, the CNI directories and `runtime_platforms`. " +
		"An empty `image_pull_progress_timeout` passes, and fails every pull.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\"]\nstream_idle_timeout = \"1d\"",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\"]\nstream_idle_timeout = \"24h\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		settings := settingsOf(pass)
		checkDurations(pass)
		for _, runtime := range settings.Runtimes {
			checkRuntimeValues(pass, runtime)
		}
		cni := settings.Get(keys.Runtime, "cni")
		if binDir := cni.Get("bin_dir"); binDir.Text() != "" && len(cni.Get("bin_dirs").Strings()) > 0 {
			finding := about(pass, binDir, "cannot stand beside bin_dirs", "list every directory in bin_dirs, and delete bin_dir")
			finding.Related = see(cni.Get("bin_dirs").Span(), "bin_dirs")
			failPlugin(pass, keys.Runtime, finding)
		}
		if dir := cni.Get("conf_dir"); blocksDir(pass, dir, dir.Text()) {
			failPlugin(pass, keys.CRI, about(pass, dir, "is a file, or lies below one", "name the directory that holds the CNI files"))
		}
		for _, entry := range settings.Get(keys.Images, "runtime_platforms").Members() {
			if _, ok := parsePlatform(entry.Get("platform").Text()); !ok && entry.Get("platform").Text() != "" {
				failPlugin(pass, keys.Images, about(pass, entry.Get("platform"), "is no platform", platformHelp))
			}
		}
	},
}

func checkDurations(pass *lint.Pass) {
	settings := settingsOf(pass)
	for _, key := range [][2]string{
		{keys.CRI, "stream_idle_timeout"},
		{keys.Images, "image_pull_progress_timeout"},
		{keys.Runtime, "drain_exec_sync_io_timeout"},
		{keys.Runtime, "stats_collect_period"},
		{keys.Runtime, "stats_retention_period"},
	} {
		value := settings.Get(key[0], key[1])
		if isKnown(value) && value.Text() != "" && !isDuration(value.Text()) {
			failPlugin(pass, criPart(pass, key[0]), about(pass, value, "is no duration", durationHelp))
		} else if value.Data() == "" && key[0] == keys.Images {
			pass.Report(about(pass, value, "makes every pull fail", `write "0s" for no timeout, or delete the line`))
		}
	}
}

func checkRuntimeValues(pass *lint.Pass, runtime cri.Runtime) {
	table := runtime.Table
	if all := table.Get("privileged_without_host_devices_all_devices_allowed"); all.Bool() && !table.Get("privileged_without_host_devices").Bool() {
		failPlugin(pass, criPart(pass, keys.Runtime), about(pass, all, "needs privileged_without_host_devices", "set both, or neither"))
	}
	if kind := table.Get("io_type"); isKnown(kind) && !slices.Contains([]string{"", "fifo", "streaming"}, kind.Text()) {
		failPlugin(pass, keys.Runtime, about(pass, kind, "is unknown", `write "fifo" or "streaming", whatever containerd's own error recommends`))
	}
	if dir := table.Get("cni_conf_dir"); blocksDir(pass, dir, dir.Text()) {
		failPlugin(pass, keys.CRI, about(pass, dir, "is a file, or lies below one", "name the directory that holds the CNI files"))
	}
}
