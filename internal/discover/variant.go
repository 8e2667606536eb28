package discover

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/templated"
	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/recognize"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Variant is one node that a target may be on a release. A stored tree has only one.
type Variant struct {
	*lint.Target
	// Built says how a template or a recipe made the node, and is nil for a stored tree.
	Built *plan.Variant
}

// When returns the condition that tells the variant from the main one, and "" for that.
func (v Variant) When() string {
	if v.Built == nil {
		return ""
	}
	return v.Built.Conditions[0]
}

// Forget frees what the variant remembers of its files' lookups.
func (v Variant) Forget() {
	if tree, ok := v.FS.(plan.Tree); ok {
		tree.Forget()
	}
}

// Main returns the target's node on a release, with every default standing.
func (t *Target) Main(rel release.Release) Variant {
	if made := t.generator(); made != nil {
		node := made.First(rel)
		return t.variantOf(&plan.Variant{Machine: node, Conditions: []string{node.When()}})
	}
	return t.variant(t.files, t.Config, nil)
}

// Variants returns all the nodes that the target may be on a release, the main one first.
func (t *Target) Variants(rel release.Release) []Variant {
	return t.variantsUpTo(rel, plan.MaxVariants)
}

func (t *Target) variantsUpTo(rel release.Release, limit int) []Variant {
	made := t.generator()
	if made == nil {
		return []Variant{t.Main(rel)}
	}
	return parallel.Map(made.Variants(rel, limit), t.variantOf)
}

// IsAssembled reports whether a template, a recipe or a distribution makes the node's files.
func (t *Target) IsAssembled() bool { return t.generator() != nil }

func (t *Target) variantOf(built *plan.Variant) Variant {
	files, config := built.Stack(), cmp.Or(built.Config, t.Config)
	if built.Base == nil {
		files = files.With(t.added)
		files, config = completed(built.Machine, files, t.variant(files, config, built).Config)
	}
	return t.variant(files, config, built)
}

// variant returns the node that some files make, with the command line of its distribution or its unit.
func (t *Target) variant(files *nodefs.Stack, config string, built *plan.Variant) Variant {
	tree := plan.Tree{Stack: files, IsFinal: t.Complete}
	if built != nil {
		tree.Node = built.Machine
	}
	node := *t.Target
	node.FS, node.Origin, node.Config = tree, files.NameOf, config
	if built != nil && built.Distribution != "" {
		node.Flags = built.Flags
	} else if started, err := nodefiles.WithUnitFlags(node.Node); err == nil { // The rules report a unit that cannot be read.
		node.Node = started
	}
	return Variant{Target: &node, Built: built}
}

// completed finds the root file of a node whose base is unknown, and assumes one if the plan wrote none that can be read.
func completed(node *plan.Machine, files *nodefs.Stack, config string) (*nodefs.Stack, string) {
	written := node.ConfigFiles()
	for _, root := range plan.MainConfigs {
		if config == "" && slices.Contains(written, root) && !slices.Contains(written, merge.DefaultConfig) {
			config = root
		}
	}
	root := cmp.Or(config, merge.DefaultConfig)
	if file, _ := node.File(root); files.Top(root) != nil && file.Unknown == "" {
		return files, config
	}
	var dirs []string
	for _, nodePath := range written {
		if isDropIn(node, nodePath) {
			dirs = append(dirs, path.Dir(nodePath))
		}
	}
	assumed := hostsRoot()
	if len(dirs) > 0 {
		assumed, _ = dropInRoot(nodefs.New(files), slices.Compact(dirs), []release.Release{node.Release()})
	}
	return files.With(map[string]*nodefs.Layer{root: assumed}), config
}

// isDropIn reports whether the root file that a plan has not written is taken to import one that it has.
func isDropIn(node *plan.Machine, nodePath string) bool {
	if path.Base(nodePath) == hostsFile {
		return false
	}
	dir := path.Dir(nodePath)
	file, _ := node.File(nodePath)
	isInOwnFolder := path.Dir(dir) == path.Dir(merge.DefaultConfig)
	return nodefs.IsDropInDir(dir) || isInOwnFolder && recognize.Scan([]byte(file.Text.String())).PluginVersion > 0
}

// storedGenerator returns what stands between a stored tree and containerd, or nil if containerd reads the tree as it is.
func (t *Target) storedGenerator() *assemble.Source {
	tree := nodefs.New(t.files)
	templates := map[string]*source.File{}
	if !t.Complete {
		hosts, _ := tree.Glob(certsDir + "/*/" + hostsFile)
		root := cmp.Or(t.variant(t.files, t.Config, nil).Config, merge.DefaultConfig)
		for _, nodePath := range slices.Concat([]string{root}, reachedFrom(tree, root), hosts) {
			resolved, data, err := tree.ReadFile(nodePath)
			if file := t.Source(resolved, data); err == nil && templated.IsTemplate(file) {
				templates[resolved] = t.inRepo(file)
			}
		}
	}
	distribution := t.distribution
	if distribution == "" {
		distribution = distro.Detect(tree)
		if t.Config != "" && t.RootFile() != distro.RootFile(distribution) { // The user means another containerd.
			distribution = ""
		}
	}
	if len(templates) == 0 && distribution == "" {
		return nil
	}
	return assemble.Stored(t.repo.Repo, t.files, templates, distribution).With(t.vars)
}

// inRepo returns the repository's own copy of a node's file, beside which its variables can be found.
func (t *Target) inRepo(file *source.File) *source.File {
	_, stored, _ := t.files.Holder(file.Path)
	if inside, ok := nodefs.Below(t.repo.top, stored); ok {
		if own := t.repo.Read(inside); own != nil && bytes.Equal(own.Data, file.Data) {
			return own
		}
	}
	return file
}

// Sources returns the repository's files whose text is in the node's config, or nil if it is stored.
func (v Variant) Sources() []*source.File {
	if v.Built == nil {
		return nil
	}
	var files []*source.File
	add := func(file *source.File) {
		if file != nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	add(v.Built.Place().File)
	for _, nodePath := range v.Built.ConfigFiles() {
		file, _ := v.Built.File(nodePath)
		for _, piece := range file.Text {
			add(piece.Span.File)
			add(piece.Via.File)
		}
	}
	for _, edit := range v.Built.Edits {
		add(edit.At.File)
	}
	return files
}

// Patched returns the target as it is assembled when some files, named as reports name them, have other contents.
func (t *Target) Patched(contents map[string][]byte) (*Target, error) {
	copied := t.clone()
	copied.repo = t.repo.patched(contents)
	if t.found == nil {
		byNodePath := map[string][]byte{}
		for _, nodePath := range t.Opened() {
			if data, isPatched := contents[t.files.NameOf(nodePath)]; isPatched {
				byNodePath[nodePath] = data
			}
		}
		copied.setFiles(t.files.Patched(byNodePath))
		return copied, nil
	}
	found, ok := t.found.In(copied.repo.Repo)
	if !ok {
		return nil, fmt.Errorf("%s would make no config", t.Name)
	}
	copied.setSource(found)
	return copied, nil
}

// As returns a copy of the target whose files are those of one variant.
func (t *Target) As(variant Variant) *Target {
	copied := *t
	copied.Target = variant.Target
	return &copied
}
