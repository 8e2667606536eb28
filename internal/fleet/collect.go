package fleet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/image"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/verify"
)

// node is one machine, as it was collected.
type node struct {
	name string
	// path is absolute. It is a folder, an archive, a config file or the saved output of a command.
	path    string
	isState bool
	// isEmpty says that its /etc/containerd has no files.
	isEmpty bool
	// content is the same for two nodes whose files are. It is zero if that is too costly to tell.
	content [sha256.Size]byte
	err     error
}

// maxDepth bounds the folders between a PATH and its nodes, such as region/rack.
const maxDepth = 4

var errNoNode = errors.New("holds no containerd config, archive or saved output")

// collect returns the nodes at a path that the user typed.
func collect(files *snapshot.Snapshot, typed string) ([]node, error) {
	file, mode, err := files.Locate(typed)
	if err != nil {
		return nil, err
	}
	return collectAt(files, file, mode, "", 0), nil
}

// collectAt names a node by its path below PATH, or by its last part if it is PATH itself.
func collectAt(files *snapshot.Snapshot, file string, mode fs.FileMode, name string, depth int) []node {
	own := node{name: name, path: file}
	if name == "" {
		own.name = path.Base(file)
	}
	if mode&fs.ModeSymlink != 0 {
		if own.path, mode, own.err = files.Fresh().Locate(file); own.err != nil {
			return []node{own}
		}
	}
	if !mode.IsDir() {
		own.name = withoutSuffix(own.name)
		own.readFile(files)
		return []node{own}
	}
	entries, err := files.ReadDir(own.path)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".") || recognize.IsProse(entry.Name()) || entry.Name() == "README"
	})
	switch {
	case err != nil:
		own.err = files.Named(own.path, err)
	case own.readFolder(files, entries):
	case depth > 0 && own.readOnlyFile(files, entries):
	case len(entries) == 0 || depth == maxDepth:
		own.err = errNoNode
	default:
		return slices.Concat(parallel.Map(entries, func(entry fs.DirEntry) []node {
			return collectAt(files, path.Join(own.path, entry.Name()), entry.Type(), path.Join(name, entry.Name()), depth+1)
		})...)
	}
	return []node{own}
}

func withoutSuffix(name string) string {
	for slices.Contains([]string{".tar", ".gz", ".tgz", ".zst", ".toml", ".json", ".yaml", ".txt", ".dump", ".out"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// readFolder reports whether a folder is one node: a root file system, or a copy of /etc or of /etc/containerd.
func (n *node) readFolder(files *snapshot.Snapshot, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
			return false
		}
		_, err := files.Lstat(path.Join(n.path, name, "etc/containerd")) // Otherwise it is a node of that name.
		return err != nil
	}
	switch {
	case has("config.toml"), has("conf.d"), has("certs.d"):
	case has("containerd"):
		n.path = path.Join(n.path, "containerd")
	case has("etc") && len(entries) == 1 && holdsOnlyConfig(files, path.Join(n.path, "etc")):
		inside, err := files.ReadDir(path.Join(n.path, "etc/containerd"))
		n.isEmpty = err == nil && len(inside) == 0
	case has("etc"), has("usr"), has("var"), image.IsLayout(nodefs.NewStack(files.Layer(n.path))):
		return true // A whole file system is not walked.
	default:
		return false
	}
	n.digest(files, n.path)
	return true
}

func holdsOnlyConfig(files *snapshot.Snapshot, etc string) bool {
	entries, _ := files.ReadDir(etc)
	return len(entries) == 1 && entries[0].Name() == "containerd"
}

// readOnlyFile reports whether a folder is named after a node, and holds only what a command printed there.
func (n *node) readOnlyFile(files *snapshot.Snapshot, entries []fs.DirEntry) bool {
	at := slices.IndexFunc(entries, func(entry fs.DirEntry) bool {
		isUsual := func(word string) bool { return strings.Contains(entry.Name(), word) }
		return !entry.IsDir() && slices.ContainsFunc([]string{"info", "dump", "containerd"}, isUsual)
	})
	if at < 0 || len(entries) > 2 {
		return false
	}
	n.path = path.Join(n.path, entries[at].Name())
	n.readFile(files)
	return true
}

func (n *node) readFile(files *snapshot.Snapshot) {
	head, err := files.Head(n.path)
	if err != nil {
		n.err = files.Named(n.path, err)
		return
	}
	if image.IsArchive(head) {
		n.digestArchive(files)
		return
	}
	file, err := files.Read(n.path, snapshot.MaxInputSize)
	if err != nil {
		n.err = err
		return
	}
	n.content = sha256.Sum256(file.Data)
	// A config that is copied alone has no `timeouts` table and no defaults, and `crictl info` is not TOML.
	isConfig := recognize.Scan(file.Data).IsContainerds("containerd") && !recognize.HoldsAny(file.Data, "[timeouts]")
	n.isState = !isConfig
}

// maxWalked bounds the archives that are unpacked once more to tell their content.
const maxWalked = 256 << 10

func (n *node) digestArchive(files *snapshot.Snapshot) {
	if info, err := files.Lstat(n.path); err != nil || info.Size() > maxWalked {
		return
	}
	opened, err := files.Open(n.path)
	if err != nil {
		return // Loading it says why.
	}
	defer func() { _ = opened.Close() }()
	if built, err := image.Read(n.name, opened, ""); err == nil {
		n.digest(nodefs.NewStack(nodefs.Stored(built, "/")), ".")
	}
}

func (n *node) digest(fsys fs.FS, dir string) {
	sum := sha256.New()
	if hashFolder(sum, fsys, dir, make([]byte, 4096)) == nil { // Otherwise loading it says what is wrong.
		sum.Sum(n.content[:0])
	}
}

func hashFolder(sum hash.Hash, fsys fs.FS, dir string, buffer []byte) error {
	entries, err := fs.ReadDir(fsys, dir)
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		fmt.Fprintf(sum, "\x00%q %v", entry.Name(), entry.Type())
		switch {
		case entry.IsDir():
			err = errors.Join(err, hashFolder(sum, fsys, file, buffer))
			fmt.Fprint(sum, "\x00end")
		case entry.Type().IsRegular():
			err = errors.Join(err, hashFile(sum, fsys, file, buffer))
		default:
			target, _ := fs.ReadLink(fsys, file)
			fmt.Fprint(sum, target)
		}
	}
	return err
}

func hashFile(sum hash.Hash, fsys fs.FS, name string, buffer []byte) error {
	file, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.CopyBuffer(sum, io.LimitReader(file, nodefs.MaxFileSize+1), buffer)
	return err
}

func (n *node) state(files *snapshot.Snapshot) (*verify.State, error) {
	file, err := files.Read(n.path, snapshot.MaxInputSize)
	if err != nil {
		return nil, err
	}
	return verify.Read(file)
}
