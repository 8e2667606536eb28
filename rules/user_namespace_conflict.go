package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var userNamespaceConflict = &lint.Rule{
	ID:       "user-namespace-conflict",
	Severity: lint.Error,
	Summary:  "A Pod has a user namespace and a host namespace",
	Explanation: "The API server refuses `hostUsers: false` together with `hostNetwork`, `hostIPC` or `hostPID`. " +
		"From Kubernetes 1.35 the gate `UserNamespacesHostNetworkSupport` permits `hostNetwork`; if the kubelet " +
		"has it on, the API server is taken to have it too.",
	Avoid: `hostUsers: false
hostNetwork: true`,
	Prefer: `# On containerd 2.0 or later:
hostUsers: false`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkUserNamespaceConflict,
}

func checkUserNamespaceConflict(pass *lint.Pass) {
	for _, w := range manifestsOf(pass).Workloads {
		if !w.HostUsers.IsOff() {
			continue
		}
		fields := slices.DeleteFunc(w.HostAccess(), func(field kube.Pair) bool {
			return field.Key == "hostNetwork" && kubeletOf(pass).Enabled(kube.UserNamespacesHostNet)
		})
		if len(fields) > 0 {
			reportPods(pass, atAdmission, lint.Finding{
				Message: fmt.Sprintf("the API server refuses %s: a user namespace cannot go with %s", w, fields[0].Key),
				Help:    "remove hostUsers, or stop sharing the node's namespaces",
				Span:    w.HostUsers.Span, Subject: podSubject(w, "hostUsers"), Related: hostAccessPlaces(fields),
			})
		}
	}
}
