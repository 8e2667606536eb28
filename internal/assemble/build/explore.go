package build

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/merge/source"
)

// MaxVariants bounds the replays of one plan on one release.
const MaxVariants = 2000

// FewVariants is enough replays for a first look: between them they have nearly every line.
const FewVariants = 32

// maxWork bounds the sum of the replays' Work, so that a costly plan gets fewer.
const maxWork = 256 << 20

// maxEffort bounds the sum of the variants' effort. It allows MaxVariants of a config of 70 lines,
// 400 of containerd's whole default config, and none beside the main one of a config of 10,000 lines.
const maxEffort = 200_000

// effort is about what it costs to check a node, in lines of a small config. The rules compare a
// file's keys with each other, so a long one costs more for each line.
func (n *Node) effort() int {
	const perNode, lengthAtDoubleCost = 20, 500
	lines := 0
	for _, nodePath := range n.ConfigFiles() {
		for _, piece := range n.written[nodePath].Text {
			lines += strings.Count(piece.Data, "\n")
		}
	}
	return perNode + lines + lines*lines/lengthAtDoubleCost
}

// Variant is a node that some answers to a plan's questions lead to.
type Variant struct {
	*Node
	// Conditions are the When of each replay that gave this same node. The main variant's first is "".
	Conditions []string
	// Unless says what the main variant assumes where this one differs from it.
	Unless string
	// Guessed says that it differs from the main variant only in answers that were guesses there.
	Guessed bool
}

// explorer replays a plan breadth first, so that the simplest condition names each variant.
type explorer struct {
	main     *Node
	variants []*Variant
	byHash   map[uint64]*Variant
	tried    map[string]bool
	limit    int
	// work and effort are the sums so far, and mainEffort what one more variant may be expected to add.
	work, effort, mainEffort int
	// cut is set once a limit has turned a replay down.
	cut bool
}

// Explore returns the main variant of a node, and then the other nodes that its plan can make in a number of replays.
//
// It changes one answer at a time, then goes on to the questions that a changed answer brings to
// light. Last it pairs the changes that add or remove a table header, since two features that open
// one table are fatal only together, while values do not affect each other.
func Explore(main *Node, limit int) []*Variant {
	main = new(*main) // A limit is recorded in it.
	main.Gaps, main.Assumptions = slices.Clip(main.Gaps), slices.Clip(main.Assumptions)
	first := &Variant{Node: main, Conditions: []string{""}}
	if len(main.asked) == 0 {
		return []*Variant{first}
	}
	e := &explorer{main: main, limit: limit, variants: []*Variant{first}, tried: map[string]bool{}}
	e.mainEffort = main.effort()
	e.work, e.effort = main.Work, e.mainEffort
	e.byHash = map[uint64]*Variant{main.hash(): first}

	level := e.branch(main, nil)
	var structural []*Node
	for len(level) > 0 {
		var next []fork
		for _, each := range level {
			if each.node.headers() != each.parent.headers() {
				structural = append(structural, each.node)
			}
			next = append(next, e.branch(each.node, each.parent.places)...)
		}
		level = next
	}
	if e.cut {
		why := fmt.Sprintf("the limit on variants was reached after %d, and the rest were not tried", len(e.tried)+1)
		main.Skip(main.asked[0].Span, why)
		return e.variants
	}
	e.pair(structural)
	if e.cut {
		main.Assume(fmt.Sprintf("the limit on variants was reached after %d, so some pairs of conditions were not tried", len(e.tried)+1))
	}
	return e.variants
}

// fork is a replay, and the one from which it differs in one answer.
type fork struct{ node, parent *Node }

// branch tries the other answers to each question of a node, less those that were asked before at the same places.
func (e *explorer) branch(node *Node, askedBefore map[string][]source.Span) []fork {
	var forks []fork
	for _, choice := range node.asked {
		isNew := func(at source.Span) bool { return !slices.Contains(askedBefore[choice.Key], at) }
		if !slices.ContainsFunc(node.places[choice.Key], isNew) || node.changed[choice.Key] > 0 {
			continue
		}
		for answer := 1; answer < len(choice.Answers); answer++ {
			if child := e.try(map[string]int{choice.Key: answer}, node.changed); child != nil {
				forks = append(forks, fork{child, node})
			}
		}
	}
	return forks
}

func (e *explorer) pair(nodes []*Node) {
	for i, first := range nodes {
		for _, second := range nodes[:i] {
			if e.try(first.changed, second.changed); e.cut {
				return
			}
		}
	}
}

// try replays the plan with two sets of changed answers. It returns nil if that has been tried.
func (e *explorer) try(answers, more map[string]int) *Node {
	changed := maps.Clone(answers)
	maps.Copy(changed, more)
	id := answersID(changed)
	if e.tried[id] {
		return nil
	}
	if len(e.tried)+1 >= e.limit || e.work > maxWork || e.effort+e.mainEffort > maxEffort {
		e.cut = true
		return nil
	}
	e.tried[id] = true
	node := e.main.replays.node(e.main.release, changed)
	e.work += node.Work
	e.effort += len(node.asked) / 4
	hash := node.hash()
	if e.byHash[hash] == nil {
		e.effort += node.effort()
		e.byHash[hash] = e.describe(node)
		e.variants = append(e.variants, e.byHash[hash])
	}
	e.byHash[hash].Conditions = append(e.byHash[hash].Conditions, node.When())
	return node
}

func (e *explorer) describe(node *Node) *Variant {
	variant := &Variant{Node: node, Guessed: true}
	var assumed []string
	for _, choice := range node.asked {
		if node.changed[choice.Key] > 0 {
			assumed = append(assumed, choice.Answers[0])
			variant.Guessed = variant.Guessed && choice.Guess
		}
	}
	variant.Unless = strings.Join(assumed, " and ")
	return variant
}

// hash is the same for two replays that a check cannot tell apart.
func (n *Node) hash() uint64 {
	hash := fnv.New64a()
	var buffer []byte
	add := func(data string, at source.Span) {
		buffer = binary.AppendUvarint(append(buffer[:0], data...), uint64(at.Start))
		_, _ = hash.Write(buffer)
	}
	for _, nodePath := range n.Written() {
		file := n.written[nodePath]
		if !n.bearsOnConfig(nodePath) {
			continue
		}
		add(nodePath+file.Unknown, source.Span{})
		for _, piece := range file.Text {
			add(piece.Data, piece.Span)
		}
	}
	for _, edit := range n.Edits {
		add(edit.Pattern, edit.At)
	}
	for _, gap := range n.Gaps {
		add(gap.Why, gap.Span)
	}
	return hash.Sum64()
}

// bearsOnConfig reports whether a check may read a file: containerd's own, or those of the programs around it.
func (n *Node) bearsOnConfig(nodePath string) bool {
	return nodePath == n.Config || slices.ContainsFunc(
		[]string{"containerd", "/cri", "kube", "/cni/", "/cdi/", "/k0s", "/rancher/", "certs.d", ".toml"},
		func(word string) bool { return strings.Contains(nodePath, word) })
}

// headers joins the table headers and version lines of the node's config files.
func (n *Node) headers() string {
	var joined strings.Builder
	for _, nodePath := range n.ConfigFiles() {
		if path.Base(nodePath) == "hosts.toml" { // Its tables do not affect each other.
			continue
		}
		for line := range strings.Lines(n.written[nodePath].Text.String()) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "[") || strings.HasPrefix(line, "version") {
				joined.WriteString(line)
			}
		}
	}
	return joined.String()
}
