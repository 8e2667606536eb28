package kube

// Verdict is the first reason for which a sysctl is refused before it reaches the runtime.
type Verdict int

// The verdicts.
const (
	Admitted Verdict = iota
	// Unjudged is a placeholder, or a sysctl of a Windows Pod.
	Unjudged
	BadName
	// SharedWithHost lies in a namespace that the Pod shares with the node.
	SharedWithHost
	NotNamespaced
	NotAllowed
)

// Sharing returns the field by which the Pod shares a namespace with the node. The Switch is
// on if it does, and has no place if that is so by default.
func (w *Workload) Sharing(namespace Namespace) (string, Switch) {
	switch namespace {
	case Network, UTS:
		return "hostNetwork", w.HostNetwork
	case IPC:
		return "hostIPC", w.HostIPC
	case User:
		return "hostUsers", Switch{On: !w.HostUsers.IsOff(), Span: w.HostUsers.Span}
	default:
		return "", Switch{}
	}
}

// Judge is the program that refuses a Pod.
type Judge string

// The judges, in the order in which they see a Pod.
const (
	ByAPIServer Judge = "the API server"
	ByKubelet   Judge = "the kubelet"
	ByRuntime   Judge = "runc"
)

// HostSysctlJudge returns who refuses a sysctl in a namespace that the Pod shares with the node.
func (m Minor) HostSysctlJudge(namespace Namespace) Judge {
	switch {
	case namespace == UTS:
		return ByRuntime
	case namespace == User || m < HostSysctlValidation:
		return ByKubelet
	default:
		return ByAPIServer
	}
}

// HostAccess returns the host namespaces that the Pod asks for, by field name.
func (w *Workload) HostAccess() Pairs {
	var fields Pairs
	add := func(name string, field Switch) {
		if field.On {
			fields = append(fields, Pair{name, Setting{Text: "true", Span: field.Span}})
		}
	}
	add("hostIPC", w.HostIPC)
	add("hostNetwork", w.HostNetwork)
	add("hostPID", w.HostPID)
	return fields
}

// Judge gives the verdict of the API server and the kubelet on one sysctl.
func (k *Kubelet) Judge(w *Workload, sysctl Sysctl) Verdict {
	name := Dotted(sysctl.Name.Text)
	namespace := k.Minor.NamespaceOf(name)
	switch _, shared := w.Sharing(namespace); {
	case sysctl.Name.IsPlaceholder() || w.Windows().IsSet():
		return Unjudged
	case !IsSysctlName(sysctl.Name.Text):
		return BadName
	case shared.On:
		return SharedWithHost
	case namespace == NodeLevel && (!HasIPCPrefix(name) || !k.Allows(name)):
		return NotNamespaced
	case !k.Allows(name):
		return NotAllowed
	default:
		return Admitted
	}
}
