package lint

import "ctrdlint/merge/source"

// Distribution describes a program that generates containerd's config, such as k3s or Talos. Its users cannot
// edit the main config file, so rules ask it where a setting belongs. Every field may be empty.
type Distribution struct {
	// Name is how messages refer to it.
	Name string
	// Mirrors is where its users put mirrors and TLS keys, if it always sets config_path.
	Mirrors string
	// ImportsHelp says which drop-ins it imports, if its users cannot write an imports line.
	ImportsHelp string
	// WhyOneVersion says why a user's part cannot keep the names of an older config version.
	WhyOneVersion string
	// WhenNewerBase says what makes it start from a base of a newer config version.
	WhenNewerBase string
	// BaseHelp returns the help for a table that is defined again, if a span comes from the base that the user's
	// template includes. Otherwise it returns "".
	BaseHelp func(firstDefinition source.Span) string
	// FoundHandlers are the runtimes that it adds by itself if their binaries are on the host.
	FoundHandlers []string
	// HostKeys are the keys of a hosts.toml that only its build of containerd reads.
	HostKeys []string
	// Generates reports whether it writes the file at a node path anew at each start.
	Generates func(nodePath string) bool
}

// regenerates reports whether a file is a stored copy of one that the distribution writes at each start.
func (d *Distribution) regenerates(file *source.File) bool {
	return d.Generates != nil && file.Assembly == nil && d.Generates(file.Path)
}
