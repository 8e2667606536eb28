package pod

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/syntax/tomldoc"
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

	forAll      []Obstacle
	byHandler   map[string][]Obstacle
	byHostsFile map[string][]Obstacle
	byWorkload  map[*kube.Workload][]Obstacle
}

// Of sorts the findings of a check.
func Of(target *lint.Target, result *merge.Result, verdict lint.Verdict) (*Node, error) {
	n := &Node{
		Target: target, Settings: cri.Of(result),
		byHandler: map[string][]Obstacle{}, byHostsFile: map[string][]Obstacle{}, byWorkload: map[*kube.Workload][]Obstacle{},
	}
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
	if (verdict.Outcome != lint.OK || result.Partial) && !slices.ContainsFunc(n.forAll, func(o Obstacle) bool { return o.Finding.Outcome != lint.OK }) {
		n.forAll = append(n.forAll, Obstacle{NodeStart, true, &lint.Finding{
			Severity: lint.Error, Message: "containerd cannot load its files as they are", Help: "`ctrdlint check` says why",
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
	case does.reach == registryPods:
		n.byHostsFile[finding.Span.File.Name] = append(n.byHostsFile[finding.Span.File.Name], obstacle)
	case does.reach == handlerPods && n.handlerOf(finding) != "":
		handler := n.handlerOf(finding)
		n.byHandler[handler] = append(n.byHandler[handler], obstacle)
	case does.reach != placedPods:
		n.forAll = append(n.forAll, obstacle)
	default:
		for _, w := range owners.concerned(finding) {
			n.byWorkload[w] = append(n.byWorkload[w], obstacle)
		}
	}
}

// handlerOf returns the runtime that a finding is about, or "".
func (n *Node) handlerOf(finding *lint.Finding) string {
	if runtime, found := n.Settings.Runtime(finding.Subject); found && finding.Subject != "" {
		return runtime.Name
	}
	key, _ := tomldoc.ParseKey(finding.Subject)
	if len(finding.Writes) > 0 {
		key = finding.Writes[0].Moved
	}
	if at := slices.Index(key, "runtime_platforms"); at >= 0 && at+1 < len(key) {
		return key[at+1]
	}
	return cri.HandlerOf(key)
}

// PullObstacles returns what fails a pull at some step, if it goes by the hosts.toml of this name.
func (n *Node) PullObstacles(hostsFile string, step Step) []Obstacle {
	obstacles := slices.Clone(n.byHostsFile[hostsFile])
	for i := range obstacles {
		obstacles[i].Step = step
	}
	return obstacles
}

// Obstacles returns what stands in the way of a workload's Pods, in the order in which they meet it.
func (n *Node) Obstacles(w *kube.Workload) []Obstacle {
	runtime, found := n.Manifests.RuntimeOf(w, n.Settings)
	obstacles := slices.Concat(n.forAll, n.byWorkload[w], n.byHandler[runtime.Name])
	for i := range obstacles {
		n.refine(w, &obstacles[i])
	}
	// The rules keep quiet where another finding explains the loss, or where the class is not known.
	if runtime.Type() == "" && !w.RuntimeClass.IsPlaceholder() && !slices.ContainsFunc(obstacles, func(o Obstacle) bool { return o.Stops }) {
		message := fmt.Sprintf("containerd has no runtime %q", n.Manifests.HandlerOf(w))
		if found {
			message = fmt.Sprintf("the runtime %q has no runtime_type", runtime.Name)
		}
		obstacles = append(obstacles, Obstacle{RunPodSandbox, true, &lint.Finding{Severity: lint.Error, Message: message, Span: w.RuntimeClass.Span}})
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
