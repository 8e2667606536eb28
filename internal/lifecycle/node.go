package lifecycle

import (
	"cmp"
	"slices"
	"sort"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/kube"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Obstacle is a finding that concerns a Pod.
type Obstacle struct {
	Step Step
	// Stops is false if the Pod gets past it.
	Stops   bool
	Finding *lint.Finding
}

// Node is a target on one release, after a check.
type Node struct {
	Target    *lint.Target
	Settings  *cri.Settings
	Kubelet   *kube.Kubelet
	Manifests *kube.Manifests

	forAll     []Obstacle
	byHandler  map[string][]Obstacle
	byWorkload map[*kube.Workload][]Obstacle
}

// Of sorts the findings of a check.
func Of(target *lint.Target, result *merge.Result, verdict lint.Verdict) (*Node, error) {
	n := &Node{Target: target, Settings: cri.Of(result), byHandler: map[string][]Obstacle{}, byWorkload: map[*kube.Workload][]Obstacle{}}
	var err error
	if n.Kubelet, err = kube.LoadKubelet(target); err != nil {
		return nil, err
	}
	if n.Manifests, err = kube.ReadManifests(target.Manifests); err != nil {
		return nil, err
	}
	owners := indexOf(n.Manifests.Workloads)
	for i := range verdict.Findings {
		n.sort(&verdict.Findings[i], owners)
	}
	if verdict.Outcome != lint.OK && !slices.ContainsFunc(n.forAll, func(o Obstacle) bool { return o.Finding.Outcome != lint.OK }) {
		n.forAll = append(n.forAll, Obstacle{NodeStart, true, &lint.Finding{
			Severity: lint.Error, Message: "containerd cannot load its files", Help: "`ctrdlint check` says why",
		}})
	}
	return n, nil
}

func (n *Node) sort(finding *lint.Finding, owners index) {
	does, known := effectOf(finding.Rule)
	obstacle := Obstacle{does.step, finding.Severity >= does.least, finding}
	switch {
	case finding.Outcome != lint.OK:
		n.forAll = append(n.forAll, Obstacle{NodeStart, true, finding})
	case !known:
	case does.reach == allPods:
		n.forAll = append(n.forAll, obstacle)
	case does.reach == handlerPods:
		handler := finding.Subject
		n.byHandler[handler] = append(n.byHandler[handler], obstacle)
	default:
		for _, w := range owners.concerned(finding) {
			n.byWorkload[w] = append(n.byWorkload[w], obstacle)
		}
	}
}

// Obstacles returns what stands in the way of a workload's Pods, in the order in which they meet it.
func (n *Node) Obstacles(w *kube.Workload) []Obstacle {
	runtime, _ := n.Manifests.RuntimeOf(w, n.Settings)
	obstacles := slices.Concat(n.forAll, n.byWorkload[w], n.byHandler[runtime.Name])
	for i := range obstacles {
		n.refine(w, &obstacles[i])
	}
	if n.Kubelet.Fit(w, n.Manifests.ClassOf(w)) == kube.Elsewhere {
		obstacles = append(obstacles, Obstacle{Scheduling, true, &lint.Finding{
			Severity: lint.Note, Message: "the node's labels or operating system are not those that the Pod selects", Span: w.Name.Span,
		}})
	}
	slices.SortStableFunc(obstacles, func(a, b Obstacle) int { return cmp.Compare(a.Step, b.Step) })
	return obstacles
}

// index has the workloads of each file, in file order.
type index map[*source.File][]*kube.Workload

func indexOf(workloads []*kube.Workload) index {
	byFile := index{}
	for _, w := range workloads {
		byFile[w.Extent.File] = append(byFile[w.Extent.File], w)
	}
	return byFile
}

// concerned returns the workloads in which a finding has a place.
func (x index) concerned(finding *lint.Finding) []*kube.Workload {
	var found []*kube.Workload
	for _, place := range append([]lint.Related{{Span: finding.Span}}, finding.Related...) {
		inFile := x[place.Span.File]
		at := sort.Search(len(inFile), func(i int) bool { return inFile[i].Extent.Start > place.Span.Start }) - 1
		if at >= 0 && inFile[at].Holds(place.Span) {
			found = append(found, inFile[at])
		}
	}
	return slices.Compact(found)
}
