package helm

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/terraform"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// releasesOf returns an environment for each Application of Argo CD, HelmRelease of Flux, release of helmfile or
// Terraform, chart of Kustomize and helm command that installs a chart from this repository.
func releasesOf(repo *plan.Repo, dir string) []*environment {
	var all []*environment
	for _, file := range releaseFiles(repo) {
		if !recognize.HoldsAny(file.Data, path.Base(dir)) { // This spares the parsing.
			continue
		}
		documents, _ := yamldoc.Rendered(file) // A template is not read.
		for _, document := range documents {
			in := release{repo: repo, dir: dir, file: file, name: document.Get("metadata", "name").Text()}
			spec := document.Get("spec")
			for _, each := range append(spec.Get("sources").Items(), spec.Get("source")) {
				all = append(all, in.argo(each)...)
			}
			all = append(all, in.flux(spec)...)
			for _, each := range document.Get("releases").Items() {
				all = append(all, in.helmfile(each)...)
			}
			for _, each := range document.Get("helmCharts").Items() {
				all = append(all, in.kustomize(each, document.Get("helmGlobals", "chartHome").Text())...)
			}
		}
	}
	for _, each := range terraform.HelmReleases(repo, dir) {
		all = append(all, release{repo: repo, dir: dir, file: each.File, name: each.Name, isProgram: true}.terraform(each)...)
	}
	return append(all, commandsOf(repo, dir)...)
}

func releaseFiles(repo *plan.Repo) []*source.File {
	type key struct{}
	return plan.Memo(repo, key{}, func() (files []*source.File) {
		for _, name := range yamlFiles(repo) {
			if file := repo.Read(name); file != nil && recognize.HoldsAny(file.Data, "argoproj.io/", "HelmRelease", "releases:", "helmCharts:") {
				files = append(files, file)
			}
		}
		return files
	})
}

// release is a document that may install the chart in a folder.
type release struct {
	repo      *plan.Repo
	dir, name string
	file      *source.File
	// isProgram says that the file may build nodes of its own too.
	isProgram bool
}

func (r release) environment(layers []layer) []*environment {
	repoPath := r.repo.PathOf(r.file)
	name := r.name
	if name == path.Base(r.dir) { // The folder or the file tells the releases apart.
		name = plan.EnvironmentName(repoPath)
	}
	if name == path.Base(r.dir) {
		name = path.Base(path.Dir(repoPath))
	}
	found := &environment{name: name, id: repoPath + " " + r.name, layers: layers}
	if r.isProgram {
		found.program = repoPath
	}
	return []*environment{found}
}

// layers returns the files that some items name, from a folder, and the values that others hold themselves.
func (r release) layers(from string, items ...yamldoc.Node) []layer {
	var layers []layer
	for _, item := range items {
		name := path.Join(from, item.Text())
		if _, rest, isReference := strings.Cut(item.Text(), "/"); isReference && strings.ContainsAny(item.Text()[:1], "$/") {
			name = rest // Argo CD starts at the top of a repository.
		}
		own := layer{file: r.file, values: valuesOf(item)}
		switch {
		case item.Name() == "values" && item.Text() != "":
			own = r.inline(item.Content())
		case item.Text() != "":
			own = readLayer(r.repo, name)
		}
		layers = append(layers, own)
	}
	return layers
}

// inline returns the layer of a text of YAML.
func (r release) inline(values text.Text) layer {
	document, err := yamldoc.One(values.File(r.file.Name))
	return layer{r.file, valuesOf(document), err}
}

// setting returns the layer of a dotted name and a value, typed as --set does it.
func (r release) setting(name string, word text.Text) layer {
	value := template.NewText(word)
	if number, err := strconv.ParseInt(word.String(), 10, 64); err == nil {
		value = template.NewInt(number, value.At)
	} else if word.String() == "true" || word.String() == "false" {
		value = template.NewBool(word.String() == "true", value.At)
	}
	for _, step := range slices.Backward(strings.Split(name, ".")) {
		value = template.Pairs(value.At, map[string]template.Value{step: value})
	}
	return layer{file: r.file, values: value}
}

// settings returns the layers of items with a dotted name and a value, as --set takes them.
func (r release) settings(items []yamldoc.Node) []layer {
	var layers []layer
	for _, item := range items {
		layers = append(layers, r.setting(item.Get("name").Text(), item.Get("value").Content()))
	}
	return layers
}

func (r release) isChart(from string, name yamldoc.Node) bool {
	return name.Text() != "" && path.Join(from, name.Text()) == r.dir
}

func (r release) argo(from yamldoc.Node) []*environment {
	if !r.isChart(".", from.Get("path")) {
		return nil
	}
	helm := from.Get("helm")
	items := append(helm.Get("valueFiles").Items(), cmp.Or(helm.Get("valuesObject"), helm.Get("values")))
	return r.environment(append(r.layers(r.dir, items...), r.settings(helm.Get("parameters").Items())...))
}

func (r release) flux(spec yamldoc.Node) []*environment {
	chart := spec.Get("chart", "spec")
	if !r.isChart(".", chart.Get("chart")) {
		return nil
	}
	return r.environment(r.layers(".", append(chart.Get("valuesFiles").Items(), spec.Get("values"))...))
}

func (r release) helmfile(item yamldoc.Node) []*environment {
	from := path.Dir(r.repo.PathOf(r.file))
	if !r.isChart(from, item.Get("chart")) {
		return nil
	}
	r.name = item.Get("name").Text()
	return r.environment(append(r.layers(from, item.Get("values").Items()...), r.settings(item.Get("set").Items())...))
}

func (r release) kustomize(item yamldoc.Node, home string) []*environment {
	from := path.Dir(r.repo.PathOf(r.file))
	if !r.isChart(path.Join(from, cmp.Or(home, "charts")), item.Get("name")) {
		return nil
	}
	r.name = cmp.Or(item.Get("releaseName").Text(), strings.Trim(path.Base(from), "."), "kustomize")
	items := append([]yamldoc.Node{item.Get("valuesFile"), item.Get("valuesInline")}, item.Get("additionalValuesFiles").Items()...)
	return r.environment(r.layers(from, items...))
}

func (r release) terraform(resource terraform.HelmRelease) []*environment {
	var layers []layer
	for _, values := range resource.Values {
		own := r.inline(values)
		if file := values.StoredOr(""); file.Assembly == nil {
			own = readLayer(r.repo, r.repo.PathOf(file))
		}
		layers = append(layers, own)
	}
	for _, each := range resource.Settings {
		layers = append(layers, r.setting(each[0].String(), each[1]))
	}
	return r.environment(layers)
}
