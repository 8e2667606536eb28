package lint

// PodEffect is what a finding does to the start of a Pod. The zero value means nothing.
type PodEffect struct {
	// Step is the stage of the start that the finding concerns.
	Step PodStep
	// Reach says which Pods it concerns.
	Reach PodReach
	// Stops says that those Pods fail at the step. Otherwise they start, but not as meant.
	Stops bool
	// NeedsNetwork leaves out the Pods that share the node's network.
	NeedsNetwork bool
}

// PodStep is a stage in the start of a Pod. A higher one comes later.
type PodStep int

// The steps. Those from RunPodSandbox on are CRI calls.
const (
	Admission PodStep = iota + 1
	Scheduling
	NodeStart
	KubeletAdmission
	RunPodSandbox
	PullImage
	CreateContainer
	StartContainer
)

func (s PodStep) String() string {
	names := [...]string{
		"", "Admission", "Scheduling", "NodeStart", "KubeletAdmission", "RunPodSandbox", "PullImage", "CreateContainer",
		"StartContainer",
	}
	if s < 0 || int(s) >= len(names) {
		return ""
	}
	return names[s]
}

// PodReach says which Pods a finding concerns.
type PodReach int

// The reaches.
const (
	// PlacedPods are those in whose manifests the finding has a place.
	PlacedPods PodReach = iota
	// HandlerPods are those that use the runtime which the finding is about, or all if it is about none.
	HandlerPods
	// RegistryPods are those that pull by a route on which the finding lies.
	RegistryPods
	// AllPods are all the Pods of the node.
	AllPods
)
