package discover

import (
	"bytes"
	"fmt"
	"path"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/source"
)

// maxReached bounds the search for imported files; the simulation has its own, stated limit.
const maxReached = 20_000

// reachedFrom returns the node paths that a root file may import on some release, directly or
// not, and where their links lead. It tells which files belong together, not how they load.
func reachedFrom(tree *nodefs.Tree, config string) []string {
	reached, seen, expanded := []string{config}, map[string]bool{config: true}, map[string]bool{}
	add := func(nodePath string) {
		if !seen[nodePath] && len(reached) < maxReached {
			seen[nodePath], reached = true, append(reached, nodePath)
		}
	}
	for at := 0; at < len(reached); at++ { //nolint:intrange // The list grows as it is walked.
		resolved, data, err := tree.ReadFile(reached[at])
		if err != nil {
			continue
		}
		add(resolved)
		for _, pattern := range importsIn(data) {
			if pattern = nodefs.Absolute(path.Dir(reached[at]), pattern); !expanded[pattern] {
				add(pattern)
				expanded[pattern] = true
				matches, _ := tree.Glob(pattern) // The simulation reports a bad pattern.
				for _, match := range matches {
					add(match)
				}
			}
		}
	}
	return reached[1:]
}

func importsIn(data []byte) []string {
	if !bytes.Contains(data, []byte("imports")) {
		return nil
	}
	for _, dialect := range []tomldoc.Dialect{tomldoc.V24, tomldoc.V1} {
		if document, err := tomldoc.Parse(&source.File{Data: data}, dialect); err == nil {
			var patterns []string
			items, _ := document.Root.Get("imports").Data().([]any)
			for _, item := range items {
				patterns = append(patterns, fmt.Sprint(item))
			}
			return patterns
		}
	}
	return nil
}
