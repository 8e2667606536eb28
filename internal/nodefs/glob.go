package nodefs

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// maxGlobSteps bounds the directory entries that one pattern may visit, since links to
// parent directories make a small tree endless.
const maxGlobSteps = 200_000

// ErrGlobTooWide is returned for a pattern that visits more entries than any real tree has.
var ErrGlobTooWide = errors.New("visits more than the limit of 200,000 directory entries")

// Glob returns what filepath.Glob would on the node: matches in byte order for each path
// element, links unresolved. A malformed pattern gives path.ErrBadPattern.
func (t *Tree) Glob(pattern string) ([]string, error) {
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, err
	}
	literal := strings.LastIndexByte(pattern[:max(strings.IndexAny(pattern, `*?[\`), 0)], '/') + 1
	matches, steps := []string{pattern[:literal]}, 0
	for element := range strings.SplitSeq(pattern[literal:], "/") {
		var next []string
		for _, dir := range matches {
			entries, err := t.ReadDir(dir)
			if errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
			if steps += len(entries); steps > maxGlobSteps {
				return nil, ErrGlobTooWide
			}
			for _, entry := range entries {
				matched, err := path.Match(element, entry.Name())
				if err != nil {
					return nil, err
				}
				if matched {
					next = append(next, path.Join(dir, entry.Name()))
				}
			}
		}
		matches = next
	}
	return matches, nil
}
