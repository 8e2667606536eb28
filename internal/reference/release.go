package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

// Shape is what a key takes in one release.
type Shape struct {
	Type Type
	// Default is nil for a table, and for a key that has none.
	Default any
}

// On returns the key's shape in a release, and whether the release has the key.
func (e *Entry) On(rel release.Release) (Shape, bool) {
	if e.File == Hosts {
		name := e.Key[0]
		if name == "host" && len(e.Key) > 2 {
			name = e.Key[2]
		}
		has := name == "server" || name == "host" || slices.Contains(registry.HostKeys(rel), name)
		return Shape{e.facts.Type, e.facts.Default}, has
	}
	known := profile.Of(rel)
	field := fieldAt(known, e.In(known.ConfigVersion))
	if field == nil || isInert(field) {
		return Shape{}, false
	}
	shape := Shape{Type: cmp.Or(e.facts.Type, typeOf(field.Kind))}
	if field.IsLeaf() && e.Key.Last() != Any && e.facts.From != "versions" { // A file without a version has not the newest.
		shape.Default = field.Default
	}
	return shape, true
}

// fieldAt is Field.At, except that a name must be a member, and that runc's options are those of every runtime.
func fieldAt(known *profile.Profile, key keypath.Key) *profile.Field {
	field := known.Root
	for _, name := range key {
		switch {
		case field == nil:
		case name == Any:
			field = field.Elem
		case field.Name == "options":
			field = known.RuncOptions.Member(name)
		default:
			field = field.Member(name)
		}
	}
	return field
}

// isInert reports whether a key, or each key of a table, is accepted and does nothing.
func isInert(field *profile.Field) bool {
	counts := func(member *profile.Field) bool { return !member.Inert }
	return field.Inert || len(field.Members) > 0 && !slices.ContainsFunc(field.Members, counts)
}

// Deprecation returns what is known of the end of the key or of a table above it, or nil.
func (e *Entry) Deprecation() *profile.Deprecation {
	deprecation, _ := profile.DeprecationOf(e.Key)
	return deprecation
}

// EveryRelease returns each patch of each series, oldest first. Callers must not change them.
func EveryRelease() []release.Release { return everyRelease() }

var everyRelease = sync.OnceValue(func() []release.Release {
	var all []release.Release
	for _, newest := range profile.Lines() {
		for patch := range newest.Patch + 1 {
			rel, _ := release.Parse(fmt.Sprintf("%s.%d", newest.Line(), patch)) // Each is known.
			all = append(all, rel)
		}
	}
	return all
})

// Releases returns those that have the key, oldest first.
func (e *Entry) Releases() []release.Release {
	return slices.DeleteFunc(slices.Clone(everyRelease()), func(rel release.Release) bool {
		_, has := e.On(rel)
		return !has
	})
}

// lastRelease returns the newest release that has the key.
func (e *Entry) lastRelease() release.Release {
	for _, rel := range slices.Backward(everyRelease()) {
		if _, has := e.On(rel); has {
			return rel
		}
	}
	return release.Newest()
}

// spell names some releases by their runs, as in "1.6.29 to 1.6.39, 1.7.14 and later".
func spell(releases []release.Release) string {
	all := everyRelease()
	if len(releases) == len(all) {
		return "all"
	}
	// A series stands for its first or its last patch.
	name := func(at, neighbour int) string {
		version := profile.VersionOf(all[at])
		if neighbour < 0 || neighbour == len(all) || profile.VersionOf(all[neighbour]).Line() != version.Line() {
			return version.Line()
		}
		return version.String()
	}
	var runs []string
	for first := 0; first < len(all); first++ {
		if !slices.Contains(releases, all[first]) {
			continue
		}
		last := first
		for last+1 < len(all) && slices.Contains(releases, all[last+1]) {
			last++
		}
		switch from, to := name(first, first-1), name(last, last+1); {
		case last == len(all)-1:
			runs = append(runs, from+" and later")
		case first == last:
			runs = append(runs, all[first].String())
		case from == to:
			runs = append(runs, from)
		case strings.HasPrefix(to, from+"."):
			runs = append(runs, all[first].String()+" to "+to)
		case strings.HasPrefix(from, to+"."):
			runs = append(runs, from+" to "+all[last].String())
		default:
			runs = append(runs, from+" to "+to)
		}
		first = last
	}
	return strings.Join(runs, ", ")
}
