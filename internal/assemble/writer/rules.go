package writer

import (
	"cmp"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// Rules returns those that judge what writers do to a node.
func Rules() []*lint.Rule {
	return []*lint.Rule{fails, erases, undone, overridesEdit, mirrorUnread, layersDiscarded}
}

const (
	ctkLine     = "nvidia-ctk runtime configure --runtime=containerd"
	defaultLine = "containerd config default >/etc/containerd/config.toml"
	sedLine     = "sed -i 's/SystemdCgroup = false/SystemdCgroup = true/' /etc/containerd/config.toml"
)

var fails = &lint.Rule{
	ID:       "writer-fails",
	Severity: lint.Error,
	Summary:  "An operator or installer exits before it has configured containerd",
	Explanation: "The NVIDIA toolkit and kata-deploy read their file as TOML, so they stop at a template of k3s or RKE2. " +
		"Toolkits before 1.17.4 refuse config version 3, and Spegel from 0.8.1 refuses a containerd older than 2.2.",
	Avoid:  "apt-get install nvidia-container-toolkit=1.16.2-1\n" + defaultLine + "\n" + ctkLine,
	Prefer: "apt-get install nvidia-container-toolkit=1.20.2-1\n" + defaultLine + "\n" + ctkLine,
	Syntax: "sh", Releases: "all", RunsOnPartial: true,
	Symptoms: []lint.Symptom{symptom.NoRuntime},
	Run:      forEachRun(reportFailure),
}

var erases = &lint.Rule{
	ID:       "writer-erases",
	Severity: lint.Error,
	Summary:  "An operator or installer erases a value that the node's own files set",
	Explanation: "The NVIDIA toolkit writes a copy of the config that it has read, and whatever that copy lacks can be " +
		"lost. Spegel moves every hosts file out of containerd's way. [Operators](operators.md) has the cases.",
	Avoid:  "# With the node's values in conf.d/10-node.toml, on containerd 1.7\n" + ctkLine,
	Prefer: ctkLine + " --config-source=command",
	Syntax: "sh", Releases: "all",
	Symptoms: symptom.OfAnyKey(),
	Run: forEachRun(func(pass *lint.Pass, r *run, runs []*run) {
		reportLostHosts(pass, r)
		if r.replacesBase {
			pass.Report(lint.Finding{
				Span: r.At, Subject: r.name + " " + r.config, Help: r.advice, AnyValue: true,
				Message: r.title + " creates " + r.config + " without the distribution's own config, which the node then loses",
			})
		} else if r.config != "" && len(r.changed) > 0 {
			reportErased(pass, r, runs)
		}
	}),
}

var undone = &lint.Rule{
	ID:       "writer-undone",
	Severity: lint.Error,
	Summary:  "The node lacks the runtime handlers that an operator or installer adds",
	Explanation: "The program reports success, but containerd never reads what it wrote: nothing imports its file, a " +
		"later step replaces the config, or the daemon starts from another one. Where a later drop-in wipes the " +
		"handlers, the finding is `plugin-replaced`.",
	Avoid:  "# On containerd 1.7\n" + ctkLine + "\n" + defaultLine,
	Prefer: defaultLine + "\n" + ctkLine,
	Syntax: "sh", Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoRuntime},
	Run:      forEachRun(reportUndone),
}

var overridesEdit = &lint.Rule{
	ID:       "writer-overrides-edit",
	Severity: lint.Error,
	Summary:  "A step edits the config after nvidia-ctk has copied it",
	Explanation: "From 1.18 nvidia-ctk copies the runtime plugin's whole table into its drop-in. That copy beats the " +
		"main config file, so a later edit of one of those keys changes nothing.",
	Avoid:  ctkLine + "\n" + sedLine,
	Prefer: sedLine + "\n" + ctkLine,
	Syntax: "sh", Releases: "all",
	Symptoms: symptom.OfAnyKey(),
	Run:      forEachRun(reportOverridden),
}

var mirrorUnread = &lint.Rule{
	ID:       "spegel-mirror-unread",
	Severity: lint.Error,
	Summary:  "Pulls never read the folder in which Spegel puts its mirror",
	Explanation: "Spegel writes hosts files and leaves the config alone, so CRI's `config_path` must name their " +
		"folder. On containerd 1.x it is empty by default, and Spegel exits; on 2.x pulls pass it by.",
	Avoid:    "# With Spegel in the cluster\nversion = 2",
	Prefer:   "version = 2\n\n[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"" + defaultHostsDir + "\"",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.SpegelUnread},
	Run:      forEachRun(reportUnreadMirror),
}

var layersDiscarded = &lint.Rule{
	ID:       "spegel-layers-discarded",
	Severity: lint.Error,
	Summary:  "The node discards the layers that Spegel is to serve",
	Explanation: "Spegel serves an image's compressed layers from containerd's content store, and " +
		"`discard_unpacked_layers` deletes them after a pull. Talos and the nodeadm of EKS switch that on by default.",
	Avoid:    "# With Spegel in the cluster\n[plugins.\"io.containerd.cri.v1.images\"]\ndiscard_unpacked_layers = true",
	Prefer:   "[plugins.\"io.containerd.cri.v1.images\"]\ndiscard_unpacked_layers = false",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.SpegelDiscards},
	Run:      forEachRun(reportDiscarding),
}

// forEachRun returns a rule's Run, which does nothing on a node that no writer has touched.
func forEachRun(judge func(pass *lint.Pass, r *run, all []*run)) func(*lint.Pass) {
	return func(pass *lint.Pass) {
		runs := runsOf(plan.Of(pass.Target.FS))
		for _, r := range runs {
			judge(pass, r, runs)
		}
	}
}

// see returns a related place, or none if the span is zero.
func see(span source.Span, message string) []lint.Related {
	if span.IsZero() {
		return nil
	}
	return []lint.Related{{Span: span, Message: message}}
}

func reportFailure(pass *lint.Pass, r *run, _ []*run) {
	// A config that containerd cannot read either has a finding of its own.
	if r.failure == nil || pass.Result.Partial && (r.failure.isSyntax || r.failure.cause.IsZero()) {
		return
	}
	finding := lint.Finding{
		Span: cmp.Or(r.failure.at, r.At), Subject: r.name, Help: r.failure.help, AnyValue: true,
		Message: r.title + " exits: " + r.failure.why, Related: see(r.failure.cause, "it stops here"),
	}
	if lineOf(finding.Span) != lineOf(r.At) {
		finding.Related = append(finding.Related, r.mention()...)
	}
	pass.Report(finding)
}

func (r *run) mention() []lint.Related { return see(r.At, "this runs "+r.title) }
