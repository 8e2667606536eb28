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

// maxUnrelated is the number of top folders with nodes from which a repository is taken for a collection, and no
// longer for one cluster.
const maxUnrelated = 4

// location is what the path and the names of a node or an install say about its cluster.
type location struct {
	Node
	words, environments []string
	// parts are its folders and the parts of its names.
	parts map[string]bool
	// cluster is the folder below one such as clusters, which is the holder. Both may be empty.
	holder, cluster string
}

func locate(node Node) *location {
	spelled := strings.Join(append([]string{node.Path}, node.Names...), " ")
	at := &location{Node: node, parts: map[string]bool{}}
	at.words = strings.FieldsFunc(strings.ToLower(spelled), func(r rune) bool { return !unicode.IsLetter(r) })
	at.environments = environmentsIn(at.words)
	for part := range strings.FieldsFuncSeq(spelled, func(r rune) bool { return strings.ContainsRune("/# .", r) }) {
		at.parts[part] = true
	}
	folders := strings.Split(path.Dir(node.Path), "/")
	for i, folder := range folders[1:] {
		if slices.Contains([]string{"clusters", "environments", "envs", "overlays", "sites", "regions"}, folders[i]) &&
			!slices.Contains([]string{"base", "common", "shared", "all"}, folder) {
			at.holder, at.cluster = folders[i], folder
		}
	}
	return at
}

func (at *location) hasGPU() bool {
	return slices.ContainsFunc(at.words, func(word string) bool { return text.ContainsAny(word, "gpu", "nvidia", "cuda") })
}

// Place returns the installs that reach each of a repository's nodes, or may.
//
// An install belongs to the nodes that name its cluster, or else to those that lie nearest to it. It never reaches
// those that name another cluster, and the rest only under a condition.
func Place(installs []Install, nodes []Node) [][]Placed {
	located, byNode := make([]*location, len(nodes)), map[*location][]Placed{}
	for i, node := range nodes {
		located[i] = locate(node)
	}
	for _, install := range installs {
		own, title := locate(Node{Path: install.path}), programNamed(install.Name).title
		possible := inReach(install, own, installs, located)
		likely, isShown := narrow(install, own, possible)
		for _, node := range possible {
			each := Placed{Install: install, When: install.when}
			isSibling := func(other *location) bool { return other.Path == node.Path }
			switch isLikely := slices.Contains(likely, node); {
			case !isLikely && len(node.environments) > 0 && slices.ContainsFunc(likely, isSibling):
				continue // One source makes both, and their names tell them apart.
			case !isLikely:
				each.When = cmp.Or(each.When, fmt.Sprintf("%s of %s runs on this node", title, install.At))
			case !isShown:
				each.assumption = fmt.Sprintf("%s of %s is taken to run on this node; `writers` in the settings can "+
					"say otherwise", title, install.At)
			}
			byNode[node] = addPlaced(byNode[node], each)
		}
	}
	placed := make([][]Placed, len(nodes))
	for i, node := range located {
		placed[i] = byNode[node]
	}
	return placed
}

// addPlaced adds an install to those of a node. A second one of a program counts for certain only if it is for
// another cluster, since one image may serve several. Otherwise it is mostly a copy for bootstrapping.
func addPlaced(placed []Placed, added Placed) []Placed {
	for _, other := range placed {
		switch {
		case other.Name != added.Name:
		case other.editsLike(added.Install) && (other.When == "" || added.When != ""):
			return placed
		case other.When == "" && added.When == "":
			first, second := locate(Node{Path: other.path}), locate(Node{Path: added.path})
			if slices.Equal(first.environments, second.environments) && first.cluster == second.cluster {
				added.When = fmt.Sprintf("%s is installed as %s says", programNamed(added.Name).title, added.At)
			}
		}
	}
	return append(placed, added)
}

// editsLike reports whether two installs of a program agree in all that decides its edits.
func (i Install) editsLike(other Install) bool {
	differs := func(name string) bool { return !i.values.get(name).equals(other.values.get(name)) }
	if i.version.text() != other.version.text() || i.unread != other.unread {
		return false
	}
	if i.Name == gpuOperator { // Most of its values are for drivers and monitoring.
		return !slices.ContainsFunc([]string{"toolkit", "cdi", "operator"}, differs)
	}
	return i.values.equals(other.values)
}

// inReach returns the nodes that nothing keeps an install from.
func inReach(install Install, own *location, all []Install, nodes []*location) []*location {
	if install.values.mentions("microk8s") { // No target is a node of that distribution.
		return nil
	}
	// Where two installs of a program part ways, their folders name their clusters.
	var forks [][2]string
	for _, other := range all {
		if other.Name == install.Name && sharedFolders(other.path, install.path) > 0 {
			forks = append(forks, [2]string{firstOwnFolder(install.path, other.path), firstOwnFolder(other.path, install.path)})
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node *location) bool {
		isOthers := func(folders [2]string) bool { return !node.parts[folders[0]] && node.parts[folders[1]] }
		return len(own.environments) > 0 && len(node.environments) > 0 && !overlap(own.environments, node.environments) ||
			own.cluster != "" && node.holder == own.holder && !node.parts[own.cluster] ||
			install.Name == gpuOperator && slices.Contains(node.words, "cpu") && !node.hasGPU() ||
			slices.ContainsFunc(forks, isOthers)
	})
}

// narrow returns the nodes that an install most likely reaches, and whether the repository shows that it does.
func narrow(install Install, own *location, nodes []*location) (likely []*location, isShown bool) {
	prefer := func(suits func(*location) bool) bool {
		suited := slices.DeleteFunc(slices.Clone(nodes), func(node *location) bool { return !suits(node) })
		if len(suited) > 0 {
			nodes = suited
		}
		return len(suited) > 0
	}
	isShown = prefer(func(node *location) bool {
		return overlap(own.environments, node.environments) || node.parts[own.cluster]
	})
	isTold := prefer(func(node *location) bool {
		return node.Distribution != "" && install.values.mentions(pathsOf(node.Distribution))
	})
	isTold = install.Name == gpuOperator && prefer((*location).hasGPU) || isTold
	selector := install.values.get("nodeSelector")
	prefer(func(node *location) bool {
		return slices.ContainsFunc(selector.names(), func(label string) bool {
			return node.parts[selector.get(label).text()] || node.parts[path.Base(label)]
		})
	})
	if isShown {
		return nodes, true
	}
	depth, tops := 0, map[string]bool{}
	for _, node := range nodes {
		depth = max(depth, sharedFolders(node.Path, install.path))
	}
	prefer(func(node *location) bool { return sharedFolders(node.Path, install.path) == depth })
	for _, node := range nodes {
		top, _, _ := strings.Cut(node.Path, "/")
		tops[top] = true
	}
	if !isTold && len(tops) >= maxUnrelated {
		return nil, false
	}
	return nodes, false
}

// pathsOf returns a word by which a chart's values show that they are for a distribution.
func pathsOf(distribution string) string {
	if distribution == "talos" {
		return "/etc/cri/"
	}
	return distribution
}

// environmentsIn returns the usual names of environments among some words, each in one spelling.
func environmentsIn(words []string) []string {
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
