// Package registry works out where CRI pulls images from: the pull path, certs.d and its
// hosts.toml files, and the inline mirrors that came before them.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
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
	node     merge.Node
	tree     *nodefs.Tree
	parsed   map[string]*HostsFile
}

// PullerOf returns the pull setup of a simulated node.
func PullerOf(settings *cri.Settings, node merge.Node, tree *nodefs.Tree) *Puller {
	p := &Puller{ConfigPath: settings.Registry().Get("config_path"), settings: settings, node: node, tree: tree, parsed: map[string]*HostsFile{}}
	if images := settings.Result.Config.Get("plugins", keys.Images); images != nil &&
		profile.PullsThroughTransfer.Has(settings.Result.Release) && !images.Get("use_local_image_pull").Bool() {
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

// HostsIn returns the hosts.toml of a registry's folder, or nil if there is none or it is empty.
func (p *Puller) HostsIn(dir string) (*HostsFile, error) {
	if hosts, done := p.parsed[dir]; done {
		return hosts, nil
	}
	name := path.Join(dir, "hosts.toml")
	resolved, data, err := p.tree.ReadFile(name)
	var hosts *HostsFile
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, nodefs.ErrNotDir) || err == nil && len(data) == 0:
	case err != nil:
		return nil, fmt.Errorf("%s: %w", p.node.Source(name, nil).Name, err)
	default:
		if hosts, err = ParseHosts(p.node.Source(resolved, data), p.settings.Result.Release); err != nil {
			return nil, err
		}
	}
	p.parsed[dir] = hosts
	return hosts, nil
}

// Route is the way that a pull from one registry takes.
type Route struct {
	// Hosts are in the order in which they are tried.
	Hosts []Host
	// Source says in a few words where they come from.
	Source string
}

// Host is one address that a pull tries.
type Host struct {
	URL string
	// Resolves is set if the host is asked for tags, Pulls if it is asked for content.
	Resolves, Pulls bool
	// HasAuth is set if the config holds credentials for the host.
	HasAuth bool
	// Span is zero for the registry itself, where nothing names it.
	Span source.Span
}

// Route returns the hosts that a pull from a registry tries.
func (p *Puller) Route(domain string) (Route, error) {
	if len(p.Roots) == 0 {
		return p.inlineRoute(domain), nil
	}
	direct := []Host{p.host(directURL(domain), source.Span{})}
	dir := p.folderOf(domain)
	if dir == "" {
		return Route{direct, "no folder for it in " + strings.Join(p.Roots, " or ")}, nil
	}
	hosts, err := p.HostsIn(dir)
	switch {
	case err != nil:
		return Route{}, err
	case hosts == nil:
		return Route{direct, dir + ", which has no hosts.toml"}, nil
	case hosts.Invalid != nil:
		return Route{direct, "containerd drops " + hosts.Source.Name + ": " + hosts.Invalid.Message}, nil
	}
	route := Route{Source: hosts.Source.Name}
	for _, entry := range hosts.Entries() {
		host := direct[0]
		if entry.Written != "" {
			host = p.host(entry.URL, entry.Span)
			host.URL, host.Resolves, host.Pulls = cmp.Or(host.URL, entry.Written), entry.Can("resolve"), entry.Can("pull")
		}
		route.Hosts = append(route.Hosts, host)
	}
	return route, nil
}

func (p *Puller) folderOf(domain string) string {
	names := []string{domain}
	if name, port := SplitPort(domain); port != "" {
		names = []string{name + "_" + port + "_", domain}
	}
	if profile.ReadsDefaultHostDir.Has(p.settings.Result.Release) {
		names = append(names, "_default")
	}
	for _, root := range p.Roots {
		for _, name := range names {
			if dir := path.Join(root, name); p.tree.Exists(dir) {
				return dir
			}
		}
	}
	return ""
}

func directURL(domain string) url.URL {
	direct := url.URL{Scheme: "https", Host: apiHost(domain), Path: "/v2"}
	if isLocal(domain) {
		direct.Scheme = "http"
	}
	return direct
}

func (p *Puller) host(address url.URL, span source.Span) Host {
	host := Host{URL: address.String(), Resolves: true, Pulls: true, Span: span}
	for name := range p.Credentials() {
		host.HasAuth = host.HasAuth || name == address.Host
	}
	return host
}

// Credentials yields each table of credentials with the host for which containerd uses it.
func (p *Puller) Credentials() func(yield func(string, *merge.Value) bool) {
	return func(yield func(string, *merge.Value) bool) {
		for _, config := range p.settings.Registry().Get("configs").Members() {
			if auth := config.Get("auth"); auth != nil && !yield(config.Name(), auth) {
				return
			}
		}
		for _, auth := range p.settings.Registry().Get("auths").Members() {
			host := auth.Name()
			if parsed, err := url.Parse(host); err == nil && parsed.Scheme != "" {
				host = parsed.Host
			}
			if !yield(host, auth) {
				return
			}
		}
	}
}

// EndpointURL returns what containerd makes of an inline mirror's endpoint. Only an empty path becomes /v2.
func EndpointURL(endpoint string) (url.URL, error) {
	if host, _, _ := strings.Cut(endpoint, "/"); !strings.Contains(endpoint, "://") {
		endpoint = directURL(host).Scheme + "://" + endpoint
	}
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return url.URL{}, err
	}
	return url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: cmp.Or(parsed.Path, "/v2")}, nil
}

func (p *Puller) inlineRoute(domain string) Route {
	mirrors := p.settings.Registry().Get("mirrors")
	mirror := cmp.Or(mirrors.Get(domain), mirrors.Get("*"))
	route, named := Route{Source: "config_path is empty, and no mirror is set"}, false
	if mirror != nil {
		route.Source = keys.Short(mirror.Key())
	}
	for _, endpoint := range mirror.Get("endpoint").Strings() {
		address, err := EndpointURL(endpoint)
		if err != nil {
			return Route{Source: route.Source + " has an endpoint that is not a URL, so the pull fails"}
		}
		route.Hosts, named = append(route.Hosts, p.host(address, mirror.Get("endpoint").Span())), named || address.Host == domain
	}
	if !named {
		route.Hosts = append(route.Hosts, p.host(directURL(domain), source.Span{}))
	}
	return route
}
