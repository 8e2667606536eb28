// Package helm reads Helm charts.
//
// Each manifest that leads to containerd's files is rendered with values.yaml and offered to the
// other readers. TOML in a chart's file or define that no such manifest installs is read on its own.
package helm

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template/gotemplate"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Plans is the package's plan.Reader. A helper or a values file gets the plans of the manifests that print it.
func Plans(repo *plan.Repo, file *source.File) []plan.Plan {
	if file.Assembly != nil {
		return nil
	}
	repoPath := repo.PathOf(file)
	dir, isInChart := dirOf(repo, repoPath)
	if !isInChart {
		return nil
	}
	isManifest := strings.HasPrefix(repoPath, path.Join(dir, "templates")+"/")
	if !isManifest && !namesConfig(file.Data) && !namesConfig([]byte(repoPath)) {
		return nil
	}
	c := load(repo, dir)
	var plans []plan.Plan
	for _, manifest := range c.manifests {
		found := c.read(manifest)
		if manifest.File == file || found.supplied[file] {
			plans = append(plans, found.plans...)
		}
	}
	return append(plans, c.definePlans(file)...)
}

// Render returns the text of a file that a chart may pass to tpl. It reports false for a file that is
// in no chart or does not parse. A manifest has no text here, since Plans offers that to the readers.
func Render(node *plan.Machine, file *source.File) (text.Text, bool) {
	dir, isInChart := dirOf(node.Repo, node.Repo.PathOf(file))
	if !isInChart {
		return nil, false
	}
	parsed, err := gotemplate.Load(node.Repo, file)
	if err != nil {
		return nil, false
	}
	c := load(node.Repo, dir)
	type key struct{ file *source.File }
	isTOML := plan.Memo(node.Repo, key{file}, func() bool { return recognize.ShapeOf(file.Data) == recognize.TOMLShape })
	g := c.engine(node, c.bearing)
	switch {
	case isTOML:
		g.Focus = nil
	case slices.Contains(c.manifests, parsed):
		return nil, true
	}
	return g.Execute(parsed, g.Data), true
}

// reading is what a manifest makes.
type reading struct {
	plans []plan.Plan
	// supplied has the files whose text is in the main variant's config.
	supplied map[*source.File]bool
}

func (c *chart) read(manifest *gotemplate.Template) reading {
	type key struct{ manifest *gotemplate.Template }
	return plan.Memo(c.repo, key{manifest}, func() reading {
		found := reading{supplied: map[*source.File]bool{}}
		if !c.leads(manifest.File.Data) && !recognize.Mentions(manifest.File.Data) {
			return found
		}
		found.plans = c.manifestPlans(manifest)
		for i, recipe := range found.plans {
			found.plans[i].Run = func(node *plan.Machine) {
				recipe.Run(node)
				plan.UseSuppliers(node)
			}
			maps.Copy(found.supplied, plan.DryRun(c.repo, func(node *plan.Machine) map[*source.File]bool {
				recipe.Run(node)
				return plan.Suppliers(node)
			}))
		}
		covers := c.storesOf(manifest, found.supplied)
		for i := range found.plans {
			found.plans[i].Covers = slices.Concat(found.plans[i].Covers, covers)
		}
		return found
	})
}

// storesOf returns the Secrets and ConfigMaps whose config is among the files that a manifest installs.
func (c *chart) storesOf(manifest *gotemplate.Template, supplied map[*source.File]bool) []string {
	var paths []string
	for _, other := range c.stores {
		if slices.Contains(c.stores, manifest) {
			break
		}
		own := slices.Collect(maps.Keys(c.read(other).supplied))
		isApart := func(file *source.File) bool { return !supplied[file] && (file != other.File || len(own) == 1) }
		if len(own) > 0 && !slices.ContainsFunc(own, isApart) {
			paths = append(paths, c.repo.PathOf(other.File))
		}
	}
	return paths
}

func (c *chart) manifestPlans(manifest *gotemplate.Template) []plan.Plan {
	rendered := &renderings{chart: c, manifest: manifest, known: map[string]rendering{}}
	plans := plan.Nested(c.repo, manifest.File, rendered.on)
	// A resource's name is seldom known, so its kind names the plan.
	var kept []plan.Plan
	for _, plan := range plans {
		plan.Part, _, _ = strings.Cut(plan.Part, "/")
		if slices.Contains(c.stores, manifest) || plan.Part != "Secret" && plan.Part != "ConfigMap" {
			kept = append(kept, plan)
		}
	}
	return plan.Numbered(kept)
}

// namesContainerd finds a value such as .Values.containerdConfig, and not a socket's path.
func namesContainerd(data []byte) bool { return bytes.Contains(data, []byte(".containerd")) }

// definePlans returns a plan for each define of a file that is containerd's TOML and no part of another.
func (c *chart) definePlans(file *source.File) []plan.Plan {
	parsed, err := gotemplate.Load(c.repo, file)
	if err != nil {
		return nil
	}
	var names []string
	var bodies strings.Builder
	for name, define := range parsed.Defines {
		body := define.Span().Text()
		if recognize.IsConfig("", []byte(body)) {
			names = append(names, name)
			bodies.WriteString(body)
		}
	}
	slices.Sort(names)
	var plans []plan.Plan
	for _, name := range names {
		if strings.Contains(bodies.String(), `"`+name+`"`) {
			continue
		}
		define := parsed.Defines[name]
		plans = append(plans, plan.Plan{File: file, Part: name, Weak: true, Run: func(node *plan.Machine) {
			g := c.engine(node, nil)
			// A caller may pass a dict of its own.
			g.Data.Tag = gotemplate.Partial
			plan.PlaceFragment(node, g.Execute(define, g.Data), define.Span())
		}})
	}
	return plans
}
