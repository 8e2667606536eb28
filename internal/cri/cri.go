// Package cri reads the settings that Kubernetes depends on, under whichever names a release has for them.
package cri

import (
	"cmp"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Settings is a view of one simulation. Its values are nil where a plugin is disabled.
type Settings struct {
	Result  *merge.Result
	Profile *profile.Profile
	// Runtimes are the handlers, sorted by name, including those that 1.x makes of its two old runtime tables.
	Runtimes []Runtime
	// DefaultName is the handler of a pod that names none, and DefaultSpan where it was chosen.
	DefaultName string
	DefaultSpan source.Span
}

// Runtime is a handler and its table.
type Runtime struct {
	Name  string
	Table *merge.Value
}

// UntrustedHandler runs the pods that are annotated as untrusted.
const UntrustedHandler = "untrusted"

// Of returns the view of a simulation.
func Of(result *merge.Result) *Settings {
	s := &Settings{Result: result, Profile: profile.Of(result.Release)}
	containerd := s.Get(keys.Runtime, "containerd")
	s.DefaultName, s.DefaultSpan = containerd.Get("default_runtime_name").Text(), containerd.Get("default_runtime_name").Span()
	for _, table := range containerd.Get("runtimes").Members() {
		s.Runtimes = append(s.Runtimes, Runtime{table.Name(), table})
	}
	if old := (Runtime{UntrustedHandler, containerd.Get("untrusted_workload_runtime")}); old.Type() != "" {
		s.put(old)
	}
	if old := (Runtime{"default", containerd.Get("default_runtime")}); old.Type() != "" {
		s.put(old)
		s.DefaultName, s.DefaultSpan = old.Name, old.Table.Span()
	}
	return s
}

func (s *Settings) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Runtimes, name, func(runtime Runtime, name string) int { return cmp.Compare(runtime.Name, name) })
}

func (s *Settings) put(runtime Runtime) {
	if at, found := s.find(runtime.Name); found {
		s.Runtimes[at] = runtime
	} else {
		s.Runtimes = slices.Insert(s.Runtimes, at, runtime)
	}
}

// Get returns a plugin's setting by its newest name, such as Get(keys.Images, "snapshotter").
func (s *Settings) Get(plugin string, names ...string) *merge.Value {
	return s.Lookup(append(append(make(merge.Key, 0, 8), "plugins", plugin), names...))
}

// Lookup returns a setting by its name in any config version.
func (s *Settings) Lookup(key merge.Key) *merge.Value {
	return s.Result.Config.Get(keys.In(s.Profile.ConfigVersion, key)...)
}

// Disabled returns the `disabled_plugins` entry that switches off CRI or one of its halves.
func (s *Settings) Disabled() (source.Span, bool) {
	for _, plugin := range []string{keys.CRI, keys.Runtime, keys.Images} {
		if span, disabled := s.Result.Disabled(plugin); disabled && s.Profile.HasPlugin(plugin) {
			return span, true
		}
	}
	return source.Span{}, false
}

// Runtime returns a handler by name; "" is the default one.
func (s *Settings) Runtime(name string) (Runtime, bool) {
	at, found := s.find(cmp.Or(name, s.DefaultName))
	if !found {
		return Runtime{}, false
	}
	return s.Runtimes[at], true
}

// Handlers returns the names of the runtimes.
func (s *Settings) Handlers() []string {
	names := make([]string, len(s.Runtimes))
	for i, runtime := range s.Runtimes {
		names[i] = runtime.Name
	}
	return names
}

// LostWrites returns the assignments to a handler's table that are not in effect, in load order.
func (s *Settings) LostWrites(handler string) []*merge.Write {
	var lost []*merge.Write
	for _, write := range s.Result.Writes {
		if write.Fate != merge.InEffect && HandlerOf(write.Moved) == handler {
			lost = append(lost, write)
		}
	}
	return lost
}

// HandlerOf returns the runtime whose table holds a key, under any plugin name, or "".
func HandlerOf(key merge.Key) string {
	if at := slices.Index(key, "runtimes"); at > 0 && at+1 < len(key) && key[0] == "plugins" {
		return key[at+1]
	}
	return ""
}

// SandboxImage returns the pause image.
func (s *Settings) SandboxImage() *merge.Value { return s.Get(keys.Images, "pinned_images", "sandbox") }

// Snapshotter returns the snapshotter of every runtime that names none.
func (s *Settings) Snapshotter() *merge.Value { return s.Get(keys.Images, "snapshotter") }

// Registry returns the registry table.
func (s *Settings) Registry() *merge.Value { return s.Get(keys.Images, "registry") }

// Socket returns the address on which the daemon serves gRPC, and so CRI.
func (s *Settings) Socket() *merge.Value { return s.Get(keys.GRPC, "address") }

// Type returns the runtime_type.
func (r Runtime) Type() string { return r.Table.Get("runtime_type").Text() }

// IsRunc reports whether the handler uses containerd's own shim. Its options then hold every key
// of that shim under the documented name, and nothing else.
func (r Runtime) IsRunc() bool { return r.Type() == profile.RuncType }

// HasOptions reports whether the handler has any option, written or default.
func (r Runtime) HasOptions() bool {
	options := r.Table.Get("options")
	return !options.Span().IsZero() || !r.IsRunc() && len(options.Members()) > 0 ||
		r.Name == "runc" && (r.Table.Span().IsZero() || r.Table.Get("sandboxer") != nil)
}

// SystemdCgroup returns that option of a runc handler.
func (r Runtime) SystemdCgroup() *merge.Value { return r.Table.Get("options", "SystemdCgroup") }

// Sandboxer returns the sandbox controller; 1.6 has no such setting.
func (r Runtime) Sandboxer() *merge.Value {
	return cmp.Or(r.Table.Get("sandboxer"), r.Table.Get("sandbox_mode"))
}
