package nodefs

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// maxGlobSteps bounds the directory entries that the patterns of one tree may visit, since
// links to parent directories make a small tree endless.
const maxGlobSteps = 200_000

// ErrGlobTooWide is returned once patterns have visited more entries than any real tree has.
var ErrGlobTooWide = errors.New("the search passes the limit of 200,000 directory entries")

// Glob returns what filepath.Glob would on the node: matches in byte order for each path
// element, links unresolved. A malformed pattern gives path.ErrBadPattern.
func (t *Tree) Glob(pattern string) ([]string, error) {
	if matches, ok := t.globs[pattern]; ok {
		return matches, nil
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, err
	}
	literal := strings.LastIndexByte(pattern[:max(strings.IndexAny(pattern, `*?[\`), 0)], '/') + 1
	matches := []string{pattern[:literal]}
	for element := range strings.SplitSeq(pattern[literal:], "/") {
		var next []string
		for _, dir := range matches {
			entries, err := t.ReadDir(dir)
			if errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
			if t.globSteps += len(entries); t.globSteps > maxGlobSteps {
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
	if t.globs == nil {
		t.globs = map[string][]string{}
	}
	t.globs[pattern] = matches
	return matches, nil
}
