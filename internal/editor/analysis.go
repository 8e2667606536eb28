// Package editor answers an editor's questions about a set of files: what is wrong, what a line does, and what
// can be typed. It speaks in byte offsets and knows no protocol, so the language server and the playground share it.
package editor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/inspect"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/show"
	"ctrdlint/internal/snapshot"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// Analysis is one check of some files. Its methods may be called from several goroutines.
type Analysis struct {
	// Result is nil if the files hold no containerd configuration.
	Result  *engine.Result
	Printer show.Printer

	options engine.Options
	// lock guards the snapshot, which remembers its lookups.
	lock  sync.Mutex
	nodes func() []Node
}

// Node is the main variant of a target, simulated on the newest of its releases.
type Node struct {
	Target  *discover.Target
	Variant discover.Variant
	View    inspect.View
}

// Analyze checks some files. The context must not end while the analysis is in use, since it assembles on demand.
func Analyze(ctx context.Context, files *snapshot.Snapshot, options engine.Options) (*Analysis, error) {
	analysis := Empty(options)
	result, err := engine.Check(ctx, files, analysis.options)
	if err != nil && !errors.Is(err, discover.ErrNothingToCheck) {
		return nil, err
	}
	analysis.Result = result
	return analysis, nil
}

// Empty returns the analysis of no files, which still knows the reference.
func Empty(options engine.Options) *Analysis {
	// A cache that outlived the analysis would gather every half-typed password as a secret.
	options.Cache = &plan.Cache{}
	printer := show.Printer{ShowSecrets: options.ShowSecrets, Secrets: &options.Cache.Secrets}
	analysis := &Analysis{options: options, Printer: printer}
	analysis.nodes = sync.OnceValue(analysis.simulateAll)
	return analysis
}

// Nodes returns one for each target that can be simulated.
func (a *Analysis) Nodes() []Node {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.nodes()
}

func (a *Analysis) simulateAll() []Node {
	if a.Result == nil {
		return nil
	}
	nodes := parallel.Map(a.Result.Targets, func(t *discover.Target) (node Node) {
		// The check has reported a target that fails.
		_ = parallel.Guard(func() { node = a.simulate(t, t.Main(newestOf(t))) })
		return node
	})
	return slices.DeleteFunc(nodes, func(node Node) bool { return node.View.Result == nil })
}

func newestOf(t *discover.Target) release.Release { return t.Releases[len(t.Releases)-1] }

// simulate returns a node whose view has no result if its files cannot be read.
func (a *Analysis) simulate(t *discover.Target, variant discover.Variant) Node {
	result, _ := merge.Simulate(variant.Node, newestOf(t))
	return Node{t, variant, inspect.View{Node: variant.Node, Result: result, Complete: t.Complete, Printer: a.Printer}}
}

// reads reports whether text of a file, named as reports name it, is in the node's config.
func (n Node) reads(name string) bool {
	for _, file := range slices.Concat(n.View.Result.Files, n.View.Result.Strays) {
		if file.Source.Name == name {
			return true
		}
	}
	return isMadeFrom(n.Variant, name)
}

func isMadeFrom(variant discover.Variant, name string) bool {
	for _, file := range variant.Sources() {
		if file.Name == name {
			return true
		}
	}
	return false
}

// nodeOf returns the first node that reads a file.
func (a *Analysis) nodeOf(name string) (Node, bool) {
	for _, node := range a.Nodes() {
		if node.reads(name) {
			return node, true
		}
	}
	return Node{}, false
}

// releaseOf returns the release for which a file is written. For a file that no node reads yet, it is the one that
// the flags name, that of the first target, or the newest.
func (a *Analysis) releaseOf(name string) release.Release {
	if node, found := a.nodeOf(name); found {
		return node.View.Result.Release
	}
	for _, named := range slices.Backward(a.options.Releases) {
		if rel, err := release.Parse(named); err == nil {
			return rel
		}
	}
	if nodes := a.Nodes(); len(nodes) > 0 {
		return nodes[0].View.Result.Release
	}
	return release.Newest()
}
