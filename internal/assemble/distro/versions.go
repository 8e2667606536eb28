package distro

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// bundle says which containerd a distribution ships, from a version of its own up to the next bundle.
type bundle struct{ from, containerd string }

// history is a distribution's bundles, oldest first, and the way in which repositories state its version.
type history struct {
	// pattern has the version as its last group that matches. Only a line that holds one of words can match.
	pattern func() *regexp.Regexp
	words   []string
	bundles []bundle
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const (
	number = `v?(1\.\d+\.\d+)`
	// assigned is what stands between a variable's name and its value, in any common syntax.
	assigned = `["']?[ \t]*(?:[:?]?=|:|"\s*\{[^}]{0,200}?default\s*=)[ \t]*["']?`
)

var talosHistory = history{
	words: []string{"talos", "siderolabs"},
	pattern: pattern(`(?i)talos_?version` + assigned + number + `|(?:siderolabs|talos\.dev)/\S*installer[^:\n]*:` +
		number),
	bundles: []bundle{
		{"1.3.0", "1.6.12"},
		{"1.4.2", "1.6.21"},
		{"1.5.0", "1.6.23"},
		{"1.5.6", "1.6.28"},
		{"1.6.0", "1.7.10"},
		{"1.6.4", "1.7.13"},
		{"1.6.8", "1.7.20"},
		{"1.7.0", "1.7.15"},
		{"1.7.1", "1.7.16"},
		{"1.7.5", "1.7.18"},
		{"1.7.7", "1.7.22"},
		{"1.8.0", "2.0.0"},
		{"1.9.0", "2.0.1"},
		{"1.9.2", "2.0.2"},
		{"1.9.5", "2.0.3"},
		{"1.9.6", "2.0.5"},
		{"1.10.0", "2.0.5"},
		{"1.10.8", "2.0.7"},
		{"1.11.0", "2.1.4"},
		{"1.11.5", "2.1.5"},
		{"1.12.0", "2.1.6"},
		{"1.12.7", "2.1.7"},
		{"1.12.8", "2.2.4"},
		{"1.12.9", "2.2.5"},
		{"1.13.0", "2.2.3"},
		{"1.13.3", "2.2.4"},
		{"1.13.5", "2.2.5"},
		{"1.13.7", "2.2.6"},
		{"1.13.9", "2.2.7"},
		{"1.14.0", "2.3.3"},
	},
}

var rancherHistory = history{
	words:   []string{"k3s", "rke2"},
	pattern: pattern(number + `(?:-rc\d+)?(?:\+|-|%2B)(?:k3s|rke2r)\d`),
	bundles: []bundle{
		{"1.24.0", "1.7"},
		{"1.31.6", "2.0"},
		{"1.31.13", "2.1"},
		{"1.32.0", "1.7"},
		{"1.32.2", "2.0"},
		{"1.32.9", "2.1"},
		{"1.33.0", "2.0"},
		{"1.33.5", "2.1"},
		{"1.33.10", "2.2"},
		{"1.34.0", "2.1"},
		{"1.34.6", "2.2"},
		{"1.35.0", "2.1"},
		{"1.35.3", "2.2"},
		{"1.36.2", "2.3"},
	},
}

var k0sHistory = history{
	words:   []string{"k0s"},
	pattern: pattern(number + `(?:\+|-|%2B)k0s\.\d`),
	bundles: []bundle{{"1.27.0", "1.7"}, {"1.36.0", "2.3.1"}, {"1.36.3", "2.3.3"}},
}

// kindImageHistory goes by the default node image of each kind release.
var kindImageHistory = history{
	words:   []string{"kindest", "kind_"},
	pattern: pattern(`kindest/node:` + number + `|KIND_(?:K8S|NODE|IMAGE)\w*` + assigned + number),
	bundles: []bundle{
		{"1.27.3", "1.7.1"},
		{"1.29.1", "1.7.13"},
		{"1.30.0", "1.7.15"},
		{"1.31.0", "1.7.18"},
		{"1.32.0", "1.7.24"},
		{"1.32.2", "2.0.2"},
		{"1.33.1", "2.1.1"},
		{"1.34.0", "2.1.4"},
		{"1.35.0", "2.2.0"},
		{"1.36.1", "2.3.1"},
	},
}

var kindHistory = history{
	words:   []string{"kind_version", "kindversion", "k8s.io/kind", "kind.sigs"},
	pattern: pattern(`(?i)(?:kind_?version` + assigned + `|k8s\.io/kind[ @]|kind\.sigs\.k8s\.io/dl/)v?(0\.\d+\.\d+)`),
	bundles: []bundle{
		{"0.20.0", "1.7.1"},
		{"0.21.0", "1.7.13"},
		{"0.23.0", "1.7.15"},
		{"0.24.0", "1.7.18"},
		{"0.26.0", "1.7.24"},
		{"0.27.0", "2.0.2"},
		{"0.28.0", "2.1.0"},
		{"0.29.0", "2.1.1"},
		{"0.30.0", "2.1.4"},
		{"0.31.0", "2.2.0"},
		{"0.32.0", "2.3.1"},
	},
}

func versionOf(dotted string) (version profile.Version) {
	_, _ = fmt.Sscanf(dotted, "%d.%d.%d", &version.Major, &version.Minor, &version.Patch) // What is missing is 0.
	return version
}

// containerdOf returns the release that a version ships, or "" for one before the first bundle.
func (h *history) containerdOf(version profile.Version) string {
	for _, each := range slices.Backward(h.bundles) {
		if versionOf(each.from).Compare(version) <= 0 {
			return each.containerd
		}
	}
	return ""
}

// pin pins the containerd of the version that the repository states nearest to a place. It returns
// that version's span, which is zero if there is none.
func (h *history) pin(node *plan.Machine, name string, near source.Span) source.Span {
	stated := h.find(node.Repo, near)
	if release := h.containerdOf(versionOf(stated.Text())); release != "" {
		node.Pin(plan.Pin{Release: release, Span: stated, Why: name + " " + stated.Text() + " ships it"})
	}
	return stated
}

// maxSearched bounds the files that are read in search of a version.
const maxSearched = 3000

// find returns the version that stands nearest to a place: in its file, or else in the closest folder.
func (h *history) find(repo *plan.Repo, near source.Span) source.Span {
	if repo == nil || near.IsZero() {
		return source.Span{}
	}
	if stated := h.in(near.File); !stated.IsZero() {
		return stated
	}
	// A stored tree's file is not read through the repository, but is mostly named by its path there.
	repoPath := cmp.Or(repo.PathOf(near.File), near.File.Name)
	if repo.Read(repoPath) == nil {
		return source.Span{}
	}
	type search struct {
		of  *history
		dir string
	}
	type statement struct {
		of   *history
		file string
	}
	start := path.Dir(repoPath)
	return plan.Memo(repo, search{h, start}, func() source.Span {
		searched := map[string]bool{}
		for dir := start; ; dir = path.Dir(dir) {
			isPassed := func(name string) bool { return searched[name] || !mayStateVersion(name) }
			candidates := shallowFirst(slices.DeleteFunc(slices.Clone(repo.Below(dir)), isPassed))
			for _, candidate := range candidates[:min(len(candidates), maxSearched-len(searched))] {
				searched[candidate] = true
				stated := plan.Memo(repo, statement{h, candidate}, func() source.Span { return h.in(repo.Read(candidate)) })
				if !stated.IsZero() {
					return stated
				}
			}
			if dir == "." || dir == "/" {
				return source.Span{}
			}
		}
	})
}

func shallowFirst(paths []string) []string {
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int {
		return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/"))
	})
}

func mayStateVersion(repoPath string) bool {
	name, _ := recognize.CutTemplateSuffix(path.Base(repoPath))
	isAside := text.ContainsAny("/"+repoPath, "/vendor/", "/node_modules/", "/testdata/", "/docs/", "CHANGELOG")
	kinds := []string{
		"", ".yaml", ".yml", ".sh", ".tf", ".tfvars", ".hcl", ".env", ".mk", ".mod", ".toml", ".cue",
		".nix",
	}
	return !isAside && slices.Contains(kinds, path.Ext(name))
}

// maxDeclaration is how far the pattern looks past the name of a variable.
const maxDeclaration = 250

// in returns the first version that a file states outside a comment.
func (h *history) in(file *source.File) source.Span {
	if file == nil || !recognize.HoldsAny(bytes.ToLower(file.Data), h.words...) {
		return source.Span{}
	}
	end := 0
	for line := range bytes.Lines(file.Data) {
		start := end
		end += len(line)
		searched := line
		if bytes.HasPrefix(line, []byte("variable ")) { // Terraform has the default some lines further down.
			searched = file.Data[start:min(end+maxDeclaration, len(file.Data))]
		}
		hasNumber := bytes.Contains(searched, []byte("1.")) || bytes.Contains(searched, []byte("0."))
		if !hasNumber || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) ||
			!text.ContainsAny(strings.ToLower(string(searched)), h.words...) {
			continue
		}
		match := slices.DeleteFunc(h.pattern().FindSubmatchIndex(searched), func(offset int) bool { return offset < 0 })
		if match != nil {
			return source.Span{File: file, Start: start + match[len(match)-2], End: start + match[len(match)-1]}
		}
	}
	return source.Span{}
}
