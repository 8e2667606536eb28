package kube

import "ctrdlint/internal/profile"

// What the kubelet can ask of a containerd release.
const (
	// ReportsCgroupDriver answers the kubelet's RuntimeConfig call.
	ReportsCgroupDriver profile.Range = "2.0+"
	// ReportsUserNamespaces tells the kubelet which handlers can make a user namespace.
	ReportsUserNamespaces profile.Range = "2.0+"
	// AsksEveryShim asks shims other than runc's for their features too.
	AsksEveryShim profile.Range = "2.2.7-2.2, 2.3.4+"
)
