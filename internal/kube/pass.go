package kube

import "ctrdlint/lint"

// KubeletOf returns the kubelet of a pass's target, read once for all rules.
func KubeletOf(pass *lint.Pass) *Kubelet {
	return lint.Shared(pass, func(pass *lint.Pass) *Kubelet {
		kubelet, err := LoadKubelet(pass.Target)
		if err != nil {
			pass.Fail(err)
		}
		return kubelet
	})
}

// ManifestsOf returns the objects in a pass's manifests, gathered once for all rules.
func ManifestsOf(pass *lint.Pass) *Manifests {
	return lint.Shared(pass, func(pass *lint.Pass) *Manifests {
		manifests, err := ReadManifests(pass.Target.Manifests)
		if err != nil {
			pass.Fail(err)
		}
		return manifests
	})
}
