package profile

import (
	"embed"
	"io/fs"
)

//go:embed releases/*/defaults.toml releases/*/patches.toml
var recorded embed.FS

// Printed returns what `containerd config default` prints on a release.
func Printed(release Release) string {
	names, _ := fs.Glob(recorded, "releases/"+VersionOf(release).Line()+".*/defaults.toml")
	data, _ := recorded.ReadFile(names[0])
	return string(data)
}
