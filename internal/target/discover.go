package target

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/sniff"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// rootFiles are where distributions put the root file, longest first.
var rootFiles = [...]string{
	"/var/lib/rancher/rke2/agent/etc/containerd/config.toml",
	"/var/lib/rancher/k3s/agent/etc/containerd/config.toml",
	"/usr/share/containerd/config.toml",
	merge.DefaultConfig,
	"/etc/k0s/containerd.toml",
	"/etc/cri/containerd.toml",
}

// Skipped is a file that discovery looked at and left unchecked.
type Skipped struct{ File, Reason string }

// candidate is a file that may be containerd's.
type candidate struct {
	path string
	// inside is its path from the searched directory, with a leading slash.
	inside string
	sniff.Outline
	err error
}

// discovery finds the targets below one directory.
type discovery struct {
	ws       *host.Workspace
	dir      string
	excluded func(file string) bool

	places  []place
	skipped []Skipped
	// covered has the files and directories that belong to a place.
	covered map[string]bool
}

func isTemplateName(name string) bool {
	switch path.Ext(name) {
	case ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".gtpl", ".gotmpl", ".tftpl", ".template", ".in", ".erb", ".epp", ".hbs":
		return strings.Contains(name, ".toml.")
	}
	return false
}

func mayBeConfig(name string) bool {
	switch name {
	case settings.FileName, settings.BaselineName, "Cargo.toml", "pyproject.toml":
		return false
	}
	return strings.HasSuffix(name, ".toml") || isTemplateName(name)
}

// discover searches a directory. The places are sorted by path.
func discover(w *host.Workspace, dir string, excluded func(string) bool) ([]place, []Skipped, error) {
	files, err := w.List(dir, mayBeConfig)
	if err != nil {
		return nil, nil, err
	}
	candidates := make([]candidate, len(files))
	parallel.For(len(files), func(i int) bool {
		inside, _ := nodefs.Below(dir, files[i])
		head, err := w.Head(files[i])
		candidates[i] = candidate{path: files[i], inside: "/" + inside, Outline: sniff.Scan(head), err: err}
		return true
	})
	// git also lists files that were deleted since the last commit.
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return errors.Is(c.err, fs.ErrNotExist) })

	d := &discovery{ws: w, dir: dir, excluded: excluded, covered: map[string]bool{}}
	if !d.takeAsFragments(candidates) {
		d.takeAll(candidates)
	}
	slices.SortStableFunc(d.places, func(a, b place) int { return strings.Compare(a.path, b.path) })
	slices.SortFunc(d.skipped, func(a, b Skipped) int { return strings.Compare(a.File, b.File) })
	return d.places, d.skipped, nil
}

// takeAll starts with root files, since they claim the drop-ins around them.
func (d *discovery) takeAll(candidates []candidate) {
	sift := func(takers ...func(candidate) bool) {
		for _, take := range takers {
			candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return d.isCovered(c.path) || take(c) })
		}
	}
	sift(d.passOver, d.takeRootFS)
	// Following imports is slow, so it is done only in trees that have files left over.
	hasMore := map[string]bool{}
	for _, c := range candidates {
		for dir := path.Dir(c.path); !hasMore[dir] && !d.isCovered(c.path); dir = path.Dir(dir) {
			hasMore[dir] = true
		}
	}
	for _, at := range d.places {
		if hasMore[at.path] {
			d.claim(at)
		}
	}
	sift(d.takeConfig, d.takeImporter, d.takeFile, d.takeRest)
}

func (c candidate) isHosts() bool {
	return path.Base(c.path) == hostsFile && path.Base(path.Dir(path.Dir(c.path))) == path.Base(certsDir)
}

// isNumbered reports whether the file is named like 10-cni.toml.
func (c candidate) isNumbered() bool {
	name := path.Base(c.path)
	rest := strings.TrimLeft(name, "0123456789")
	return rest != name && (rest == ".toml" || strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "_"))
}

func (c candidate) isDropIn() bool {
	return path.Ext(c.path) == ".toml" && (isDropInDir(path.Dir(c.path)) || c.isNumbered())
}

func (c candidate) isContainerds() bool { return c.IsContainerds(c.inside) }

// takeAsFragments makes one target of a directory whose own TOML files are all that there is.
func (d *discovery) takeAsFragments(candidates []candidate) bool {
	ours := false
	for _, c := range candidates {
		switch {
		case path.Dir(c.path) != d.dir || path.Ext(c.path) != ".toml":
			if c.isContainerds() && path.Ext(c.path) == ".toml" {
				return false
			}
		case d.excluded(c.path), !c.isDropIn() && (c.IsForeign() || d.ws.IsRepository(d.dir)):
			return false
		default:
			ours = ours || !c.IsForeign()
		}
	}
	if ours {
		d.places = []place{{form: fragments, path: d.dir}}
	}
	return ours
}

func (d *discovery) isCovered(file string) bool {
	for ; len(file) > len(d.dir); file = path.Dir(file) {
		if d.covered[file] {
			return true
		}
	}
	return d.covered[d.dir]
}

func (d *discovery) skip(c candidate, reason string) bool {
	d.skipped = append(d.skipped, Skipped{File: d.ws.NameOf(c.path), Reason: reason})
	return true
}

func (d *discovery) passOver(c candidate) bool {
	if d.excluded(c.path) {
		return !c.isContainerds() || d.skip(c, "excluded in "+settings.FileName)
	}
	for _, dir := range []string{"vendor", "node_modules", "testdata"} {
		if strings.Contains(c.inside, "/"+dir+"/") {
			return !c.isContainerds() || d.skip(c, "lies in "+dir+"/")
		}
	}
	return false
}

func (d *discovery) takeRootFS(c candidate) bool {
	for _, config := range rootFiles {
		if prefix, ok := strings.CutSuffix(c.inside, config); ok {
			if path.Base(path.Dir(config)) == "containerd" {
				d.covered[path.Dir(c.path)] = true
			}
			at := place{form: rootFS, path: path.Join(d.dir, prefix)}
			if config != merge.DefaultConfig {
				at.config = config
			}
			d.places = append(d.places, at)
			return true
		}
	}
	return false
}

// takeConfig takes a config.toml, before the files that it may import.
func (d *discovery) takeConfig(c candidate) bool {
	return path.Base(c.path) == rootName && d.takeFile(c)
}

// takeImporter takes any other file that imports some.
func (d *discovery) takeImporter(c candidate) bool { return c.HasImports && d.takeFile(c) }

func (d *discovery) takeFile(c candidate) bool {
	if !c.isContainerds() || c.isDropIn() && path.Base(c.path) != rootName {
		return false
	}
	if !d.skipTemplate(c) {
		at := place{form: oneFile, path: c.path, isFile: true}
		d.places = append(d.places, at)
		d.claim(at)
	}
	return true
}

// claim covers the files that the check of a place will read.
func (d *discovery) claim(at place) {
	config := cmp.Or(at.config, merge.DefaultConfig)
	files, err := mountPlace(d.ws, at, config, nil)
	if err != nil {
		return
	}
	tree := nodefs.New(files)
	for _, nodePath := range append(reachedFrom(tree, config), certsDir, dropInDir) {
		if resolved, _, err := tree.Resolve(nodePath); err == nil {
			_, file, _ := files.Holder(resolved)
			d.covered[file] = true
		}
	}
}

func (d *discovery) takeRest(c candidate) bool {
	at := place{form: fragments, path: path.Dir(c.path)}
	switch {
	case c.err != nil:
		return d.skip(c, errors.Unwrap(d.ws.Named(c.path, c.err)).Error())
	case c.isHosts():
		at = place{form: registryHosts, path: path.Dir(at.path)}
	case isTemplateName(c.path) && strings.Contains(c.inside, "containerd"):
		return d.skip(c, templateReason)
	case !c.isContainerds() && (!c.isDropIn() || !strings.Contains(c.inside, "/containerd/")):
		return path.Base(c.path) != rootName || d.skip(c, "not recognised as containerd's")
	case d.skipTemplate(c):
		return true
	case !isDropInDir(at.path) && !d.holdsOnlyNumbered(at.path):
		at.path, at.isFile = c.path, true
	}
	d.places, d.covered[at.path] = append(d.places, at), true
	return true
}

func (d *discovery) holdsOnlyNumbered(dir string) bool {
	entries, _ := d.ws.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(each fs.DirEntry) bool {
		return each.IsDir() || mayBeConfig(each.Name()) && !candidate{path: each.Name()}.isNumbered()
	})
}

const templateReason = "template, not checked"

// skipTemplate passes over a file that is TOML only once it has been rendered.
func (d *discovery) skipTemplate(c candidate) bool {
	file, err := d.ws.Read(c.path, nodefs.MaxFileSize)
	if err != nil || !tomldoc.HasPlaceholder(string(file.Data)) && !isTemplateName(c.path) {
		return false
	}
	_, err = tomldoc.Parse(file, tomldoc.V24)
	syntax, broken := errors.AsType[*tomldoc.SyntaxError](err)
	return broken && (syntax.Template || isTemplateName(c.path)) && d.skip(c, templateReason)
}
