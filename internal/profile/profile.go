// Package profile holds what differs between containerd releases, as data: keys, defaults,
// behaviour and known defects. No other package compares version numbers.
package profile

import (
	"sync"

	"ctrdlint/internal/syntax/tomldoc"
)

// Profile is the configuration schema of one release. It is shared and must not be changed.
type Profile struct {
	Version Version
	// ConfigVersion is the newest `version` that the release understands.
	ConfigVersion int
	Dialect       tomldoc.Dialect
	Root          *Field
	// Plugins holds a member for each plugin that has keys.
	Plugins *Field
	// RuncOptions are the keys that count in the options of a RuncType runtime.
	RuncOptions *Field

	pluginNames []string
}

var profiles struct {
	sync.Mutex
	byVersion map[Version]*Profile
}

// Of returns a release's profile, making it on first use.
func Of(release Release) *Profile {
	version := VersionOf(release)
	profiles.Lock()
	defer profiles.Unlock()
	if profiles.byVersion == nil {
		profiles.byVersion = map[Version]*Profile{}
	}
	if profiles.byVersion[version] == nil {
		profiles.byVersion[version] = load(version)
	}
	return profiles.byVersion[version]
}

func load(version Version) *Profile {
	root := schemaOf(version)
	configVersion, _ := root.Member("version").Default.(int64)
	loaded := &Profile{
		Version: version, ConfigVersion: int(configVersion), Dialect: dialectOf(version),
		Root: root, Plugins: root.Member("plugins"), RuncOptions: runcOptionsOf(version),
	}
	loaded.pluginNames = loaded.listPlugins()
	return loaded
}

func dialectOf(version Version) tomldoc.Dialect {
	for _, parser := range Parsers {
		if parser.Releases.Contains(version) {
			return parser.Dialect
		}
	}
	return tomldoc.V24
}
