package pod

import (
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// Step is a stage in the start of a Pod. They are in order.
type Step int

// The steps. Those from RunPodSandbox on are CRI calls.
const (
	Admission Step = iota
	Scheduling
	NodeStart
	KubeletAdmission
	RunPodSandbox
	PullImage
	CreateContainer
)

func (s Step) String() string {
	return [...]string{"Admission", "Scheduling", "NodeStart", "KubeletAdmission", "RunPodSandbox", "PullImage", "CreateContainer"}[s]
}

// reach says which Pods a rule's findings concern.
type reach int

const (
	// placedPods are those in which the finding has a place.
	placedPods reach = iota
	// handlerPods are those that use the runtime which the finding is about, or all if it is about none.
	handlerPods
	// registryPods are those that pull through the hosts.toml in which the finding lies.
	registryPods
	allPods
)

// effect is what the findings of a rule do to the start of a Pod.
type effect struct {
	step  Step
	reach reach
	// least is the lowest severity that stops a Pod. Some rules give a note because the Pod may
	// be meant for another node; on this one it still fails.
	least lint.Severity
}

const never = lint.Error + 1

func effectOf(rule string) (effect, bool) {
	switch rule {
	case "manifest-invalid", "runtime-class-conflict", "runtime-class-handler-invalid", "runtime-class-missing",
		"sysctl-duplicate", "sysctl-host-namespace", "sysctl-name-invalid", "sysctl-on-container", "sysctl-pod-security",
		"sysctl-value-not-string", "user-namespace-conflict", "windows-pod-field":
		return effect{Admission, placedPods, lint.Error}, true
	case "kubelet-allowlist-invalid", "kubelet-cgroup-v1", "kubelet-config-invalid", "kubelet-endpoint", "kubelet-file-missing":
		return effect{NodeStart, allPods, lint.Error}, true
	case "sysctl-node-level", "sysctl-not-allowed":
		return effect{KubeletAdmission, placedPods, lint.Note}, true
	case "runtime-class-handler-missing", "sysctl-runtime-refused", "untrusted-workload":
		return effect{RunPodSandbox, placedPods, lint.Note}, true
	case "user-namespace-unsupported":
		return effect{RunPodSandbox, placedPods, lint.Error}, true
	case "binary-missing", "cgroup-driver-mismatch", "runc-option", "runtime-type-missing", "runtime-type-unknown",
		"sandboxer-unknown", "snapshotter-unknown", "unpack-config-missing":
		return effect{RunPodSandbox, handlerPods, lint.Error}, true
	case "sandbox-image":
		return effect{RunPodSandbox, allPods, lint.Error}, true
	case "cri-setting": // The one value that lets CRI start fails every pull.
		return effect{PullImage, allPods, lint.Error}, true
	case "hosts-file-path":
		return effect{PullImage, registryPods, lint.Error}, true
	case "annotation-not-forwarded":
		return effect{RunPodSandbox, placedPods, never}, true
	default:
		return effect{}, false
	}
}

// refine covers the rules whose effect depends on more than their severity.
func (n *Node) refine(w *kube.Workload, obstacle *Obstacle) {
	switch obstacle.Finding.Rule {
	case "cgroup-driver-mismatch": // Under the cgroupfs driver the Pod starts, in the wrong cgroup.
		runtime, _ := n.Manifests.RuntimeOf(w, n.Settings)
		obstacle.Stops = obstacle.Stops && kube.DriverOf(runtime) == kube.Systemd
	case "runc-option": // An unknown option is only dropped.
		obstacle.Stops = slices.ContainsFunc(obstacle.Finding.Writes, func(write *merge.Write) bool { return write.Fate == merge.Rejected })
	case "sysctl-host-namespace":
		for _, sysctl := range w.Sysctls {
			if sysctl.Name.Span != obstacle.Finding.Span {
				continue
			}
			switch minor := n.Kubelet.Minor; minor.HostSysctlJudge(minor.NamespaceOf(kube.Dotted(sysctl.Name.Text))) {
			case kube.ByKubelet:
				obstacle.Step = KubeletAdmission
			case kube.ByRuntime:
				obstacle.Step = RunPodSandbox
			case kube.ByAPIServer:
			}
		}
	}
}
