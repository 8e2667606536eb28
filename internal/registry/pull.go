// Package registry works out where CRI pulls images from: the pull path, certs.d and its
// hosts.toml files, and the inline mirrors that came before them.
package registry

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
)

// Puller is how one node pulls. It serves one goroutine.
type Puller struct {
	// Transfer is set if pulls go through the transfer service.
	Transfer bool
	// LocalBecause are the settings that rule the transfer service out, though nobody asked for local pull.
	LocalBecause []*merge.Value
	ConfigPath   *merge.Value
	// Roots are the directories in which pulls look for a registry's folder.
	Roots []string

	settings *cri.Settings
	files    *nodefiles.Reader
	folders  map[string]*Folder
}

// PullerOf returns the pull setup of a simulated node.
func PullerOf(settings *cri.Settings, node merge.Node, tree *nodefs.Tree) *Puller {
	p := &Puller{
		ConfigPath: settings.Registry().Get("config_path"),
		settings:   settings, files: &nodefiles.Reader{Node: node, Tree: tree}, folders: map[string]*Folder{},
	}
	images := settings.Result.Config.Get("plugins", keys.Images)
	if images != nil && p.has(profile.PullsThroughTransfer) && !images.Get("use_local_image_pull").Bool() {
		p.LocalBecause = localOnly(images)
		p.Transfer = len(p.LocalBecause) == 0
	}
	if text := p.ConfigPath.Text(); text != "" && p.Transfer {
		p.Roots = []string{text}
	} else if text != "" {
		p.Roots = strings.Split(text, ":")
	}
	return p
}

func localOnly(images *merge.Value) []*merge.Value {
	const transferDownloads = 3
	var found []*merge.Value
	for _, member := range images.Members() {
		switch name := member.Name(); {
		case member.HasPlaceholder():
		case name == "disable_snapshot_annotations" && !member.Bool(),
			(name == "discard_unpacked_layers" || name == "image_pull_with_sync_fs") && member.Bool(),
			name == "max_concurrent_downloads" && member.Int() != transferDownloads:
			found = append(found, member)
		}
	}
	for _, name := range []string{"mirrors", "configs", "auths"} {
		if table := images.Get("registry", name); len(table.Members()) > 0 {
			found = append(found, table)
		}
	}
	return found
}

func (p *Puller) has(behaviour profile.Range) bool { return behaviour.Has(p.settings.Result.Release) }

// Err returns the first error in reading the tree. It names the file.
func (p *Puller) Err() error { return p.files.Err }

// AnyDomain stands for the registries that have no folder or mirror of their own.
const AnyDomain = "REGISTRY"

// Domains returns the registries that have a folder or an inline mirror, sorted.
func (p *Puller) Domains() []string {
	var domains []string
	for _, mirror := range p.settings.Registry().Get("mirrors").Members() {
		domains = append(domains, DomainOf(mirror.Name()))
	}
	for _, root := range p.Roots {
		for _, folder := range p.Root(root).Folders {
			domains = append(domains, DomainOf(folder.Name()))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(domains)))
}

// DomainOf returns the registry that a folder or a mirror is named after.
func DomainOf(name string) string {
	if name == DefaultFolder || name == "*" {
		return AnyDomain
	}
	rest, hasPort := strings.CutSuffix(name, "_")
	if at := strings.LastIndexByte(rest, '_'); hasPort && at > 0 {
		return rest[:at] + ":" + rest[at+1:]
	}
	return name
}

// Verifiers returns the bin_dir of the image verifier plugin if the node is meant to verify images: the tree
// has programs there, or the config names a directory of its own. Only transfer pull runs them.
func (p *Puller) Verifiers() (dir *merge.Value, programs []string) {
	dir = p.settings.Result.Config.Get("plugins", "io.containerd.image-verifier.v1.bindir", "bin_dir")
	if dir.Text() == "" {
		return nil, nil
	}
	for _, name := range p.namesIn(dir.Text()) {
		programs = append(programs, path.Join(dir.Text(), name))
	}
	if len(programs) == 0 && dir.Text() == "/opt/containerd/image-verifier/bin" {
		return nil, nil
	}
	return dir, programs
}
