package kube

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// Setting is a string and the place where it was written.
type Setting systemd.Word

// IsSet reports whether the setting was written, even if as the empty string.
func (s Setting) IsSet() bool { return !s.Span.IsZero() }

// IsPlaceholder reports whether a template has yet to fill in the text.
func (s Setting) IsPlaceholder() bool {
	return tomldoc.HasPlaceholder(s.Text) || strings.Contains(s.Text, "$(")
}

// Switch is a boolean and the place where it was written.
type Switch struct {
	On   bool
	Span source.Span
}

// IsOff reports whether the switch was written as false.
func (s Switch) IsOff() bool { return !s.On && !s.Span.IsZero() }

// Pair is a member of a map of strings.
type Pair struct {
	Key string
	Setting
}

// Pairs is a map of strings, sorted by key.
type Pairs []Pair

// Get returns the value of a key, which is not set if the key is absent.
func (p Pairs) Get(key string) Setting {
	at, found := slices.BinarySearchFunc(p, key, func(pair Pair, key string) int { return strings.Compare(pair.Key, key) })
	if !found {
		return Setting{}
	}
	return p[at].Setting
}

// Problem is text that Kubernetes cannot decode.
type Problem struct {
	Span source.Span
	// Field is the name of the field at fault, or "" for a file that does not parse.
	Field, Message string
}

// Workload is a Pod, or an object that makes Pods.
type Workload struct {
	Kind, Namespace string
	Name            Setting
	// Extent is the part of the file that holds the object, and every span below.
	Extent source.Span

	Annotations, NodeSelector, Overhead Pairs
	RuntimeClass, OS                    Setting
	// Steered says that a node name or a required node affinity narrows the choice of nodes.
	Steered                                                         bool
	HostNetwork, HostIPC, HostPID, HostUsers, ShareProcessNamespace Switch
	OverheadSpan, SysctlsSpan                                       source.Span
	Sysctls                                                         []Sysctl
	// Claims is the place of the Pod's resourceClaims, if it has any.
	Claims source.Span
	// Containers are in starting order.
	Containers []Container
}

// String names the workload in a sentence, such as "Deployment shop/web".
func (w *Workload) String() string {
	if w.Namespace == "" {
		return w.Kind + " " + w.Name.Text
	}
	return w.Kind + " " + w.Namespace + "/" + w.Name.Text
}

// Pods names what runs, in a sentence: the Pod itself, or the Pods of the workload.
func (w *Workload) Pods() string {
	if w.Kind == "Pod" {
		return w.String()
	}
	return "the Pods of " + w.String()
}

// Holds reports whether the span lies in the workload's part of its file.
func (w *Workload) Holds(span source.Span) bool {
	return span.File == w.Extent.File && w.Extent.Start <= span.Start && span.Start < w.Extent.End
}

// Windows returns the setting that sends the Pod to Windows nodes, if there is one.
func (w *Workload) Windows() Setting {
	for _, os := range []Setting{w.OS, w.NodeSelector.Get(osLabel)} {
		if os.Text == "windows" {
			return os
		}
	}
	return Setting{}
}

// Sysctl is an entry of a Pod's list of sysctls.
type Sysctl struct {
	Name, Value Setting
	// WrongType is what the value is, such as "a number", if it is neither a string nor null.
	WrongType string
}

// Container is a container of a Pod.
type Container struct {
	Name       string
	Image      Setting
	PullPolicy string
	Init       bool
	Privileged Switch
	// Sysctls is the place of a `sysctls` key, which no container has.
	Sysctls source.Span
}

// RuntimeClass maps a name that Pods use to a handler of the node's runtime.
type RuntimeClass struct {
	Name, Handler          Setting
	NodeSelector, Overhead Pairs
}

// Policy is the Pod Security level that a namespace enforces.
type Policy struct{ Level, Version Setting }

// Manifests are the objects of some files.
type Manifests struct {
	Workloads []*Workload
	Classes   []*RuntimeClass
	// Policies are by namespace.
	Policies map[string]Policy
	Problems []Problem
	// Objects counts the documents that have a kind, whichever it is.
	Objects int

	classByName map[string]*RuntimeClass
}

// ClassOf returns the RuntimeClass that a workload names, or nil if it names none or the files lack it.
func (m *Manifests) ClassOf(w *Workload) *RuntimeClass {
	if w.RuntimeClass.Text == "" {
		return nil
	}
	return m.classByName[w.RuntimeClass.Text]
}
