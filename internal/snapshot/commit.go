package snapshot

import (
	"slices"

	"ctrdlint/internal/nodefs"
)

// Commit is an earlier state of a repository.
type Commit struct {
	// Files returns its snapshot. It is called at most once.
	Files func() (*Snapshot, error)
	// Edits returns, by absolute path, the earlier content of each file that may have changed since, and nil for each
	// that is new. It reports false if that is not all there is to say, as after a deletion.
	Edits func() (map[string][]byte, bool)
}

// HasOpened reports whether a file has been read, other than by a search of its text.
func (w *Snapshot) HasOpened(file string) bool {
	_, found := w.reads.Load(file)
	return found
}

// HasOpenedOnlyListed reports whether each file that has been read is one that List has given, and so one that git knows.
func (w *Snapshot) HasOpenedOnlyListed() bool {
	for file := range w.reads.Range {
		isListed := false
		for dir, files := range w.listings.Range {
			if _, isBelow := nodefs.Below(dir.(string), file.(string)); isBelow && !isListed {
				_, isListed = slices.BinarySearch(files.([]string), file.(string))
			}
		}
		if !isListed {
			return false
		}
	}
	return true
}

// Recording returns a snapshot of the same machine that remembers what is read and listed.
func (w *Snapshot) Recording() *Snapshot {
	recording := w.Fresh()
	recording.isRecording = true
	return recording
}
