package kube

import (
	"cmp"
	"path"
	"slices"

	"ctrdlint/internal/cri"
)

// UntrustedAnnotation sends a Pod to the handler named untrusted.
const UntrustedAnnotation = "io.kubernetes.cri.untrusted-workload"

// Untrusted returns the annotation that marks the Pod as untrusted, if it does.
func (w *Workload) Untrusted() Setting {
	if annotation := w.Annotations.Get(UntrustedAnnotation); annotation.Text == "true" {
		return annotation
	}
	return Setting{}
}

// HandlerOf returns the runtime_handler that the kubelet sends for a workload; "" asks for the
// default. A class that the files lack is taken to be named after its handler, as most are.
func (m *Manifests) HandlerOf(w *Workload) string {
	if class := m.ClassOf(w); class != nil {
		return class.Handler.Text
	}
	return w.RuntimeClass.Text
}

// RuntimeOf returns the runtime that containerd picks for a workload.
func (m *Manifests) RuntimeOf(w *Workload, settings *cri.Settings) (cri.Runtime, bool) {
	if w.Untrusted().IsSet() {
		return settings.Runtime(cmp.Or(m.HandlerOf(w), cri.UntrustedHandler))
	}
	return settings.Runtime(m.HandlerOf(w))
}

// Users maps each class to the workloads that name it.
func (m *Manifests) Users() map[*RuntimeClass][]*Workload {
	users := map[*RuntimeClass][]*Workload{}
	for _, w := range m.Workloads {
		class := m.ClassOf(w)
		users[class] = append(users[class], w)
	}
	return users
}

// Forwards reports whether a runtime's pod_annotations let an annotation through to the OCI spec.
func Forwards(runtime cri.Runtime, annotation string) bool {
	return slices.ContainsFunc(runtime.Table.Get("pod_annotations").Strings(), func(pattern string) bool {
		matched, _ := path.Match(pattern, annotation) // To containerd a malformed pattern matches nothing.
		return matched
	})
}

// The cgroup drivers.
const (
	Systemd  = "systemd"
	Cgroupfs = "cgroupfs"
)

// DriverOf returns the cgroup driver of a runc runtime.
func DriverOf(runtime cri.Runtime) string {
	if runtime.SystemdCgroup().Bool() {
		return Systemd
	}
	return Cgroupfs
}

// ReportingRuntime returns the runtime whose cgroup driver containerd reports to the kubelet.
func ReportingRuntime(settings *cri.Settings) (cri.Runtime, bool) {
	preferred, _ := settings.Runtime("")
	for _, runtime := range append([]cri.Runtime{preferred}, settings.Runtimes...) {
		if runtime.IsRunc() && runtime.HasOptions() {
			return runtime, true
		}
	}
	return cri.Runtime{}, false
}
