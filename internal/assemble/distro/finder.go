package distro

import (
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/templated"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// tellingWords are those without which no YAML holds a distribution's input.
var tellingWords = []string{talosParts, "CRICustomizationConfig", "containerdConfigPatches", "node.eks.aws", "/etc/k0s"}

// Limits on the search of one file, far above real use. Aliases can make a small file hold very many values.
const (
	maxNesting = 40
	maxValues  = 200_000
)

// found is the input for one node.
type found struct {
	// name tells it from the file's others, also when lines move.
	name string
	// distribution is empty if the written files are to show it.
	distribution string
	steps        []func(*plan.Machine)
}

// finder searches YAML for the inputs of distributions, at any depth and also inside its strings,
// since many tools carry them: talhelper, Karpenter, eksctl, Helm values, CI workflows.
type finder struct {
	found []*found
	// broken is the first text that has a telling word and does not parse.
	broken source.Span

	// owner names the document that is being read; userData names the MIME document, if any.
	owner, userData string
	counts          map[string]int
	values          int
}

func find(node *plan.Machine, file *source.File) *finder {
	f := &finder{counts: map[string]int{}}
	f.text(templated.Render(node, file), 0)
	return f
}

func (f *finder) add(name, distribution string, step func(*plan.Machine)) {
	at := slices.IndexFunc(f.found, func(each *found) bool { return each.name == name })
	if at < 0 {
		at, f.found = len(f.found), append(f.found, &found{name: name, distribution: distribution})
	}
	f.found[at].steps = append(f.found[at].steps, step)
}

// count returns how often a name has been met, this time included.
func (f *finder) count(name string) int {
	f.counts[name]++
	return f.counts[name]
}

func (f *finder) unique(name string) string {
	return strings.TrimSpace(name) + " " + strconv.Itoa(f.count(name))
}

func (f *finder) text(content text.Text, depth int) {
	if parts, isMIME := nodeadmParts(content); isMIME && f.userData == "" {
		f.userData = f.unique(nodeadm + " " + f.owner)
		for _, part := range parts {
			f.text(decoded(part), depth+1)
		}
		f.userData = ""
		return
	}
	documents, err := yamldoc.Rendered(content.File(""))
	if err != nil && f.broken.IsZero() && (depth == 0 || f.userData != "") {
		f.broken = content.Origin()
	}
	for _, document := range documents {
		if depth == 0 {
			f.owner = document.Get("metadata", "name").Text()
		}
		f.value(document, depth+1)
	}
}

func (f *finder) value(value yamldoc.Node, depth int) {
	f.values++
	if depth > maxNesting || f.values > maxValues {
		return
	}
	switch api := value.Get("apiVersion").Text(); {
	case isNodeConfig(value):
		f.nodeConfig(value)
	case strings.HasPrefix(api, "kind.x-k8s.io/"), value.Get("containerdConfigPatches").Type() == yamldoc.List:
		f.kindCluster(value)
	case strings.HasPrefix(api, "k0sctl.k0sproject.io/"):
		for _, host := range value.Get("spec", "hosts").Items() {
			f.k0sctlHost(host)
		}
	case value.Get("kind").Text() == "CRICustomizationConfig":
		f.talosDocument(value)
	case strings.HasPrefix(value.Get("path").Text(), talosParts+"/") && value.Get("content").Exists():
		f.talosFile(value)
	case value.Type() == yamldoc.String:
		if strings.Contains(value.Text(), "\n") && text.ContainsAny(value.Text(), tellingWords...) {
			f.text(value.Content(), depth)
		}
	default:
		for _, inner := range slices.Concat(value.MembersInOrder(), value.Items()) {
			f.value(inner, depth+1)
		}
	}
}
