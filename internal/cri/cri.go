// Package cri reads the values that Kubernetes depends on, under whichever names a release has for them.
package cri

import (
	"cmp"
	"iter"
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
	build := profile.Build{Rancher: result.RancherFork, Windows: result.Windows}
	s := &Settings{Result: result, Profile: profile.OfBuild(result.Release, build)}
	containerd := s.Get(keys.Runtime, "containerd")
	name := containerd.Get("default_runtime_name")
	s.DefaultName, s.DefaultSpan = name.Text(), name.Span()
	for _, table := range containerd.Get("runtimes").Members() {
		s.Runtimes = append(s.Runtimes, Runtime{table.Name(), table})
	}
	for _, old := range keys.OldRuntimeTables {
		runtime := Runtime{old.Handler, containerd.Get(old.Table)}
		if runtime.Type() == "" {
			continue
		}
		s.put(runtime)
		if runtime.Name != UntrustedHandler {
			s.DefaultName, s.DefaultSpan = runtime.Name, runtime.Table.Span()
		}
	}
	return s
}

// IsWindows reports whether the config is written for Windows.
func (s *Settings) IsWindows() bool { return s.Result.Windows }

func (s *Settings) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Runtimes, name, func(runtime Runtime, name string) int {
		return cmp.Compare(runtime.Name, name)
	})
}

func (s *Settings) put(runtime Runtime) {
	at, found := s.find(runtime.Name)
	if found {
		s.Runtimes[at] = runtime
	} else {
		s.Runtimes = slices.Insert(s.Runtimes, at, runtime)
	}
}

// Get returns a plugin's value by its newest name, such as Get(keys.Images, "snapshotter").
func (s *Settings) Get(plugin string, names ...string) *merge.Value {
	return s.Lookup(append(append(make(merge.Key, 0, 8), "plugins", plugin), names...))
}

// Lookup returns a value by its name in any config version.
func (s *Settings) Lookup(key merge.Key) *merge.Value {
	return s.Result.Config.Get(keys.In(s.Profile.ConfigVersion, key)...)
}

// Disabled returns the `disabled_plugins` entry that switches off CRI or one of its halves.
func (s *Settings) Disabled() (source.Span, bool) {
	for _, plugin := range []string{keys.CRI, keys.Runtime, keys.Images} {
		span, disabled := s.Result.Disabled(plugin)
		if disabled && s.Profile.HasPlugin(plugin) {
			return span, true
		}
	}
	return source.Span{}, false
}

// Enabled reports whether CRI is meant to run, so that its values matter.
func (s *Settings) Enabled() bool {
	_, disabled := s.Disabled()
	return !disabled
}

// Proxies returns the names of the enabled proxy plugins that have, or may have, a type such as "snapshot".
func (s *Settings) Proxies(kind string) []string {
	var names []string
	wanted := s.Profile.ProxyType(kind)
	for _, proxy := range s.Result.Config.Get("proxy_plugins").Members() {
		written := proxy.Get("type")
		fits := written.HasPlaceholder() || wanted != "" && s.Profile.ProxyType(written.Text()) == wanted
		_, disabled := s.Result.Disabled(wanted + "." + proxy.Name())
		if fits && !disabled {
			names = append(names, proxy.Name())
		}
	}
	return names
}

// Items yields each string of a list with its place.
func Items(list *merge.Value) iter.Seq2[string, source.Span] {
	return func(yield func(string, source.Span) bool) {
		places := map[string]source.Span{}
		for _, write := range list.Writes() {
			written, _ := write.Data.([]any)
			for i, item := range written {
				name, isText := item.(string)
				if isText && i < len(write.Items) {
					// Migration turns the short plugin names of a version 1 file into full ones.
					places[keys.FullName(name)], places[name] = write.Items[i], write.Items[i]
				}
			}
		}
		for _, text := range list.Strings() {
			if !yield(text, cmp.Or(places[text], list.Span())) {
				return
			}
		}
	}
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

// HandlerOf returns the runtime whose table holds a key, under any plugin name, or "".
func HandlerOf(key merge.Key) string {
	at := slices.Index(key, "runtimes")
	if at > 0 && at+1 < len(key) && key[0] == "plugins" {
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

// Sandboxer returns the sandbox controller; 1.6 has no such key.
func (r Runtime) Sandboxer() *merge.Value {
	return cmp.Or(r.Table.Get("sandboxer"), r.Table.Get("sandbox_mode"))
}
