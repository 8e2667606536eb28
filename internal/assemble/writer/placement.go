package writer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"ctrdlint/internal/text"
)

// Node is what tells whether an install reaches a target.
type Node struct {
	// Path is that of the target's source in the repository.
	Path string
	// Names are the target's own and those of its groups.
	Names        []string
	Distribution string
}

// Placed is an install as it concerns one node.
type Placed struct {
	Install
	// When is the condition under which it reaches the node. It is empty if that is known, or taken for granted.
	When string
	// assumption says what is taken for granted, if anything is.
	assumption string
}

// String returns the writer's name and its version as the install spells it.
func (i Install) String() string { return strings.TrimSpace(i.Name + " " + i.version.text()) }

// maxUnrelated is the number of top folders with nodes from which a repository is taken for a collection, and no
// longer for one cluster.
const maxUnrelated = 4

// Place returns the installs that reach each of a repository's nodes, or may.
//
// An install belongs to the nodes that name its cluster, or else to those that lie nearest to it. It never reaches
// those that name another cluster, and the rest only under a condition.
func Place(installs []Install, nodes []Node) [][]Placed {
	placed := make([][]Placed, len(nodes))
	for _, install := range installs {
		var possible []int
		for i, node := range nodes {
			if mayReach(install, node, installs) {
				possible = append(possible, i)
			}
		}
		likely, isShown := narrow(install, nodes, possible)
		title := programNamed(install.Name).title
		for _, i := range possible {
			each := Placed{Install: install, When: install.when}
			switch isSibling := func(other int) bool { return nodes[other].Path == nodes[i].Path }; {
			case !slices.Contains(likely, i) && slices.ContainsFunc(likely, isSibling) && len(clustersOf(nodes[i].words())) > 0:
				continue // One source makes both, and its names tell them apart.
			case !slices.Contains(likely, i):
				each.When = cmp.Or(each.When, fmt.Sprintf("%s of %s runs on this node", title, install.At))
			case !isShown && each.When == "":
				each.assumption = fmt.Sprintf("%s of %s is assumed to run on this node; `writers` in the settings can say otherwise",
					title, install.At)
			}
			placed[i] = addPlaced(placed[i], each)
		}
	}
	return placed
}

// addPlaced adds an install to those of a node. A second one of a program counts for certain only if it is for
// another cluster, since one image may serve several. Otherwise it is mostly a copy for bootstrapping.
func addPlaced(placed []Placed, added Placed) []Placed {
	for _, other := range placed {
		if other.Name != added.Name || other.When != "" {
			continue
		}
		if other.version.text() == added.version.text() && other.values.equals(added.values) {
			return placed
		}
		if slices.Equal(clustersOf(wordsOf(other.path)), clustersOf(wordsOf(added.path))) && folderAfterHolder(other.path) == folderAfterHolder(added.path) {
			added.When = cmp.Or(added.When, fmt.Sprintf("%s is installed as %s says", programNamed(added.Name).title, added.At))
		}
	}
	return append(placed, added)
}

func (v *value) equals(other *value) bool {
	if v == nil || other == nil {
		return v == other
	}
	return v.data == other.data && v.isUnknown == other.isUnknown && slices.EqualFunc(v.items, other.items, (*value).equals) &&
		slices.Equal(v.names(), other.names()) &&
		!slices.ContainsFunc(v.names(), func(name string) bool { return !v.members[name].equals(other.members[name]) })
}

func mayReach(install Install, node Node, all []Install) bool {
	if install.values.mentions("microk8s") { // No target is a node of that distribution.
		return false
	}
	own, nodes := clustersOf(wordsOf(install.path)), clustersOf(node.words())
	if len(own) > 0 && len(nodes) > 0 && !overlap(own, nodes) {
		return false
	}
	if holder, name, _ := strings.Cut(folderAfterHolder(install.path), "/"); name != "" && !node.isNamed(name) &&
		strings.HasPrefix(folderAfterHolder(node.Path), holder+"/") {
		return false
	}
	if install.Name == gpuOperator && !node.hasGPU() && overlap(node.words(), []string{"cpu"}) {
		return false
	}
	// The node has an install of its own.
	return !slices.ContainsFunc(all, func(other Install) bool {
		name := firstOwnFolder(other.path, install.path)
		return other.Name == install.Name && !node.isNamed(firstOwnFolder(install.path, other.path)) && node.isNamed(name) &&
			(sharedFolders(other.path, node.Path) > 1 || sharedFolders(other.path, install.path) > 0)
	})
}

// narrow returns the nodes that an install most likely reaches, and whether the repository shows that it does.
func narrow(install Install, nodes []Node, among []int) (likely []int, isShown bool) {
	prefer := func(suits func(Node) bool) bool {
		suited := slices.DeleteFunc(slices.Clone(among), func(i int) bool { return !suits(nodes[i]) })
		if len(suited) > 0 {
			among = suited
		}
		return len(suited) > 0
	}
	names := clustersOf(wordsOf(install.path))
	_, folder, _ := strings.Cut(folderAfterHolder(install.path), "/")
	isShown = prefer(func(node Node) bool { return overlap(names, clustersOf(node.words())) || node.isNamed(folder) })
	isTold := prefer(func(node Node) bool {
		return node.Distribution != "" && install.values.mentions(pathsOf(node.Distribution))
	})
	if install.Name == gpuOperator {
		isTold = prefer(Node.hasGPU) || isTold
	}
	if selector := install.values.get("nodeSelector"); install.Name != spegel && len(selector.names()) > 0 {
		prefer(func(node Node) bool {
			return slices.ContainsFunc(selector.names(), func(label string) bool {
				return node.isNamed(selector.get(label).text()) || node.isNamed(path.Base(label))
			})
		})
	}
	depth := 0
	for _, i := range among {
		depth = max(depth, sharedFolders(nodes[i].Path, install.path))
	}
	if !isShown {
		prefer(func(node Node) bool { return sharedFolders(node.Path, install.path) == depth })
	}
	tops := map[string]bool{}
	for _, i := range among {
		top, _, _ := strings.Cut(nodes[i].Path, "/")
		tops[top] = true
	}
	if !isShown && !isTold && len(tops) >= maxUnrelated {
		return nil, false
	}
	return among, isShown
}

// pathsOf returns a word by which a chart's values show that they are for a distribution.
func pathsOf(distribution string) string {
	if distribution == "talos" {
		return "/etc/cri/"
	}
	return distribution
}

func (v *value) mentions(word string) bool {
	return v != nil && (strings.Contains(v.data, word) ||
		slices.ContainsFunc(v.items, func(item *value) bool { return item.mentions(word) }) ||
		slices.ContainsFunc(v.names(), func(name string) bool { return v.members[name].mentions(word) }))
}

func wordsOf(names ...string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.Join(names, " ")), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (n Node) words() []string { return wordsOf(append([]string{n.Path}, n.Names...)...) }

// isNamed reports whether a name is a folder of the node's path, or a part of one of its names.
func (n Node) isNamed(name string) bool {
	return name != "" && slices.ContainsFunc(append([]string{n.Path}, n.Names...), func(own string) bool {
		return slices.Contains(strings.FieldsFunc(own, func(r rune) bool { return strings.ContainsRune("/# .", r) }), name)
	})
}

func (n Node) hasGPU() bool {
	return slices.ContainsFunc(n.words(), func(word string) bool { return text.ContainsAny(word, "gpu", "nvidia", "cuda") })
}

// clustersOf returns the usual names of environments among some words, each in one spelling.
func clustersOf(words []string) []string {
	var names []string
	for _, word := range words {
		switch word {
		case "prod", "production", "prd":
			names = append(names, "prod")
		case "staging", "stage", "stg":
			names = append(names, "staging")
		case "dev", "development":
			names = append(names, "dev")
		case "qa", "uat", "preprod":
			names = append(names, word)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// folderAfterHolder returns a part of a path such as clusters/eu-1, or "".
func folderAfterHolder(inside string) string {
	folders := strings.Split(path.Dir(inside), "/")
	holders := []string{"clusters", "environments", "envs", "overlays", "sites", "regions"}
	for i := len(folders) - 2; i >= 0; i-- {
		if slices.Contains(holders, folders[i]) && !slices.Contains([]string{"base", "common", "shared", "all"}, folders[i+1]) {
			return folders[i] + "/" + folders[i+1]
		}
	}
	return ""
}

// sharedFolders counts the folders from the top that hold both of two paths.
func sharedFolders(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	count := 0
	for count < min(len(first), len(second))-1 && first[count] == second[count] {
		count++
	}
	return count
}

// firstOwnFolder returns the topmost folder of a path that does not hold another one too, or "".
func firstOwnFolder(own, other string) string {
	folders := strings.Split(own, "/")
	if at := sharedFolders(own, other); at < len(folders)-1 {
		return folders[at]
	}
	return ""
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
}

// Override returns a node's installs after the user has named some. One of a program that the repository installs
// takes that install's values.
func Override(placed []Placed, named, all []Install) []Placed {
	for _, wanted := range named {
		chosen := Placed{Install: wanted}
		isSame := func(each Placed) bool { return each.Name == wanted.Name }
		if at := slices.IndexFunc(placed, isSame); at >= 0 {
			chosen.Install = placed[at].Install
		} else if at := slices.IndexFunc(all, func(each Install) bool { return each.Name == wanted.Name }); at >= 0 {
			chosen.Install = all[at]
		}
		chosen.version = cmp.Or(wanted.version, chosen.version)
		placed = append(slices.DeleteFunc(slices.Clone(placed), isSame), chosen)
	}
	return placed
}

// Setups returns the sets of installs that a node may have at one time. The first has those that are taken to
// reach it, and each other one differs from that in one install.
func Setups(placed []Placed) [][]Placed {
	var main, others []Placed
	for _, each := range placed {
		if each.When == "" && !slices.ContainsFunc(main, func(other Placed) bool { return other.Name == each.Name }) {
			main = append(main, each)
		} else {
			others = append(others, each)
		}
	}
	setups := [][]Placed{main}
	for _, each := range others {
		rest := slices.DeleteFunc(slices.Clone(main), func(other Placed) bool { return other.Name == each.Name })
		setups = append(setups, append(rest, each))
	}
	return setups
}

// OfHostsFiles returns the installs that need nothing of a node's config.
func OfHostsFiles(setup []Placed) []Placed {
	return slices.DeleteFunc(slices.Clone(setup), func(each Placed) bool { return each.Name != spegel })
}
