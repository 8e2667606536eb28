package distro

import (
	"path"
	"regexp"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/gotemplate"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// RKE2 embeds k3s's agent, so that the two differ only in their folders.
func rancherDir(name string) string  { return "/var/lib/rancher/" + name + "/agent/etc/containerd" }
func rancherRoot(name string) string { return rancherDir(name) + "/config.toml" }

// generation is a config version's template and folder of drop-ins.
type generation struct{ template, dropIns string }

var (
	oldTemplate = generation{"config.toml.tmpl", "config.toml.d"}
	newTemplate = generation{"config-v3.toml.tmpl", "config-v3.toml.d"}
)

// foundHandlers are those that k3s adds by itself on a host that has their binary.
var foundHandlers = []string{
	"crun", "lunatic", "nvidia", "nvidia-cdi", "nvidia-experimental", "slight", "spin",
	"wasmedge", "wasmer", "wasmtime", "wws",
}

// rancher is one start of k3s or RKE2.
type rancher struct {
	node *plan.Machine
	dir  string
	// isNew says that the base has config version 3.
	isNew bool
	// template is the text of the template in use, and dropIns are the files that its base imports.
	template text.Text
	dropIns  []string
}

func startRancher(node *plan.Machine) {
	r := &rancher{node: node, dir: rancherDir(node.Distribution), isNew: knowsNewNames(node)}
	node.Config, node.RancherFork = rancherRoot(node.Distribution), true
	oldPath, newPath := path.Join(r.dir, oldTemplate.template), path.Join(r.dir, newTemplate.template)
	r.pin(newPath)
	used := newTemplate
	if !r.isNew || node.Exists(oldPath) && !node.Exists(newPath) {
		used, r.isNew = oldTemplate, false
	}
	if !r.isNew && node.Exists(newPath) && !node.Exists(oldPath) {
		object(node, plan.InputError{
			Kind: plan.Ignored, Span: placeOf(node, newPath), Subject: newTemplate.template,
			Message: title(node) + " reads " + newTemplate.template + " only in releases with containerd 2",
			Help:    "add a " + oldTemplate.template + " with the names of config version 2, or upgrade",
		})
	}
	templatePath := path.Join(r.dir, used.template)
	instead := "put the change in " + templatePath + `, after {{ template "base" . }}`
	noteBypassed(node, instead)
	writeHosts(node)
	r.dropIns = filesIn(node, path.Join(r.dir, used.dropIns), ".toml")
	file, _ := node.File(templatePath)
	root, _ := node.File(node.Config)
	switch {
	case file.Unknown != "":
		node.WriteUnknown(node.Config, file.By, file.Unknown)
	case node.Exists(templatePath):
		r.template = file.Text
		regenerate(node, node.Config, r.render(templatePath), instead)
	case node.Exists(node.Config) && root.By.IsZero(): // A copy from a node, which shows what the host decided.
	default:
		regenerate(node, node.Config, r.base(source.Span{}), instead)
	}
}

func (r *rancher) pin(newPath string) {
	node := r.node
	place := placeOf(node, append(node.Below(r.dir), registriesFile(node.Distribution))...)
	if !rancherHistory.pin(node, title(node), place).IsZero() {
		return
	}
	if dropIns := filesIn(node, path.Join(r.dir, newTemplate.dropIns)); len(dropIns) > 0 {
		why := "only a recent " + title(node) + " reads " + newTemplate.dropIns + ", and no version is named"
		node.Pin(plan.Pin{Release: "2.2", Span: placeOf(node, dropIns...), Why: why})
	} else if node.Exists(newPath) {
		why := title(node) + " reads " + newTemplate.template + " only with containerd 2, and no version is named"
		node.Pin(plan.Pin{Release: "2.0", Span: placeOf(node, newPath), Why: why})
	}
}

func (r *rancher) render(templatePath string) text.Text {
	return gotemplate.Render(r.node, r.template.StoredOr(templatePath), gotemplate.Options{
		Data:     r.data(),
		Supplied: map[string]func(source.Span) text.Text{"base": r.base},
	})
}

// paths returns the folders that k3s gives containerd, by their names in a template.
func (r *rancher) paths() map[string]string {
	agent := "/var/lib/rancher/" + r.node.Distribution + "/agent"
	return map[string]string{
		"Root": agent + "/containerd", "Opt": agent + "/containerd", "Registry": r.dir + "/certs.d",
		"State": "/run/k3s/containerd", "Address": "/run/k3s/containerd/containerd.sock",
	}
}

// data returns what a template sees on a node with default options. The rest is unknown.
func (r *rancher) data() template.Value {
	var nowhere source.Span
	data, nodeConfig := template.NewMap(nowhere), template.NewMap(nowhere)
	containerd, agent := template.NewMap(nowhere), template.NewMap(nowhere)
	for _, name := range []string{"Address", "Opt", "Registry", "Root", "State"} {
		containerd.Set(name, template.NewText(text.Default(r.paths()[name], nowhere)))
	}
	agent.Set("Snapshotter", template.NewText(text.Default("overlayfs", nowhere)))
	for _, name := range []string{"PauseImage", "CNIBinDir", "CNIConfDir"} {
		agent.Set(name, template.NewText(text.Placeholder(name, nowhere)))
	}
	nodeConfig.Set("Containerd", containerd)
	nodeConfig.Set("AgentConfig", agent)
	data.Set("NodeConfig", nodeConfig)
	data.Set("Program", template.NewString(r.node.Distribution, nowhere))
	if strings.Contains(r.template.String(), ".ExtraRuntimes") {
		data.Set("ExtraRuntimes", r.extraRuntimes())
	}
	return data
}

func (r *rancher) extraRuntimes() template.Value {
	var nowhere source.Span
	runtimes := template.NewMap(nowhere)
	for _, handler := range r.handlersOfHost(firstLine(r.template.Origin())) {
		runtime := template.NewMap(nowhere)
		runtime.Set("RuntimeType", template.NewText(text.Default(profile.RuncType, nowhere)))
		runtime.Set("BinaryName", template.NewText(text.Placeholder(handler+" binary", nowhere)))
		runtimes.Set(handler, runtime)
	}
	return runtimes
}

// base returns k3s's own config. Its headers matter as much as its values, since a template that repeats
// one is invalid; and so does its last table, in which a template's first keys land.
func (r *rancher) base(via source.Span) text.Text {
	paths := r.paths()
	quoted := func(key, name string) string { return key + ` = "` + paths[name] + `"` }
	version, used, runtime, images := "version = 2", oldTemplate, "[CRI", "[CRI"
	if r.isNew {
		version, used, runtime, images = "version = 3", newTemplate, "[RUNTIME", "[IMAGES"
	}
	base := builtin(version)
	add := func(more ...text.Text) { base = append(base, text.Concat(more...)...) }
	if knowsNewNames(r.node) {
		if len(r.dropIns) > 0 {
			add(builtin(`imports = ["` + path.Join(r.dir, used.dropIns) + `/*.toml"]`))
		}
		add(builtin(quoted("root", "Root"), quoted("state", "State"), "[grpc]", quoted("address", "Address")))
	}
	add(builtin(`[plugins."io.containerd.internal.v1.opt"]`, quoted("path", "Opt")))
	add(builtin("[CRI]", `stream_server_address = "127.0.0.1"`, `stream_server_port = "10010"`))
	unprivileged := builtin("enable_unprivileged_icmp = true", "enable_unprivileged_ports = true")
	snapshots := builtin("disable_snapshot_annotations = true", `snapshotter = "overlayfs"`)
	if r.isNew {
		add(builtin("[RUNTIME]"), unprivileged, builtin("[IMAGES]"), snapshots)
		if profile.Of(r.node.Release()).Plugins.Member(keys.Images).Member("use_local_image_pull") != nil {
			add(builtin("use_local_image_pull = true"))
		}
		add(builtin("[IMAGES.pinned_images]"), hostDecides("sandbox"))
	} else {
		add(unprivileged, hostDecides("sandbox_image"), builtin("[CRI.containerd]"), snapshots)
	}
	if r.hasCNI(via) {
		add(builtin(runtime+".cni]"), hostDecides("conf_dir"))
	}
	for _, handler := range append([]string{"runc"}, r.handlersOfHost(via)...) {
		table := runtime + ".containerd.runtimes." + handler
		add(builtin(table+"]", `runtime_type = "`+profile.RuncType+`"`, table+".options]"),
			hostDecides("SystemdCgroup"))
	}
	if knowsNewNames(r.node) {
		add(builtin(runtime+".containerd.runtimes.runhcs-wcow-process]", `runtime_type = "io.containerd.runhcs.v1"`))
	}
	add(builtin(images+".registry]", quoted("config_path", "Registry")))
	if via.IsZero() {
		return base
	}
	return base.Through(via)
}

// hasCNI reports whether the base has a cni table, as it does with the flannel that k3s runs by default.
// Where the template has such a table, its author has most likely switched flannel off.
func (r *rancher) hasCNI(via source.Span) bool {
	if r.node.Distribution != k3s {
		return false
	}
	return !strings.Contains(r.template.String(), ".cni]") || r.node.Suppose("k3s runs flannel", false, via)
}

// handlersOfHost returns those of foundHandlers that bear on the repository's files. One that they
// only refer to is taken to be there; one that the template declares, not to be.
func (r *rancher) handlersOfHost(via source.Span) []string {
	own := text.Concat(r.template, contentOf(r.node, r.dropIns...)).String()
	var handlers []string
	for _, handler := range foundHandlers {
		if !strings.Contains(own, handler) {
			continue
		}
		header := regexp.MustCompile(`runtimes\.["']?` + handler + `["']?\]`)
		isDeclared := header.MatchString(r.template.String())
		isMeant := text.ContainsAny(own, `"`+handler+`"`, "'"+handler+"'", "."+handler+".", "."+handler+"]")
		question := title(r.node) + " finds the binary of " + handler + " on the host's PATH"
		if isDeclared && r.node.Suppose(question, false, via) || !isDeclared && isMeant {
			handlers = append(handlers, handler)
		}
	}
	return handlers
}
