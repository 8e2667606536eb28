package pod

import (
	"cmp"
	"maps"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/kube"
)

type sandbox struct {
	// Handler is what the kubelet sends; Runtime is what containerd picks for it, or "" if it has none.
	Handler     string     `json:"runtime_handler"`
	Runtime     string     `json:"runtime"`
	RuntimeType string     `json:"runtime_type"`
	Sandboxer   string     `json:"sandboxer"`
	Snapshotter string     `json:"snapshotter"`
	Namespaces  namespaces `json:"namespace_options"`
	Sysctls     []sysctl   `json:"sysctls"`
	Forwarded   []string   `json:"annotations_forwarded"`
	Dropped     []string   `json:"annotations_dropped"`
}

// mode is CRI's NamespaceMode.
type mode string

const (
	modePod       mode = "POD"
	modeContainer mode = "CONTAINER"
	modeNode      mode = "NODE"
)

type namespaces struct {
	Network mode `json:"network"`
	IPC     mode `json:"ipc"`
	PID     mode `json:"pid"`
	User    mode `json:"userns"`
}

type sysctl struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// From is "pod", "kubelet" or "containerd".
	From string `json:"from"`
}

func (p *planner) sandbox() sandbox {
	runtime, found := p.Manifests.RuntimeOf(p.workload, p.Settings)
	s := sandbox{
		Handler: p.Manifests.HandlerOf(p.workload), Runtime: runtime.Name, RuntimeType: runtime.Type(),
		Namespaces: p.namespaces(), Sysctls: p.sysctls(), Forwarded: []string{}, Dropped: []string{},
	}
	if found {
		s.Sandboxer = cmp.Or(runtime.Sandboxer().Text(), "podsandbox")
		s.Snapshotter = p.Settings.Snapshotter().Text()
		if own := runtime.Table.Get("snapshotter"); !own.Unused() {
			s.Snapshotter = cmp.Or(own.Text(), s.Snapshotter)
		}
	}
	for _, annotation := range p.workload.Annotations {
		if kube.Forwards(runtime, annotation.Key) {
			s.Forwarded = append(s.Forwarded, annotation.Key)
		} else {
			s.Dropped = append(s.Dropped, annotation.Key)
		}
	}
	return s
}

func (p *planner) namespaces() namespaces {
	w := p.workload
	n := namespaces{Network: modePod, IPC: modePod, PID: modeContainer, User: modeNode}
	if w.HostNetwork.On {
		n.Network = modeNode
	}
	if w.HostIPC.On {
		n.IPC = modeNode
	}
	if w.HostPID.On {
		n.PID = modeNode
	} else if w.ShareProcessNamespace.On {
		n.PID = modePod
	}
	if w.HostUsers.IsOff() && p.Kubelet.Enabled(kube.UserNamespaces) {
		n.User = modePod
	}
	return n
}

// sysctls lays the Pod's own over the kubelet's defaults, and those over what containerd adds.
func (p *planner) sysctls() []sysctl {
	w, byName := p.workload, map[string]sysctl{}
	set := func(name, value, from string) { byName[name] = sysctl{name, value, from} }
	if !w.HostNetwork.On && p.Settings.Get(keys.Runtime, "enable_unprivileged_ports").Bool() {
		set("net.ipv4.ip_unprivileged_port_start", "0", "containerd")
	}
	if !w.HostNetwork.On && p.Settings.Get(keys.Runtime, "enable_unprivileged_icmp").Bool() &&
		p.namespaces().User == modeNode {
		set("net.ipv4.ping_group_range", "0 2147483647", "containerd")
	}
	for _, written := range slices.Sorted(maps.Keys(p.Kubelet.DefaultSysctls)) {
		namespace := p.Kubelet.Minor.NamespaceOf(kube.Dotted(written))
		if _, shared := w.Sharing(namespace); p.Kubelet.Enabled(kube.DefaultPodSysctls) && namespace != kube.NodeLevel &&
			!shared.On {
			set(kube.Dotted(written), p.Kubelet.DefaultSysctls[written].Text, "kubelet")
		}
	}
	for _, own := range w.Sysctls {
		set(kube.Dotted(own.Name.Text), own.Value.Text, "pod")
	}
	final := []sysctl{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		final = append(final, byName[name])
	}
	return final
}
