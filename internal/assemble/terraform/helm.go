package terraform

import (
	"path"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// HelmRelease is a helm_release resource, in one instance of its module.
type HelmRelease struct {
	Name string
	File *source.File
	// Values are texts of YAML, and Settings pairs of a dotted name and a value. The later wins.
	Values   []text.Text
	Settings [][2]text.Text
}

// HelmReleases returns the resources that install the chart in a folder of the repository.
func HelmReleases(repo *plan.Repo, dir string) []HelmRelease {
	var all []HelmRelease
	for _, file := range filesOf(repo, false) {
		if !strings.Contains(text.Content(file), "helm_release") || repo.Ignored(repo.PathOf(file)) != "" {
			continue
		}
		graph := callGraph{known: map[*module][]*instance{}}
		for _, block := range blocksOf(parse(repo, file).body, "resource") {
			if len(block.Labels) != 2 || block.Labels[0] != "helm_release" {
				continue
			}
			for _, each := range graph.instances(moduleOf(repo, file)) {
				for _, at := range (place{instance: each, file: file}).inBlock(block) {
					all = append(all, dryRun(at, func(v *evaluation) []HelmRelease {
						return nested{evaluation: v, body: block.Body}.helmRelease(dir, path.Join(at.calls(), at.label, at.keys()))
					})...)
				}
			}
		}
	}
	return all
}

func (n nested) helmRelease(dir, name string) []HelmRelease {
	chart := path.Join(n.get("repository").Text.String(), n.get("chart").Text.String())
	if path.Join(n.workDir(), chart) != dir {
		return nil
	}
	release := HelmRelease{Name: name, File: n.repo.Read(n.repo.PathOf(n.file))}
	release.Values = template.Each(n.get("values").Items(), n.Print)
	for _, kind := range []string{"set", "set_sensitive"} { // Version 3 of the provider has lists in place of blocks.
		add := func(get func(string) template.Value) {
			if kind != "set" {
				n.MarkSecret(get("value"))
			}
			release.Settings = append(release.Settings, [2]text.Text{n.Print(get("name")), n.Print(get("value"))})
		}
		for _, block := range n.blocks(n.body, kind) {
			add(block.get)
		}
		for _, item := range n.get(kind).Items() {
			add(item.Get)
		}
	}
	return []HelmRelease{release}
}
