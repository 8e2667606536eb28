package registry

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/source"
)

// Route is the way that a pull from one registry takes.
type Route struct {
	// Hosts are in the order in which they are tried.
	Hosts []Host
	// Source says in a few words where they come from, and File is the hosts.toml if they come from one.
	Source string
	File   *HostsFile

	faults []Fault
}

// Host is one address that a pull tries.
type Host struct {
	// URL has the scheme that is tried first. FallsBack says that plain HTTP follows if the host has no TLS.
	URL       string
	FallsBack bool
	// Resolves is set if the host is asked for tags, Pulls if it is asked for content.
	Resolves, Pulls bool
	// HasAuth is set if the config holds credentials for the host.
	HasAuth bool
	// Span is zero for the registry itself, where nothing names it.
	Span source.Span
	// Entry has the host's keys in File; it is nil without one.
	Entry *Entry

	name string
}

// Faults returns what goes wrong when an image is pulled by this route.
func (r Route) Faults(image Image) []Fault {
	return slices.DeleteFunc(slices.Clone(r.faults), func(fault Fault) bool {
		return fault.Kind == NoResolver && image.Digest != ""
	})
}

// Route returns the hosts that a pull from a registry tries.
func (p *Puller) Route(domain string) (Route, error) {
	var route Route
	if len(p.Roots) == 0 && !p.Transfer {
		route = p.inlineRoute(domain)
	} else {
		route = p.folderRoute(domain)
	}
	for _, host := range route.Hosts {
		route.faults = append(route.faults, p.credentialFaults(host.name)...)
	}
	return route, p.Err()
}

func (p *Puller) folderRoute(domain string) Route {
	dir, fault := p.findFolder(domain)
	switch {
	case fault != nil:
		return Route{Source: fault.Problem, faults: []Fault{*fault}}
	case len(p.Roots) == 0:
		return Route{Hosts: []Host{p.direct(domain, false)}, Source: noMirror}
	case dir == "":
		return Route{Hosts: []Host{p.direct(domain, false)}, Source: "no folder for it in " + strings.Join(p.Roots, " or ")}
	}
	folder := p.folder(dir)
	route := Route{faults: p.FaultsOf(folder)}
	if !folder.UsesHosts() {
		route.Hosts = []Host{p.direct(domain, slices.ContainsFunc(folder.Names, IsCertificateName))}
		route.Source = dir + ", which has no hosts.toml"
		if folder.Hosts != nil {
			route.Source = "containerd drops " + folder.Hosts.Source.Name + ": " + folder.Hosts.Invalid.Message
		}
		return route
	}
	route.Source, route.File = folder.Hosts.Source.Name, folder.Hosts
	for _, entry := range folder.Hosts.Entries() {
		host := p.direct(domain, entry.hasTLS())
		if !folder.Hosts.isDirect(entry) {
			host = p.host(entry.URL, entry.Span, entry.hasTLS())
			host.URL = cmp.Or(host.URL, entry.Written)
			host.Resolves = entry.Resolves()
			host.Pulls = entry.Can("pull") || p.has(profile.FetchesFromEveryHost)
		}
		host.Entry = entry
		route.Hosts = append(route.Hosts, host)
	}
	return route
}

// findFolder returns the first of a registry's folders that exists, or "".
func (p *Puller) findFolder(domain string) (string, *Fault) {
	names := []string{domain}
	if name, port := SplitPort(domain); port != "" {
		names = []string{name + "_" + port + "_", domain}
	}
	if p.has(profile.ReadsDefaultHostDir) {
		names = append(names, DefaultFolder)
	}
	for _, root := range p.Roots {
		for _, name := range names {
			dir := path.Join("/", root, name)
			switch _, mode, err := p.files.Tree.Resolve(dir); {
			case errors.Is(err, nodefs.ErrNotDir):
				return "", new(p.notAFolder(root, p.ConfigPath.Span()))
			case err == nil && !mode.IsDir():
				return "", new(p.notAFolder(dir, p.top(dir)))
			case err == nil:
				return dir, nil
			}
		}
	}
	return "", nil
}

// isDirect reports whether an entry stands for the registry itself, with every capability.
func (h *HostsFile) isDirect(entry *Entry) bool {
	return entry == h.Server && entry.URL.Host == "" && !entry.IsUnknown
}

// Resolves reports whether the host is asked for tags, which takes two capabilities.
func (e *Entry) Resolves() bool { return e.Can("resolve") && e.Can("pull") }

func (e *Entry) hasTLS() bool {
	return e.Keys["ca"] != nil || len(e.Items("client")) > 0 || e.Keys["skip_verify"] != nil
}

// direct returns the registry itself. One on the loopback address counts as having skip_verify.
func (p *Puller) direct(domain string, hasTLS bool) Host {
	address := url.URL{Scheme: "https", Host: apiHost(domain), Path: "/v2"}
	_, port := SplitPort(domain)
	if isLocal(domain) && (port != "" && port != "443" || !p.has(profile.TriesTLSFirst)) {
		address.Scheme = "http"
	}
	return p.host(address, source.Span{}, hasTLS || isLocal(domain))
}

func (p *Puller) host(address url.URL, span source.Span, hasTLS bool) Host {
	host := Host{Resolves: true, Pulls: true, Span: span, name: address.Host}
	if address.Scheme == "http" && hasTLS && address.Port() != "80" && p.has(profile.TriesTLSFirst) {
		address.Scheme, host.FallsBack = "https", true
	}
	host.URL, host.HasAuth = address.String(), IsUsable(p.credentialsOf(address.Host))
	return host
}

// EndpointURL returns what containerd makes of an inline mirror's endpoint. Only an empty path becomes /v2.
func EndpointURL(endpoint string) (url.URL, error) {
	if host, _, _ := strings.Cut(endpoint, "/"); !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if isLocal(host) {
			scheme = "http://"
		}
		endpoint = scheme + endpoint
	}
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return url.URL{}, err
	}
	return url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: cmp.Or(parsed.Path, "/v2")}, nil
}

const noMirror = "config_path is empty, and no mirror is set"

func (p *Puller) inlineRoute(domain string) Route {
	mirrors := p.settings.Registry().Get("mirrors")
	mirror := cmp.Or(mirrors.Get(domain), mirrors.Get("*"))
	route, endpoints := Route{Source: noMirror}, mirror.Get("endpoint")
	if mirror != nil {
		route.Source = keys.Short(mirror.Key())
	}
	for _, endpoint := range endpoints.Strings() {
		address, err := EndpointURL(endpoint)
		switch {
		case p.settings.Result.IsUnknown(endpoint):
			route.Hosts = append(route.Hosts, Host{URL: endpoint, Resolves: true, Pulls: true, Span: endpoints.Span()})
		case err != nil:
			fault := Fault{Kind: BadEndpoint, Span: endpoints.Span(), Problem: "an endpoint is not a valid URL"}
			return Route{Source: route.Source, faults: []Fault{fault}}
		default:
			route.Hosts = append(route.Hosts, p.host(address, endpoints.Span(), false))
		}
	}
	if !slices.ContainsFunc(route.Hosts, func(host Host) bool { return host.name == domain }) {
		address, _ := EndpointURL(apiHost(domain))
		route.Hosts = append(route.Hosts, p.host(address, source.Span{}, false))
	}
	for _, host := range route.Hosts {
		route.faults = append(route.faults, p.InlineTLSFaults(p.settings.Registry().Get("configs", host.name))...)
	}
	return route
}
