// Package profile holds what differs between containerd releases, as data: keys, defaults,
// behaviour and known defects. No other package compares version numbers.
package profile

import (
	"fmt"
	"slices"
	"sync"

	"ctrdlint/internal/tomldoc"
)

// Profile is the configuration schema of one release. It is shared and must not be changed.
type Profile struct {
	Version Version
	// ConfigVersion is the newest `version` that the release understands.
	ConfigVersion int
	Dialect       tomldoc.Dialect
	Root          *Field
	// Plugins holds a member for each plugin that has settings.
	Plugins *Field
	// RuncOptions are the keys that count in the options of a RuncType runtime.
	RuncOptions *Field
}

var profiles struct {
	sync.Mutex
	byVersion map[Version]func() *Profile
}

// Of returns a release's profile, reading it on first use.
func Of(release Release) *Profile {
	version := VersionOf(release)
	profiles.Lock()
	get, ok := profiles.byVersion[version]
	if !ok {
		if profiles.byVersion == nil {
			profiles.byVersion = map[Version]func() *Profile{}
		}
		get = sync.OnceValue(func() *Profile { return load(version) })
		profiles.byVersion[version] = get
	}
	profiles.Unlock()
	return get()
}

func load(version Version) *Profile {
	at := slices.IndexFunc(Lines(), func(line Version) bool { return line.Major == version.Major && line.Minor == version.Minor })
	folder := "releases/" + Lines()[at].String()
	root := fieldOf("", embedded(folder+"/defaults.toml"))
	for _, changes := range []*tomldoc.Node{hidden(), embedded(folder + "/patches.toml")} {
		for _, change := range items(changes.Get("change")) {
			if Range(text(change.Get("releases"))).Contains(version) {
				amend(root, change)
			}
		}
	}
	configVersion, _ := root.Member("version").Default.(int64)
	return &Profile{
		Version: version, ConfigVersion: int(configVersion), Dialect: dialectOf(version),
		Root: root, Plugins: root.Member("plugins"), RuncOptions: runcOptionsOf(version),
	}
}

var hidden = sync.OnceValue(func() *tomldoc.Node { return embedded("releases/hidden.toml") })

// embedded panics on bad data, which a test that loads every release rules out.
func embedded(name string) *tomldoc.Node {
	content, err := data.ReadFile(name)
	if err != nil {
		panic(err)
	}
	root, err := tomldoc.ParseTrusted(content)
	if err != nil {
		panic(fmt.Errorf("%s: %w", name, err))
	}
	return root
}

func dialectOf(version Version) tomldoc.Dialect {
	for _, parser := range Parsers {
		if parser.Releases.Contains(version) {
			return parser.Dialect
		}
	}
	return tomldoc.V24
}

// amend applies one [[change]]; releases/hidden.toml describes the format.
func amend(root *Field, change *tomldoc.Node) {
	for _, place := range items(change.Get("at")) {
		key, _ := tomldoc.ParseKey(text(place))
		if table := root.At(key); table != nil {
			amendTable(table, change)
		}
	}
}

func amendTable(table *Field, change *tomldoc.Node) {
	if set := change.Get("set"); set != nil {
		table.extend(set)
	}
	for _, action := range change.Entries {
		for _, name := range items(action.Value) {
			if member := table.Member(text(name)); member != nil {
				mark(table, member, action.Name)
			}
		}
	}
}

func mark(table, member *Field, action string) {
	switch action {
	case "remove":
		table.Members = slices.DeleteFunc(table.Members, func(each *Field) bool { return each == member })
	case "durations":
		member.Kind = Duration
	case "nanoseconds":
		member.Kind = Nanoseconds
	case "free":
		member.Kind, member.Elem = Map, &Field{Kind: Free}
	case "like_first_entry":
		member.Elem = member.Members[0].emptied()
		member.Kind = max(member.Kind, Map)
	case "omit_empty":
		member.OmitEmpty = true
	case "optional":
		member.Optional = true
	case "embedded":
		member.Embedded = true
	case "boxed":
		member.Boxed = true
	case "inert":
		member.OmitEmpty, member.Inert = true, true
	}
}

func items(node *tomldoc.Node) []*tomldoc.Node {
	if node == nil {
		return nil
	}
	return node.Items
}

func text(node *tomldoc.Node) string {
	value, _ := node.Data().(string)
	return value
}
