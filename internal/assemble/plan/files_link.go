package plan

import (
	"slices"
	"strings"

	"ctrdlint/internal/recognize"
	"ctrdlint/merge/source"
)

// link is a second name of a file or a directory. Each write is stored under all names.
type link struct{ nodePath, target string }

const maxLinks = 100

// Link makes later changes to a target, or below it, show at another path too, and the other way round.
// The caller copies what the target holds now.
func (n *Machine) Link(target, nodePath string, by source.Span) {
	target, nodePath = n.follow(clean(target)), clean(nodePath)
	_, isLoop := cutDir(nodePath, target)
	if isLoop || !recognize.AffectsConfig(nodePath) && !recognize.AffectsConfig(target) {
		return
	}
	if !n.Limit(len(n.links)+1, maxLinks, "links", by) {
		n.links = append(n.links, link{nodePath, target})
	}
}

// Unlink ends the links at or below a path, and leaves there a copy of what they led to.
func (f *files) Unlink(nodePath string) {
	f.links = slices.DeleteFunc(f.links, func(each link) bool {
		_, isBelow := cutDir(each.nodePath, clean(nodePath))
		return isBelow
	})
}

// follow returns the path that a write really changes.
func (f *files) follow(nodePath string) string {
	for _, each := range f.links {
		if rest, isBelow := cutDir(nodePath, each.nodePath); isBelow {
			return each.target + rest
		}
	}
	return nodePath
}

// namesOf returns a path, and all that lead to it.
func (f *files) namesOf(nodePath string) []string {
	names := []string{nodePath}
	for _, each := range f.links {
		if rest, isBelow := cutDir(nodePath, each.target); isBelow {
			names = append(names, each.nodePath+rest)
		}
	}
	return names
}

// cutDir returns what a path adds to a directory, with the leading slash, and whether it is that directory or lies in it.
func cutDir(nodePath, dir string) (string, bool) {
	rest, found := strings.CutPrefix(nodePath, strings.TrimSuffix(dir, "/"))
	return rest, found && (rest == "" || rest[0] == '/')
}
