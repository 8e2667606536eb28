package pod

import (
	"fmt"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/kube"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Read returns the objects of a manifest. One that does not parse, or has no workload, is an error.
func Read(file *source.File) (*kube.Manifests, error) {
	manifest, err := kube.ReadManifests([]*source.File{file}, nil)
	if err != nil {
		return nil, err
	}
	for _, problem := range manifest.Problems {
		if problem.Field == "" {
			return nil, fmt.Errorf("%s: %s", problem.Span, problem.Message)
		}
	}
	if len(manifest.Workloads) == 0 {
		return nil, fmt.Errorf("%s holds no Pod, and no workload that makes Pods", file.Name)
	}
	return manifest, nil
}

// Try checks one target of a set, on its one release, with a manifest added, and plans that manifest's workloads.
func (r *Report) Try(set *discover.Set, on *discover.Target, manifest *kube.Manifests, rules []*lint.Rule) error {
	watch := func(_ int, checked *lint.Target, result *merge.Result, verdict lint.Verdict) error {
		node, err := Of(checked, result, verdict)
		if err != nil {
			return err
		}
		return r.Add(node, manifest)
	}
	extended := on.WithManifest(manifest.Workloads[0].Extent.File)
	_, err := check.Run(set.Only(extended), check.Options{Rules: rules, Watch: watch})
	return err
}
