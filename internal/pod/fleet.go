package pod

import (
	"cmp"
	"fmt"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Starts is the little that is kept of a Node: which Pods start on it.
type Starts struct {
	target, release string
	workloads       []*kube.Workload
	stopped         []bool
}

// startsOn tries every workload on a checked target. It returns nil for one without manifests.
func startsOn(target *lint.Target, result *merge.Result, verdict lint.Verdict) (*Starts, error) {
	if len(target.Manifests) == 0 {
		return nil, nil
	}
	n, err := Of(target, result, verdict)
	if err != nil {
		return nil, err
	}
	s := &Starts{target: n.Target.Name, release: n.Settings.Result.Release.String(), workloads: n.Manifests.Workloads}
	for _, w := range s.workloads {
		s.stopped = append(s.stopped, slices.ContainsFunc(n.Obstacles(w), stops))
	}
	return s, nil
}

// whereabouts has, for one workload, the nodes on which it starts and those on which it does not.
type whereabouts struct {
	starts, stops []string
	targets       int
}

// annotate says in each finding that depends on the node where its Pods start and where they do
// not, if they are meant for several targets. The runs of one target follow each other; nil ones are skipped.
func annotate(findings []lint.Finding, runs []*Starts) {
	all, where := gather(slices.DeleteFunc(runs, func(run *Starts) bool { return run == nil }))
	owners := indexOf(all)
	for i := range findings {
		if effect := findings[i].Pod; effect.Reach != lint.PlacedPods || effect.Step <= lint.Admission || !effect.Stops {
			continue
		}
		var added []lint.Related
		for _, w := range owners.concerned(&findings[i]) {
			if at := where[w.Extent]; at.targets > 1 && len(at.stops) > 0 {
				added = append(added, lint.Related{Span: w.Name.Span, Message: fmt.Sprintf("%s starts on %s; not on %s",
					w, cmp.Or(show.List(at.starts), "no target"), show.List(at.stops))})
			}
		}
		findings[i].Related = append(added, findings[i].Related...)
	}
}

func gather(runs []*Starts) ([]*kube.Workload, map[source.Span]*whereabouts) {
	var all []*kube.Workload
	where := map[source.Span]*whereabouts{}
	for len(runs) > 0 {
		count := 1
		for count < len(runs) && runs[count].target == runs[0].target && len(runs[count].stopped) == len(runs[0].stopped) {
			count++
		}
		for i, w := range runs[0].workloads {
			if where[w.Extent] == nil {
				all, where[w.Extent] = append(all, w), &whereabouts{}
			}
			where[w.Extent].add(runs[:count], i)
		}
		runs = runs[count:]
	}
	return all, where
}

// add takes in one target. Its releases are named only if they disagree.
func (at *whereabouts) add(runs []*Starts, workload int) {
	at.targets++
	disagree := slices.ContainsFunc(runs, func(run *Starts) bool {
		return run.stopped[workload] != runs[0].stopped[workload]
	})
	if !disagree {
		runs = runs[:1]
	}
	for _, run := range runs {
		name := run.target
		if disagree {
			name += " (" + run.release + ")"
		}
		if run.stopped[workload] {
			at.stops = append(at.stops, name)
		} else {
			at.starts = append(at.starts, name)
		}
	}
}
