package profile

import (
	"embed"
	"slices"
	"sync"
)

// Each line has a folder named after its newest known release.
//
//go:embed releases
var data embed.FS

// Lines returns the newest known release of every line, oldest first. Callers must not change it.
func Lines() []Version { return lines() }

var lines = sync.OnceValue(func() []Version {
	entries, err := data.ReadDir("releases")
	if err != nil {
		panic(err) // The folder is embedded.
	}
	var newest []Version
	for _, entry := range entries {
		if entry.IsDir() {
			newest = append(newest, bound(entry.Name(), 0))
		}
	}
	slices.SortFunc(newest, Version.Compare)
	return newest
})

// Release is a containerd release that has a profile; merge/release implements it.
type Release interface {
	Number() (major, minor, patch int)
}

// VersionOf returns a release's number.
func VersionOf(release Release) Version {
	major, minor, patch := release.Number()
	return Version{major, minor, patch}
}

// Has reports whether the release is in the range.
func (r Range) Has(release Release) bool { return r.Contains(VersionOf(release)) }
