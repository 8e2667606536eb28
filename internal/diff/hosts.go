package diff

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// anyRegistry stands for the registries that have no folder or mirror of their own.
const anyRegistry = "REGISTRY"

// pullHost is an address that a pull tries, with whatever is special about it.
type pullHost struct {
	URL      string `json:"url"`
	Settings string `json:"settings"`
}

func (h pullHost) String() string {
	if h.Settings == "" {
		return h.URL
	}
	return h.URL + " (" + h.Settings + ")"
}

// pulls is how one side pulls images.
type pulls struct {
	*registry.Puller

	// files are the hosts files that a pull can reach, by name.
	files map[string]*registry.HostsFile
}

// pullsOf also adds the registries that a side treats specially to a set.
func pullsOf(side *Side, domains map[string]bool) pulls {
	settings, tree := cri.Of(side.Result), nodefs.New(side.Node.FS)
	p := pulls{registry.PullerOf(settings, side.Node, tree), map[string]*registry.HostsFile{}}
	for _, mirror := range settings.Registry().Get("mirrors").Members() {
		domains[domainOf(mirror.Name())] = true
	}
	for _, root := range p.Roots {
		folders, _ := tree.ReadDir(root) // A root that is missing serves no registry.
		for _, folder := range folders {
			domains[domainOf(folder.Name())] = true
			if hosts, _ := p.HostsIn(path.Join(root, folder.Name())); hosts != nil { // route reports the error.
				p.files[hosts.Source.Name] = hosts
			}
		}
	}
	return p
}

// domainOf returns the registry that a folder or a mirror is named after.
func domainOf(name string) string {
	if name == "_default" || name == "*" {
		return anyRegistry
	}
	if rest, hasPort := strings.CutSuffix(name, "_"); hasPort {
		if at := strings.LastIndexByte(rest, '_'); at > 0 {
			return rest[:at] + ":" + rest[at+1:]
		}
	}
	return name
}

// route is the hosts that a pull from one registry tries, in full and as they may be shown.
type route struct {
	hosts, shown []any
	place        source.Span
	source       string
}

func (c *comparison) route(p pulls, domain string) route {
	found, err := p.Route(domain)
	if err != nil {
		return route{hosts: []any{}, shown: []any{}, source: err.Error()}
	}
	var entries []*registry.Entry
	r := route{hosts: []any{}, shown: []any{}, source: found.Source}
	if file := p.files[found.Source]; file != nil {
		entries, r.source = file.Entries(), ""
	}
	for i, tried := range found.Hosts {
		settings := map[string]any{}
		if i < len(entries) {
			settings = settingsOf(entries[i])
		}
		r.hosts = append(r.hosts, describeHost(tried, settings))
		for name, data := range settings {
			settings[name] = c.printer.Value(merge.Key{name}, data)
		}
		tried.URL = c.printer.Text(tried.URL)
		r.shown, r.place = append(r.shown, describeHost(tried, settings)), cmp.Or(r.place, tried.Span)
	}
	if len(entries) > 0 && r.place.IsZero() {
		r.place = p.files[found.Source].Source.Line(1)
	}
	return r
}

// settingsOf returns the keys of a host that its URL and capabilities do not show.
func settingsOf(entry *registry.Entry) map[string]any {
	settings := map[string]any{}
	for name, member := range entry.Keys {
		if data := member.Value.Data(); !tomldoc.IsZero(data) && !slices.Contains([]string{"server", "host", "capabilities", "override_path"}, name) {
			settings[name] = data
		}
	}
	return settings
}

func describeHost(tried registry.Host, settings map[string]any) pullHost {
	var parts []string
	if !tried.Resolves {
		parts = append(parts, "no resolve")
	}
	if !tried.Pulls {
		parts = append(parts, "no pull")
	}
	if tried.HasAuth {
		parts = append(parts, "with credentials")
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		parts = append(parts, name+" = "+tomldoc.Format(settings[name]))
	}
	return pullHost{tried.URL, strings.Join(parts, ", ")}
}

// addHosts lists the registries whose pulls take another way.
func (c *comparison) addHosts() {
	if cri.Of(c.Before.Result).Registry() == nil || cri.Of(c.After.Result).Registry() == nil {
		return
	}
	domains := map[string]bool{}
	before, after := pullsOf(c.Before, domains), pullsOf(c.After, domains)
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		was, is := c.route(before, domain), c.route(after, domain)
		if tomldoc.Equal(was.hosts, is.hosts) {
			continue
		}
		changed := item{
			kind: hostsChanged, name: c.printer.Text(domain), before: state{data: was.shown}, after: state{data: is.shown},
			masked: tomldoc.Equal(was.shown, is.shown), places: spans(is.place),
		}
		if is.place.IsZero() {
			changed.reason = c.printer.Text(is.source)
		}
		if domain == anyRegistry {
			changed.name = "any other " + anyRegistry
		}
		c.add(changed)
	}
}
