package kube

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/lint"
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

type loader struct {
	*Kubelet
	decoder

	files     *systemd.Files
	service   *systemd.Service
	arguments []systemd.Word
}

// LoadKubelet reads the kubelet's configuration from a target's tree in the kubelet's order:
// the config file, the drop-ins, the flags. The result is usable even with an error.
func LoadKubelet(target *lint.Target) (*Kubelet, error) {
	l := &loader{
		Kubelet: &Kubelet{Minor: Assumed, Gates: map[string]Switch{}, DefaultSysctls: map[string]Setting{}, Labels: map[string]string{}},
		files:   &systemd.Files{Node: target.Node, Tree: nodefs.New(target.FS)},
	}
	if err := l.readVersions(target); err != nil {
		return l.Kubelet, err
	}
	l.service = systemd.Load(l.files, "kubelet.service")
	if l.service.Program() != "" || !l.readK3s() {
		l.readArguments()
		l.readFiles()
	}
	l.applyFlags()
	l.Problems = l.problems
	if len(l.Files) > 0 {
		l.Found = l.Files[0].Line(1)
	} else if l.service.First != nil {
		l.Found = l.service.First.Line(1)
	}
	return l.Kubelet, l.files.Err
}

func (l *loader) readVersions(target *lint.Target) (err error) {
	if l.MinorStated = target.Kubernetes != ""; l.MinorStated {
		l.Minor, err = ParseMinor(target.Kubernetes)
	}
	if err == nil && target.Kernel != "" {
		l.Kernel, err = ParseKernel(target.Kernel)
	}
	return err
}

// readArguments finds the command line. Where a package that is not in the tree supplies the
// unit, it takes the variables that the usual units pass, in their order.
func (l *loader) readArguments() {
	if l.service.Program() != "" {
		l.arguments, l.FlagsKnown = l.service.Arguments()
		l.FlagsKnown = l.FlagsKnown && l.service.Program() == "kubelet"
		return
	}
	l.service.ReadEnvironment("/var/lib/kubelet/kubeadm-flags.env", "/etc/eks/kubelet/environment", "/etc/default/kubelet", "/etc/sysconfig/kubelet")
	for _, name := range []string{"KUBELET_CONFIG_ARGS", "KUBELET_KUBEADM_ARGS", "KUBELET_ARGS", "NODEADM_KUBELET_ARGS", "KUBELET_EXTRA_ARGS"} {
		l.arguments = append(l.arguments, l.service.Variable(name)...)
	}
}

// flag returns the last value given to a flag.
func (l *loader) flag(name string) Setting {
	values := systemd.Flags(l.arguments, name)
	if len(values) == 0 {
		return Setting{}
	}
	return Setting(values[len(values)-1])
}

// listFlag returns the items of a flag that splits at commas and may be repeated.
func (l *loader) listFlag(name string) []Setting {
	var items []Setting
	for _, value := range systemd.Flags(l.arguments, name) {
		for item := range strings.FieldsFuncSeq(value.Text, func(r rune) bool { return r == ',' }) {
			items = append(items, Setting{Text: strings.Trim(item, `"`), Span: value.Span})
		}
	}
	return items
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
			l.unread(nodePath, "no --config-dir flag was found, and there is no default", "pass --config-dir="+usual+" to the kubelet")
		})
	}
}

// readNamedFile reads the config file. It is no fault if one that an installer writes is absent.
func (l *loader) readNamedFile(name Setting, generated bool) {
	if name.Text == "" {
		return
	}
	if file := l.files.Read(name.Text); file != nil {
		l.readConfig(file)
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
	if !name.IsPlaceholder() && !l.files.Node.Provides(name.Text) {
		l.Missing = append(l.Missing, name)
	}
}

// takesDropIns reports whether this minor acts on --config-dir.
func (l *loader) takesDropIns(dir Setting) bool {
	const alpha = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"
	switch {
	case l.Minor >= ConfigDirBeta || l.Minor >= ConfigDirAlpha && l.service.Sets(alpha):
		return true
	case !dir.IsSet():
	case l.Minor < ConfigDirAlpha:
		l.problems = append(l.problems, Problem{dir.Span, "--config-dir", fmt.Sprintf("Kubernetes %s has no --config-dir flag", l.Minor)})
	default:
		l.problems = append(l.problems, Problem{
			dir.Span, "--config-dir",
			fmt.Sprintf("on Kubernetes %s, --config-dir needs %s in the environment", l.Minor, alpha),
		})
	}
	return false
}

func (l *loader) applyFlags() {
	if l.Minor < EndpointField {
		l.ignoreEndpointField()
	}
	l.CgroupDriver = cmp.Or(l.flag("--cgroup-driver"), l.CgroupDriver)
	l.Endpoint = cmp.Or(l.flag("--container-runtime-endpoint"), l.Endpoint)
	l.ImageEndpoint = cmp.Or(l.flag("--image-service-endpoint"), l.ImageEndpoint)
	l.PauseImage = l.flag("--pod-infra-container-image")
	if flag := l.flag("--fail-cgroupv1"); flag.IsSet() {
		l.FailCgroupV1 = Switch{On: flag.Text != "false", Span: flag.Span}
	}
	if flag := l.flag("--allowed-unsafe-sysctls"); flag.IsSet() {
		l.setAllowlist(flag.Span, l.listFlag("--allowed-unsafe-sysctls"))
	}
	for _, item := range l.listFlag("--feature-gates") {
		name, value, _ := strings.Cut(item.Text, "=")
		on, _ := strconv.ParseBool(strings.TrimSpace(value))
		l.Gates[strings.TrimSpace(name)] = Switch{On: on, Span: item.Span}
	}
	for _, item := range l.listFlag("--node-labels") {
		name, value, _ := strings.Cut(item.Text, "=")
		l.Labels[name] = value
	}
}

func (l *loader) ignoreEndpointField() {
	if flag := l.flag("--container-runtime-endpoint"); l.Endpoint.Text != "" {
		l.Ignored = append(l.Ignored, Ignored{
			Span: l.Endpoint.Span, Name: "containerRuntimeEndpoint",
			Message:  fmt.Sprintf("the kubelet ignores containerRuntimeEndpoint before Kubernetes %s", EndpointField),
			Help:     "pass --container-runtime-endpoint instead",
			Doubtful: flag.Text == l.Endpoint.Text || !flag.IsSet() && !l.FlagsKnown && l.Endpoint.Text == DefaultEndpoint,
		})
	}
	l.Endpoint = Setting{}
}
