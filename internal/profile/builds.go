package profile

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// Build says how a daemon differs from upstream's Linux build of its release, which is the zero value.
type Build struct {
	// Rancher is the fork inside k3s and RKE2.
	Rancher bool
	Windows bool
}

const (
	criPlugin     = PluginPrefix + "grpc.v1.cri"
	runtimePlugin = PluginPrefix + "cri.v1.runtime"
	imagesPlugin  = PluginPrefix + "cri.v1.images"
)

// overlay changes a new profile into that of a build.
func (p *Profile) overlay(build Build) {
	if build.Rancher {
		p.addRancher()
	}
	if build.Windows {
		p.addWindows()
	}
	p.Plugins = p.Root.Member("plugins")
}

// addRancher adds the rewriting of image names, and two snapshotters whose keys are not checked.
func (p *Profile) addRancher() {
	for _, plugin := range []string{criPlugin, imagesPlugin} {
		rewrite := &Field{Name: "rewrite", Kind: Map, Elem: &Field{Kind: String, Default: ""}, Optional: true}
		p.Root = p.Root.with(rewrite, "plugins", plugin, "registry", "mirrors", "*")
	}
	for _, name := range []string{"fuse-overlayfs", "stargz"} {
		table := &Field{Name: PluginPrefix + "snapshotter.v1." + name, Kind: Map, Elem: &Field{Kind: Free}, Optional: true}
		p.Root = p.Root.with(table, "plugins")
	}
}

// addWindows follows defaults_windows.go and config_windows.go, for a system on drive C.
func (p *Profile) addWindows() {
	const data, programs = `C:\ProgramData\containerd\`, `C:\Program Files\containerd\`
	const pipe, process = `\\.\pipe\containerd-containerd`, "runhcs-wcow-process"
	p.setDefault(data+"root", "root")
	p.setDefault(data+"state", "state")
	p.setDefault(pipe, "plugins", PluginPrefix+"server.v1.grpc", "address")
	p.setDefault(pipe+".ttrpc", "plugins", PluginPrefix+"server.v1.ttrpc", "address")
	p.setDefault(pipe, "grpc", "address")
	p.setDefault([]any{"windows", "windows-lcow"}, "plugins", PluginPrefix+"service.v1.diff-service", "default")
	p.setDefault("windows", "plugins", imagesPlugin, "snapshotter")
	p.setDefault("windows", "plugins", criPlugin, "containerd", "snapshotter")
	for _, plugin := range []string{criPlugin, runtimePlugin} {
		p.setDefault(programs+`cni\bin`, "plugins", plugin, "cni", "bin_dir")
		p.setDefault([]any{programs + `cni\bin`}, "plugins", plugin, "cni", "bin_dirs")
		p.setDefault(programs+`cni\conf`, "plugins", plugin, "cni", "conf_dir")
		p.setDefault(process, "plugins", plugin, "containerd", "default_runtime_name")
		if runtimes := p.Root.At(tomldoc.Key{"plugins", plugin, "containerd", "runtimes"}); runtimes != nil {
			own := &Field{Name: runtimes.Name, Kind: Map, Elem: runtimes.Elem}
			for _, handler := range []string{"runhcs-wcow-hypervisor", process} {
				entry := runtimes.Elem.with(&Field{Name: "runtime_type", Default: "io.containerd.runhcs.v1"})
				entry.Name = handler
				own = own.with(entry)
			}
			p.Root = p.Root.with(own, "plugins", plugin, "containerd")
		}
	}
	for _, name := range []string{"windows", "windows-lcow", "cimfs"} {
		p.added = append(p.added, PluginPrefix+"snapshotter.v1."+name, PluginPrefix+"differ.v1."+name)
	}
}

// setDefault changes the default of a key that the release has, unless that is left empty.
func (p *Profile) setDefault(value any, key ...string) {
	if field := p.Root.At(key); field != nil && !tomldoc.IsZero(field.Default) {
		changed := *field
		changed.Default = value
		p.Root = p.Root.with(&changed, key[:len(key)-1]...)
	}
}

// with returns a copy of f that has a member in the table at a key, if there is such a table. The name "*"
// stands for the shape of a map's entries.
func (f *Field) with(member *Field, key ...string) *Field {
	copied := *f
	switch {
	case len(key) == 0:
	case key[0] == "*":
		copied.Elem = f.Elem.with(member, key[1:]...)
		return &copied
	case f.Member(key[0]) == nil:
		return f
	default:
		member = f.Member(key[0]).with(member, key[1:]...)
	}
	copied.Members = append(slices.DeleteFunc(slices.Clone(f.Members), func(other *Field) bool {
		return other.Name == member.Name
	}), member)
	slices.SortFunc(copied.Members, func(a, b *Field) int { return strings.Compare(a.Name, b.Name) })
	return &copied
}
