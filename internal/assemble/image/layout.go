package image

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/show"
)

// descriptor points to a blob of an OCI layout. The types of the specification's own module are not
// used, since they compile patterns at every start.
type descriptor struct {
	Digest      string
	Size        int64
	Annotations map[string]string
	Platform    struct{ OS, Architecture string }
}

func (d descriptor) path() string { return "blobs/" + strings.Replace(d.Digest, ":", "/", 1) }

// manifest is an OCI index, which has Manifests, or an image's manifest, which has Layers.
type manifest struct{ Manifests, Layers []descriptor }

// savedImage is an item of the manifest.json that `docker save` writes.
type savedImage struct{ RepoTags, Layers []string }

// layerFile is a layer in a layout. Its size is 0 if no manifest states it.
type layerFile struct {
	path string
	size int64
}

// IsLayout reports whether a directory is an OCI layout, or an unpacked `docker save` archive.
func IsLayout(dir fs.FS) bool {
	tree := nodefs.New(dir)
	return tree.Exists("/oci-layout") || len(savedImages(tree)) > 0
}

func savedImages(tree *nodefs.Tree) []savedImage {
	var images []savedImage
	if readJSON(tree, "manifest.json", &images) != nil {
		return nil
	}
	return slices.DeleteFunc(images, func(image savedImage) bool { return len(image.Layers) == 0 })
}

func readJSON[T any](tree *nodefs.Tree, name string, into *T) error {
	_, data, err := tree.ReadFile("/" + name)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read %q in it: %w", name, err)
	}
	return nil
}

func readLayout(dir fs.FS, tag string, left *budget) (*Image, error) {
	tree := nodefs.New(dir)
	files, err := layerFiles(tree, tag)
	if err != nil {
		return nil, err
	}
	if len(files) > maxLayers {
		return nil, fmt.Errorf("has more than the limit of %d layers", maxLayers)
	}
	image := &Image{root: newDir(".", 0)}
	for i, file := range files {
		layer, err := readLayer(dir, tree, file, left)
		if err == nil {
			err = image.apply(layer, i+1)
		}
		if err != nil {
			return nil, fmt.Errorf("layer %d (%q) %w", i+1, file.path, err)
		}
	}
	return image, nil
}

func readLayer(dir fs.FS, tree *nodefs.Tree, stored layerFile, left *budget) (*archive, error) {
	resolved, mode, err := tree.Resolve("/" + stored.path)
	if err != nil || !mode.IsRegular() {
		return nil, errors.New("is missing")
	}
	info, err := fs.Stat(dir, resolved[1:])
	if err != nil {
		return nil, damage(err)
	}
	if stored.size != 0 && stored.size != info.Size() {
		return nil, fmt.Errorf("has %d bytes, but the manifest says %d", info.Size(), stored.size)
	}
	layer := &archive{budget: left, open: func() (input, error) { return openFile(dir, resolved[1:]) }}
	if member, ok := info.(*node); ok {
		// The layout is itself an archive.
		switch taken := member.content.taken; {
		case taken == nil:
			layer.open = member.content.reread
		case taken.layer != nil:
			return taken.layer, taken.err
		default:
			layer.open = taken.open
		}
	}
	opened, err := layer.open()
	if err != nil {
		return nil, damage(err)
	}
	return layer, layer.scan(opened)
}

func openFile(dir fs.FS, name string) (input, error) {
	file, err := dir.Open(name)
	if err != nil {
		return input{}, err
	}
	opened := input{Reader: file, close: func() { _ = file.Close() }}
	if section := sectionOf(file); section != nil {
		opened.Reader = section
	}
	return opened, nil
}

// layerFiles returns the layers of one image in a layout, lowest first.
func layerFiles(tree *nodefs.Tree, tag string) ([]layerFile, error) {
	var files []layerFile
	if saved := savedImages(tree); len(saved) > 0 {
		image, err := pick(saved, tag, func(image savedImage) []string { return image.RepoTags })
		for _, name := range image.Layers {
			files = append(files, layerFile{path: name})
		}
		return files, err
	}
	found, err := findManifest(tree, tag)
	for _, layer := range found.Layers {
		files = append(files, layerFile{path: layer.path(), size: layer.Size})
	}
	return files, err
}

// findManifest follows a layout's indexes to the manifest of one image, for one platform.
func findManifest(tree *nodefs.Tree, tag string) (manifest, error) {
	const maxDepth = 8
	var current manifest
	if err := readJSON(tree, "index.json", &current); err != nil {
		return manifest{}, err
	}
	for range maxDepth {
		candidates := forOnePlatform(tree, current.Manifests)
		chosen, err := pick(candidates, tag, func(candidate descriptor) []string {
			name := candidate.Annotations["io.containerd.image.name"]
			return []string{cmp.Or(name, candidate.Annotations["org.opencontainers.image.ref.name"])}
		})
		// Several tags of one image leave nothing to choose.
		differs := func(other descriptor) bool { return other.Digest != candidates[0].Digest }
		if tag == "" && len(candidates) > 0 && !slices.ContainsFunc(candidates, differs) {
			chosen, err = candidates[0], nil
		}
		if err != nil {
			return manifest{}, err
		}
		current, tag = manifest{}, ""
		err = readJSON(tree, chosen.path(), &current)
		if err != nil || len(current.Manifests) == 0 {
			return current, err
		}
	}
	return manifest{}, fmt.Errorf("has indexes nested deeper than the limit of %d", maxDepth)
}

// forOnePlatform keeps linux/amd64 if the layout holds it, and else the first Linux platform that it
// holds. That drops attestations too, whose platform is "unknown".
func forOnePlatform(tree *nodefs.Tree, all []descriptor) []descriptor {
	architecture := ""
	for _, one := range all {
		isBetter := architecture == "" || one.Platform.Architecture == "amd64"
		if one.Platform.OS == "linux" && isBetter && tree.Exists("/"+one.path()) {
			architecture = one.Platform.Architecture
		}
	}
	return slices.DeleteFunc(all, func(one descriptor) bool {
		return one.Platform.OS != "" && (one.Platform.OS != "linux" || one.Platform.Architecture != architecture)
	})
}

// pick returns the only image, or the only one that has a tag, which may be given without its repository.
func pick[T any](images []T, tag string, tagsOf func(T) []string) (T, error) {
	var matches []T
	var known []string
	for _, image := range images {
		tags := tagsOf(image)
		isNamed := func(name string) bool { return name == tag || strings.HasSuffix(name, ":"+tag) }
		if tag == "" || slices.ContainsFunc(tags, isNamed) {
			matches = append(matches, image)
		}
		for _, name := range tags {
			known = append(known, fmt.Sprintf("%q", name))
		}
	}
	var none T
	tags := show.ListUpTo(known, 8)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(images) == 0:
		return none, errors.New("holds no Linux image")
	case len(matches) == 0:
		return none, fmt.Errorf("has no image tagged %q; its tags are %s", tag, tags)
	}
	return none, fmt.Errorf("holds %d images; add :TAG to the path to pick one of %s", len(matches), tags)
}
