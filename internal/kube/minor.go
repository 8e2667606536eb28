// Package kube reads Kubernetes manifests and the kubelet's configuration, and knows what
// differs between Kubernetes minors.
package kube

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Minor is the N of Kubernetes 1.N.
type Minor int

// The minors in which behaviour changes.
const (
	// DockershimRemoved takes the flags of Docker and of network plugins away.
	DockershimRemoved Minor = 24
	// RuntimeFlagRemoved takes --container-runtime away, and PauseFlagRemoved --pod-infra-container-image.
	RuntimeFlagRemoved Minor = 27
	PauseFlagRemoved   Minor = 35
	// EndpointField lets the config file name the runtime's socket, and gives it a default.
	EndpointField Minor = 27
	// ConfigDirAlpha brings --config-dir, behind an environment variable until ConfigDirBeta.
	ConfigDirAlpha Minor = 28
	ConfigDirBeta  Minor = 30
	// HostSysctlValidation moves the check against host namespaces to the API server.
	HostSysctlValidation Minor = 29
	// ExactIPCNames stops counting every kernel.shm and kernel.msg name as namespaced.
	ExactIPCNames Minor = 29
	// CgroupV1Refused makes failCgroupV1 default to true.
	CgroupV1Refused Minor = 35
	// MoreNamespaces adds the sysctls of the UTS and user namespaces.
	MoreNamespaces Minor = 37
	// Assumed stands in where no minor is given: the newest whose kubelet is modelled.
	Assumed Minor = 37
	// NeedsRuntimeConfig is planned to refuse a runtime that does not report its cgroup driver.
	NeedsRuntimeConfig Minor = 38
)

func (m Minor) String() string { return "1." + strconv.Itoa(int(m)) }

// ParseMinor reads a Kubernetes version such as "1.34", "v1.34.3" or "1.34.3+k3s1".
func ParseMinor(text string) (Minor, error) {
	major, minor, ok := leadingNumbers(strings.TrimPrefix(text, "v"))
	if !ok || major != 1 {
		return 0, fmt.Errorf("unknown Kubernetes version %q: write it like 1.34", text)
	}
	return Minor(minor), nil
}

// Kernel is a Linux version. The zero Kernel is an unknown one.
type Kernel struct{ Major, Minor int }

func (k Kernel) String() string { return fmt.Sprintf("%d.%d", k.Major, k.Minor) }

// ParseKernel reads a Linux version such as "5.15" or "6.8.0-45-generic".
func ParseKernel(text string) (Kernel, error) {
	major, minor, ok := leadingNumbers(text)
	if !ok || major == 0 {
		return Kernel{}, fmt.Errorf("unknown kernel version %q: write it like 5.15", text)
	}
	return Kernel{major, minor}, nil
}

// Before reports whether the kernel is known to be older than other.
func (k Kernel) Before(other Kernel) bool {
	return k != Kernel{} && cmp.Or(cmp.Compare(k.Major, other.Major), cmp.Compare(k.Minor, other.Minor)) < 0
}

func leadingNumbers(text string) (first, second int, ok bool) {
	head, rest, _ := strings.Cut(text, ".")
	if end := strings.IndexAny(rest, ".-+"); end >= 0 {
		rest = rest[:end]
	}
	a, errA := strconv.ParseUint(head, 10, 16)
	b, errB := strconv.ParseUint(rest, 10, 16)
	return int(a), int(b), errA == nil && errB == nil
}

// Gate is a feature gate, with the minors in which it arrives, is on by default and can no longer be off.
type Gate struct {
	Name              string
	alpha, on, locked Minor
}

const never Minor = 1 << 16

// The feature gates that decide whether or how a Pod starts.
var (
	DriverFromCRI         = Gate{"KubeletCgroupDriverFromCRI", 28, 31, 34}
	UserNamespaces        = Gate{"UserNamespacesSupport", 28, 33, never}
	UserNamespacesHostNet = Gate{"UserNamespacesHostNetworkSupport", 35, never, never}
	DefaultPodSysctls     = Gate{"DefaultPodSysctls", 37, never, never}
)

// KubeadmPauseTag returns the tag of the pause image that kubeadm pulls, or "" if it is not known.
func (m Minor) KubeadmPauseTag() string {
	switch m {
	case 24:
		return "3.7"
	case 25:
		return "3.8"
	case 26, 27, 28, 29, 30:
		return "3.9"
	case 31, 32, 33:
		return "3.10"
	case 34, 35:
		return "3.10.1"
	case 36, 37:
		return "3.10.2"
	default:
		return ""
	}
}
