package profile

//go:generate go run ./compile

// schema holds the keys and defaults of a release and of its later patches, up to the next schema.
type schema struct {
	from Version
	root *Field
}

// Lines returns the newest known release of every line, oldest first. Callers must not change it.
func Lines() []Version { return lines }

func schemaOf(version Version) *Field {
	root := schemas[0].root
	for _, each := range schemas {
		if each.from.Compare(version) <= 0 {
			root = each.root
		}
	}
	return root
}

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
