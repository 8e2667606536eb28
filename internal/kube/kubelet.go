package kube

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/merge/source"
)

// Layout is the installer whose files a node has.
type Layout string

// The layouts. Each installer writes its files when the node first joins or starts.
const (
	OtherLayout Layout = ""
	Kubeadm     Layout = "kubeadm"
	EKS         Layout = "EKS"
	K3s         Layout = "k3s"
)

// DefaultEndpoint is the socket that the kubelet dials unless told otherwise.
const DefaultEndpoint = "unix:///run/containerd/containerd.sock"

const osLabel = "kubernetes.io/os"

// Kubelet is the configuration on which a node's kubelet acts.
type Kubelet struct {
	// Minor is Assumed unless MinorStated.
	Minor       Minor
	MinorStated bool
	Kernel      Kernel

	// Found is the top of the first file that configures a kubelet; zero if the tree has none.
	Found  source.Span
	Layout Layout
	// Files are the config files in the order of reading.
	Files []*source.File
	// ConfigKnown says that no config file is missing, so what is not set has its default.
	// FlagsKnown says the same of the command line.
	ConfigKnown, FlagsKnown bool

	CgroupDriver, Endpoint, ImageEndpoint, PauseImage Setting
	FailCgroupV1                                      Switch
	// AllowlistSpan is the key or flag that gave Allowlist.
	AllowlistSpan  source.Span
	Allowlist      []Setting
	Gates          map[string]Switch
	DefaultSysctls map[string]Setting
	Labels         map[string]string

	// Dropped are allowlist items that were written and do not count.
	Dropped []Dropped
	// Problems stop the kubelet from starting.
	Problems []Problem
	// Missing are files and directories that a flag names and the tree lacks.
	Missing []Setting
	Ignored []Ignored
	// Removed are flags and gates that stop the kubelet of this minor, and not that of an older one.
	Removed []Problem
	// Service is the unit that starts the kubelet.
	Service *systemd.Service
}

// Dropped is an allowlist item that does not reach the kubelet.
type Dropped struct {
	Item Setting
	// By is the key or flag that replaced its list; zero if it was never read.
	By source.Span
}

// Ignored is a file or a key that the kubelet ignores.
type Ignored struct {
	Span                source.Span
	Name, Message, Help string
	// Doubtful says that the files cannot tell whether it is a mistake.
	Doubtful bool
}

// Enabled reports whether a feature gate is on.
func (k *Kubelet) Enabled(gate Gate) bool {
	written, set := k.Gates[gate.Name]
	switch {
	case k.Minor < gate.alpha:
		return false
	case set && k.Minor < gate.locked:
		return written.On
	default:
		return k.Minor >= gate.on
	}
}

// Allows reports whether the kubelet admits a Pod that sets the dotted name in a namespace of its own.
func (k *Kubelet) Allows(name string) bool {
	if safe, listed := Safe(name); listed && k.Minor >= safe.Since && !k.Kernel.Before(safe.Kernel) {
		return true
	}
	return slices.ContainsFunc(k.Allowlist, func(item Setting) bool {
		return item.IsPlaceholder() || PatternCovers(item.Text, name)
	})
}

// BadAllowlistItems returns the items for which the kubelet refuses to start.
func (k *Kubelet) BadAllowlistItems() []Setting {
	return slices.DeleteFunc(slices.Clone(k.Allowlist), func(item Setting) bool {
		prefix := strings.TrimSuffix(Dotted(item.Text), "*")
		return item.IsPlaceholder() || IsSysctlPattern(item.Text) && k.Minor.NamespaceOf(prefix) != NodeLevel
	})
}

// SocketOf returns the path that an endpoint names, and whether the kubelet can dial it as meant.
// In unix://run/x the kubelet takes "run" for a host name, and dials /x.
func SocketOf(endpoint string) (string, bool) {
	socket, hasScheme := strings.CutPrefix(endpoint, "unix:")
	hasHost := hasScheme && strings.HasPrefix(socket, "//") && !strings.HasPrefix(socket, "///")
	return path.Join("/", socket), !hasHost && !strings.Contains(socket, "://")
}

// Fit says whether the scheduler may put a Pod on a node. A higher one is less likely.
type Fit int

// The fits.
const (
	Fits Fit = iota
	// MayFit means that it depends on labels that the tree does not show.
	MayFit
	Elsewhere
)

// Fit compares the selectors of a workload and of its class, which may be nil, with the node's labels.
func (k *Kubelet) Fit(w *Workload, class *RuntimeClass) Fit {
	fit := k.Selects(w.NodeSelector)
	if class != nil {
		fit = max(fit, k.Selects(class.NodeSelector))
	}
	switch {
	case w.Windows().IsSet():
		return Elsewhere
	case w.Steered:
		return max(fit, MayFit)
	default:
		return fit
	}
}

// Selects compares a node selector with the node's labels.
func (k *Kubelet) Selects(selector Pairs) Fit {
	fit := Fits
	for _, want := range selector {
		have, known := k.Labels[want.Key]
		if strings.TrimPrefix(want.Key, "beta.") == osLabel {
			have, known = "linux", true
		}
		if !known || want.IsPlaceholder() || (Setting{Text: have}).IsPlaceholder() {
			fit = MayFit
		} else if have != want.Text {
			return Elsewhere
		}
	}
	return fit
}
