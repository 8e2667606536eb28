package pod

import (
	"maps"
	"slices"
	"sync"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

// Fleet gathers, from the replays of one check, which Pods start on which target.
type Fleet struct {
	mutex  sync.Mutex
	starts map[int]*Starts
}

// Watch takes in one replay. It is a check.Options.Watch.
func (f *Fleet) Watch(index int, target *lint.Target, result *merge.Result, verdict lint.Verdict) error {
	starts, err := startsOn(target, result, verdict)
	if starts == nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.starts == nil {
		f.starts = map[int]*Starts{}
	}
	f.starts[index] = starts
	return nil
}

// Annotate says in each finding that depends on the node where its Pods start.
func (f *Fleet) Annotate(findings []lint.Finding) {
	var replays []*Starts
	for _, index := range slices.Sorted(maps.Keys(f.starts)) {
		replays = append(replays, f.starts[index])
	}
	annotate(findings, replays)
}
