package kube

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/syntax/systemd"
)

// installed says where an installer keeps the kubelet's config file and drop-ins.
type installed struct {
	layout    Layout
	file, dir string
}

const k3sDropIns = "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d"

var installs = [...]installed{
	{Kubeadm, "/var/lib/kubelet/config.yaml", ""},
	{EKS, "/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/config.json.d"},
	{EKS, "/etc/kubernetes/kubelet/kubelet-config.json", ""},
}

// environmentFiles are those that installers write, and argumentVariables what their units pass, both in order.
var (
	environmentFiles = []string{
		"/var/lib/kubelet/kubeadm-flags.env", "/etc/eks/kubelet/environment", "/etc/default/kubelet",
		"/etc/sysconfig/kubelet",
	}
	argumentVariables = []string{
		"KUBELET_CONFIG_ARGS", "KUBELET_KUBEADM_ARGS", "KUBELET_ARGS", "NODEADM_KUBELET_ARGS", "KUBELET_EXTRA_ARGS",
	}
)

type loader struct {
	*Kubelet
	decoder

	files *nodefiles.Reader
	// mistyped are the problems of drop-ins by field. Only the merged value is decoded, so a later one may undo them.
	mistyped  map[string][]Problem
	arguments []systemd.Word
}

// LoadKubelet reads the kubelet's configuration from a node's tree in the kubelet's order: the config file,
// the drop-ins, the flags. Both versions may be empty. The result is usable even with an error.
func LoadKubelet(files *nodefiles.Reader, kubernetes, kernel string) (*Kubelet, error) {
	kubelet := &Kubelet{
		Minor: Assumed, Gates: map[string]Switch{}, DefaultSysctls: map[string]Setting{}, Labels: map[string]string{},
		Service: &systemd.Service{},
	}
	l := &loader{Kubelet: kubelet, files: files, mistyped: map[string][]Problem{}}
	if err := l.readVersions(kubernetes, kernel); err != nil {
		return l.Kubelet, err
	}
	l.Service = systemd.Load(l.files, "kubelet.service")
	if l.Service.HasArguments() || !l.readK3s() {
		l.readArguments()
		l.readFiles()
	}
	l.applyFlags()
	l.checkFlags()
	l.Problems = l.problems
	for _, field := range slices.Sorted(maps.Keys(l.mistyped)) {
		l.Problems = append(l.Problems, l.mistyped[field]...)
	}
	if len(l.Files) > 0 {
		l.Found = l.Files[0].Line(1)
	} else if l.Service.First != nil {
		l.Found = l.Service.First.Line(1)
	}
	return l.Kubelet, l.files.Err
}

func (l *loader) readVersions(kubernetes, kernel string) (err error) {
	l.MinorStated = kubernetes != ""
	if l.MinorStated {
		l.Minor, err = ParseMinor(kubernetes)
	}
	if err == nil && kernel != "" {
		l.Kernel, err = ParseKernel(kernel)
	}
	return err
}

// readArguments finds the command line. Where a package that is not in the tree supplies the
// unit, it takes the variables that the usual units pass, in their order.
func (l *loader) readArguments() {
	for _, name := range l.Service.Missing {
		if !slices.Contains(environmentFiles, name.Text) {
			l.missing(Setting(name))
		}
	}
	if l.Service.HasArguments() {
		l.arguments, l.FlagsKnown = l.Service.Arguments("kubelet")
		return
	}
	l.Service.ReadEnvironment(environmentFiles...)
	for _, name := range argumentVariables {
		l.arguments = append(l.arguments, l.Service.Variable(name)...)
	}
}

func (l *loader) readFiles() {
	file, dir := l.flag("--config"), l.flag("--config-dir")
	at := slices.IndexFunc(installs[:], func(install installed) bool {
		return file.Text == install.file || !file.IsSet() && !l.FlagsKnown && l.files.Tree.Exists(install.file)
	})
	if at >= 0 {
		l.Layout, file.Text = installs[at].layout, installs[at].file
		if !dir.IsSet() && !l.FlagsKnown {
			dir.Text = installs[at].dir
		}
	}
	l.ConfigKnown = l.FlagsKnown || file.Text != ""
	l.readNamedFile(file, at >= 0)
	if dir.Text != "" && l.takesDropIns(dir) {
		l.readNamedDir(dir, at >= 0 && dir.Text == installs[at].dir)
	} else if dir.Text == "" && len(l.Files) > 0 {
		const usual = "/etc/kubernetes/kubelet.conf.d"
		l.walk(usual, func(nodePath string) {
			l.unread(nodePath, "no --config-dir flag was found, and there is no default",
				"pass --config-dir="+usual+" to the kubelet")
		})
	}
}

// readNamedFile reads the config file. It is not a mistake if one that an installer writes is absent.
func (l *loader) readNamedFile(name Setting, generated bool) {
	if name.Text == "" {
		return
	}
	if file := l.files.Read(name.Text); file != nil {
		l.readConfig(file, false)
		return
	}
	l.ConfigKnown = false
	if !generated {
		l.missing(name)
	}
}

func (l *loader) readNamedDir(dir Setting, generated bool) {
	if l.files.Tree.IsDir(dir.Text) {
		l.readDropIns(path.Join("/", dir.Text))
	} else if !generated {
		l.missing(dir)
	}
}

func (l *loader) missing(name Setting) {
	if !name.IsPlaceholder() && !l.files.MayAppear(name.Text) {
		l.Missing = append(l.Missing, name)
	}
}

// takesDropIns reports whether this minor acts on --config-dir.
func (l *loader) takesDropIns(dir Setting) bool {
	const alpha = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"
	switch {
	case l.Minor >= ConfigDirBeta || l.Minor >= ConfigDirAlpha && l.Service.Sets(alpha):
		return true
	case !dir.IsSet():
	case l.Minor < ConfigDirAlpha:
		l.problems = append(l.problems, Problem{
			dir.Span, "--config-dir", fmt.Sprintf("Kubernetes %s has no --config-dir flag", l.Minor),
		})
	default:
		l.problems = append(l.problems, Problem{
			dir.Span, "--config-dir",
			fmt.Sprintf("on Kubernetes %s, --config-dir needs %s in the environment", l.Minor, alpha),
		})
	}
	return false
}
