package discover

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/merge/source"
)

func (l *loader) addManifests(t *Target, nodes ...*settings.Node) error {
	seen := map[*source.File]bool{}
	add := func(pattern, dir, top string) error {
		files, err := l.globManifests(pattern, dir, top)
		for _, file := range files {
			if !seen[file] {
				seen[file], t.Manifests = true, append(t.Manifests, file)
			}
		}
		return err
	}
	for _, node := range nodes {
		for _, pattern := range node.Manifests {
			if err := add(pattern, t.Scope.Dir, t.Scope.Top); err != nil {
				return settings.ErrorAt(node.At("manifests"), "manifests: %w", err)
			}
		}
	}
	for _, pattern := range l.options.Manifests {
		if err := add(pattern, l.ws.Dir(), "/"); err != nil {
			return fmt.Errorf("--manifests: %w", err)
		}
	}
	return nil
}

// globManifests reads the files that a glob matches from dir, without leaving top.
func (l *loader) globManifests(pattern, dir, top string) ([]*source.File, error) {
	id := dir + "\x00" + pattern
	if files, ok := l.globs[id]; ok {
		return files, nil
	}
	if snapshot.IsStream(pattern) && top == "/" {
		if l.ws.IsCommit() { // What is piped in was made from the working tree.
			return nil, nil
		}
		file, err := l.ws.ReadStream(pattern)
		if err == nil && len(file.Data) == 0 {
			err = errors.New(file.Name + " is empty")
		}
		l.globs[id] = []*source.File{file}
		return l.globs[id], err
	}
	paths, err := l.ws.Glob(pattern, dir, top)
	if len(paths) == 0 && l.ws.IsCommit() { // Manifests may be newer than a snapshot, or rendered.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %q", pattern)
	}
	for _, file := range paths {
		if l.manifests[file] == nil {
			if l.manifests[file], err = l.ws.Read(file, snapshot.MaxInputSize); err != nil {
				return nil, err
			}
		}
		l.globs[id] = append(l.globs[id], l.manifests[file])
	}
	return l.globs[id], nil
}

// RuntimeClasses returns those that the repository around a target holds as plain manifests, outside its tests.
func (p *Set) RuntimeClasses(t *Target) []*kube.RuntimeClass {
	type classes struct{}
	return plan.Memo(t.repo.Repo, classes{}, func() []*kube.RuntimeClass {
		return slices.Concat(parallel.Map(t.repo.Paths(), func(inside string) []*kube.RuntimeClass {
			name, _ := recognize.CutTemplateSuffix(inside)
			if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) || t.repo.Ignored(inside) != "" ||
				t.Scope.Excludes(path.Join(t.repo.top, inside)) {
				return nil
			}
			file, err := p.ws.Read(path.Join(t.repo.top, inside), snapshot.MaxInputSize)
			if err != nil || !recognize.HoldsAny(file.Data, "RuntimeClass") {
				return nil
			}
			manifests, err := kube.ReadManifests([]*source.File{file}, nil)
			if err != nil {
				return nil
			}
			return manifests.Classes
		})...)
	})
}
