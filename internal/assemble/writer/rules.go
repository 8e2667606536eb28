package writer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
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
	Run: forEachRun(reportFailure),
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
	Run: forEachRun(reportUndone),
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
	Run: forEachRun(reportOverridden),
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

func reportUndone(pass *lint.Pass, r *run, _ []*run) {
	settings := cri.Of(pass.Result)
	missing := slices.DeleteFunc(slices.Clone(r.handlers), func(name string) bool {
		_, exists := settings.Runtime(name)
		return exists
	})
	if len(missing) == 0 || len(r.changed) == 0 || len(pass.Result.Faults) > 0 {
		return
	}
	finding := lint.Finding{Span: r.At, Subject: r.name, AnyValue: true}
	if runtimes := settings.Get(keys.Runtime, "containerd", "runtimes"); runtimes != nil {
		finding.Lacks = runtimes.Key().Child(missing[0])
	}
	for _, write := range pass.Result.Writes {
		if slices.Contains(missing, cri.HandlerOf(write.Key)) {
			finding.Writes = append(finding.Writes, write)
		}
	}
	if !settings.Enabled() && slices.ContainsFunc(finding.Writes, isRead) {
		return // CRI is disabled, which has a finding of its own.
	}
	why := r.explainUndone(pass, &finding)
	finding.Message = fmt.Sprintf("the node lacks the %s %s, which %s adds: %s",
		strings.TrimLeft(show.Count(len(missing), "handler"), "0123456789 "), show.ListUpTo(missing, 3), r.title, why)
	pass.Report(finding)
}

func isRead(write *merge.Write) bool { return write.Fate != merge.NeverImported }

// explainUndone returns why the program's handlers are missing, and adds the other side and the help to a finding.
func (r *run) explainUndone(pass *lint.Pass, finding *lint.Finding) string {
	config, output := path.Clean(cmp.Or(pass.Target.Config, plan.DefaultConfig)), cmp.Or(cmp.Or(r.own...), r.config)
	node := plan.Of(pass.Target.FS)
	now, _ := node.File(r.config)
	own, _ := node.File(output)
	switch {
	case slices.ContainsFunc(finding.Writes, isRead):
		lost := finding.Writes[len(finding.Writes)-1]
		finding.Help, finding.Related = r.advice, see(lost.Cause, "the cause")
		if lost.Fate == merge.PluginReplaced {
			finding.Follows, finding.Writes = finding.Writes, nil
		}
		return fmt.Sprintf("it writes them under plugins.%s, where they count for nothing (%s)",
			merge.Key{lost.Key[1]}, cmp.Or(lost.Reason, string(lost.Fate)))
	case config != r.config && path.Ext(r.config) != ".tmpl":
		finding.Help = "set it up for " + config
		if r.redirect != "" {
			finding.Help = fmt.Sprintf(r.redirect, config)
		}
		return "it edits " + r.config + ", and containerd starts from " + config
	case !r.inCluster && len(r.own) > 0 && own.By != r.At:
		finding.Related, finding.Help = see(own.By, "this step"), "give each run a drop-in of its own, and keep it"
		return "a later step replaces or removes " + output
	case !r.inCluster && slices.Contains(r.changed, r.config) && now.By != r.At:
		for _, overwrite := range slices.Backward(node.Overwrites[min(len(r.after.Overwrites), len(node.Overwrites)):]) {
			if overwrite.Path == r.config {
				now.By = overwrite.By
			}
		}
		finding.Related, finding.Help = see(now.By, "this changes "+r.config+" again"), "run "+r.title+" after that step"
		return "a later step undoes its change of " + r.config
	case len(r.own) == 0:
		finding.Help = "give it a drop-in to write to"
		return "it writes them to no file that containerd reads"
	case !slices.Contains(r.changed, r.config) && r.name != kataDeploy:
		finding.Related = see(now.Text.Origin(), "this config has no version")
		finding.Help = "write a config with a `version` line before it runs; without one it adds no import"
	default:
		finding.Help = fmt.Sprintf("add %q to the imports of %s", path.Dir(output)+"/*.toml", config)
	}
	return "nothing imports " + output
}

// rootsOf returns the folders in which the node's pulls look for hosts files, and the value that names them.
func rootsOf(pass *lint.Pass) ([]string, *merge.Value) {
	puller := registry.PullerOf(cri.Of(pass.Result), pass.Target.Node, nodefs.New(pass.Target.FS))
	var roots []string
	for _, root := range puller.Roots {
		roots = append(roots, path.Clean(root))
	}
	return roots, puller.ConfigPath
}

func reportLostHosts(pass *lint.Pass, r *run) {
	if r.mirror == nil || len(r.mirror.lost) == 0 {
		return
	}
	if roots, _ := rootsOf(pass); !slices.Contains(roots, path.Clean(r.mirror.dir.data)) {
		return
	}
	finding := lint.Finding{Span: r.At, Subject: r.name + " " + r.mirror.dir.data, Help: r.mirror.advice, AnyValue: true}
	var registries []string
	for _, lost := range r.mirror.lost {
		registries = append(registries, lost.registry)
		for _, each := range lost.lines {
			row := lint.Related{Span: each.at, Lost: each.name, Message: "gone for " + lost.registry}
			finding.Related = append(finding.Related, row)
		}
	}
	finding.Message = fmt.Sprintf("%s replaces the node's own files in %s, so pulls lose their settings for %s",
		r.title, r.mirror.dir.data, show.ListUpTo(slices.Compact(registries), 3))
	pass.Report(finding)
}

func reportUnreadMirror(pass *lint.Pass, r *run, _ []*run) {
	settings := cri.Of(pass.Result)
	if r.name != spegel || !r.mirror.isWritten || !settings.Enabled() {
		return
	}
	dir := r.mirror.dir
	roots, configPath := rootsOf(pass)
	if configPath == nil || configPath.HasPlaceholder() || slices.Contains(roots, path.Clean(dir.data)) {
		return
	}
	finding := lint.Finding{
		Span: dir.at, Subject: dir.data, AnyValue: true, Lacks: configPath.Key(),
		Message: fmt.Sprintf("Spegel needs CRI's config_path to name %s, and it is %q, so no pull asks Spegel", dir.data, configPath.Text()),
		Help:    fmt.Sprintf("set config_path = %q under [%s]", dir.data, settings.Registry().Key()),
	}
	if isAuthored(configPath.Span(), nil) {
		finding.Related = see(configPath.Span(), "config_path")
	} else if len(pass.Result.Files) > 0 {
		finding.Related = see(topOf(pass.Result.Files[0].Source), "the node's config")
	}
	if mirrors := settings.Registry().Get("mirrors"); len(mirrors.Members()) > 0 {
		finding.Related = see(mirrors.Span(), "inline mirrors, which rule config_path out")
		finding.Help += ", and move the inline mirrors to hosts files, or to Spegel's additionalMirrorTargets"
	} else if slices.Contains(strings.Split(configPath.Text(), ":"), dir.data) {
		finding.Message = fmt.Sprintf("Spegel needs CRI's config_path to be %s alone: this release's transfer pull takes "+
			"the list %q for one folder, so no pull asks Spegel", dir.data, configPath.Text())
		finding.Help += ", or set use_local_image_pull = true"
	} else if len(roots) > 0 && !configPath.Span().IsZero() && !strings.Contains(roots[0], ":") {
		finding.Help = "set spegel.containerdRegistryConfigPath to " + roots[0]
	}
	if lineOf(dir.at) != lineOf(r.At) {
		finding.Related = append(finding.Related, r.mention()...)
	}
	if configPath.Span().IsZero() && len(settings.Registry().Get("mirrors").Members()) == 0 {
		finding.Fixes = remedy.Set(configPath.Key(), dir.data)
	}
	finding.Writes = deadWrites(pass, configPath.Name())
	pass.Report(finding)
}

// deadWrites returns the lines that were meant to set a key, wherever they stand, and that do not.
func deadWrites(pass *lint.Pass, name string) []*merge.Write {
	return slices.DeleteFunc(slices.Clone(pass.Result.Writes), func(write *merge.Write) bool {
		return write.Key.Last() != name || write.Fate == merge.InEffect || write.Fate == merge.Overridden ||
			!isAuthored(write.Span, nil)
	})
}

// topOf returns the first line of the repository that accounts for a node's file.
func topOf(file *source.File) source.Span {
	origin := source.Span{File: file, End: len(file.Data)}.Origin()
	if origin.IsZero() || file.Assumed {
		return source.Span{}
	}
	return origin.File.Line(origin.Line())
}

func reportDiscarding(pass *lint.Pass, r *run, _ []*run) {
	settings := cri.Of(pass.Result)
	discard := settings.Get(keys.Images, "discard_unpacked_layers")
	if r.name != spegel || !discard.Bool() {
		return
	}
	finding := lint.Finding{
		Span: discard.Span(), Subject: discard.Name(), Related: r.mention(), Help: "set it to false",
		Message: "Spegel needs discard_unpacked_layers = false, and it is true, so the node keeps no layers to serve",
	}
	finding.Writes, finding.Fixes = deadWrites(pass, discard.Name()), remedy.Set(discard.Key(), false)
	if !isAuthored(discard.Span(), nil) {
		node := plan.Of(pass.Target.FS)
		finding.Span, finding.Related = r.At, see(node.Place(), "this node keeps the default of "+cmp.Or(node.Distribution, "its image"))
		finding.Lacks = discard.Key()
		finding.Help = fmt.Sprintf("set discard_unpacked_layers = false under [%s] in the node's config", discard.Key()[:len(discard.Key())-1])
	}
	pass.Report(finding)
}
