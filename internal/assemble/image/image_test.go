package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"ctrdlint/internal/nodefs"
)

// tarOf takes entries like "dir/", "file=content", "link->target" and "hard=>original".
func tarOf(entries ...string) string {
	var made bytes.Buffer
	writer := tar.NewWriter(&made)
	for _, spelled := range entries {
		name, body, isFile := strings.Cut(spelled, "=")
		header := &tar.Header{Name: name, Mode: 0o644, Typeflag: tar.TypeDir}
		link, target, isLink := strings.Cut(name, "->")
		switch {
		case isLink:
			header.Name, header.Linkname, header.Typeflag = link, target, tar.TypeSymlink
		case strings.HasPrefix(body, ">"):
			header.Linkname, header.Typeflag, body = body[1:], tar.TypeLink, ""
		case isFile:
			header.Size, header.Typeflag = int64(len(body)), tar.TypeReg
		}
		must(writer.WriteHeader(header))
		_, err := io.WriteString(writer, body)
		must(err)
	}
	must(writer.Close())
	return made.String()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func plain(data string) string { return data }

func gzipped(data string) string {
	var made bytes.Buffer
	writer := gzip.NewWriter(&made)
	_, err := io.WriteString(writer, data)
	must(errors.Join(err, writer.Close()))
	return made.String()
}

func zstdOf(data string) string { return string(zstd.EncodeTo(nil, []byte(data))) }

var compressions = map[string]func(string) string{"plain": plain, "gzip": gzipped, "zstd": zstdOf}

// layout is an OCI layout's files, by path.
type layout map[string]string

// blob adds a blob and returns its descriptor, with more fields.
func (l layout) blob(data, more string) string {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(data)))
	l["blobs/sha256/"+digest] = data
	return fmt.Sprintf(`{"digest": "sha256:%s", "size": %d%s}`, digest, len(data), more)
}

func (l layout) image(more string, layers ...string) string {
	var descriptors []string
	for _, layer := range layers {
		descriptors = append(descriptors, l.blob(layer, ""))
	}
	return l.blob(`{"layers": [`+strings.Join(descriptors, ",")+`]}`, more)
}

func indexOf(descriptors ...string) string {
	return `{"manifests": [` + strings.Join(descriptors, ",") + `]}`
}

func (l layout) tar(descriptors ...string) string {
	l["oci-layout"], l["index.json"] = "{}", indexOf(descriptors...)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		entries = append(entries, name+"="+l[name])
	}
	return tarOf(entries...)
}

func ociOf(layers ...string) string {
	made := layout{}
	return made.tar(made.image("", layers...))
}

func savedOf(layers ...string) string {
	var entries, names []string
	for i, layer := range layers {
		// Docker stores a layer that occurs twice as a link.
		entries = append(entries, fmt.Sprintf("%d/layer.tar->../%[1]d.tar", i), fmt.Sprintf("%d.tar=%s", i, layer))
		names = append(names, fmt.Sprintf(`"%d/layer.tar"`, i))
	}
	return tarOf(append(entries, `manifest.json=[{"Layers": [`+strings.Join(names, ",")+`]}]`)...)
}

func pipe(data string) io.Reader { return io.MultiReader(strings.NewReader(data)) }

// listing returns the files and links of an image as tarOf takes them.
func listing(t *testing.T, image *Image) []string {
	t.Helper()
	var found []string
	err := fs.WalkDir(image, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			target, _ := image.ReadLink(name)
			found = append(found, name+"->"+target)
		default:
			var data []byte
			data, err = fs.ReadFile(image, name)
			found = append(found, name+"="+string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

var layers = []string{
	tarOf("./", "./etc/a=old", "etc/gone=1", "etc/dir/gone=1", "etc/opaque/gone=1", "etc/was-dir/gone=1",
		"etc/was-file=1", "/etc/first=linked", "etc/second=>etc/first", "usr/lib/", "lib->/usr/lib",
		"etc/was-link->../usr/lib", "usr/lib/x.toml=1"),
	tarOf(),
	tarOf("etc/a=new", "etc/.wh.a=", "etc/.wh.gone=", "etc/.wh.dir=", "etc/opaque/kept=3", "etc/opaque/.wh..wh..opq=",
		"etc/was-dir=3", "etc/was-file/", "etc/was-file/in=3", "etc/first=replaced", "lib/y.toml=3", "etc/was-link/",
		"etc/was-link/.wh..wh..opq=", "etc/up->../../../etc/a"),
}

var stacked = []string{
	"etc/a=new", "etc/first=replaced", "etc/opaque/kept=3", "etc/second=linked", "etc/up->../../../etc/a",
	"etc/was-dir=3", "etc/was-file/in=3", "lib->/usr/lib", "usr/lib/x.toml=1", "usr/lib/y.toml=3",
}

func TestEveryFormGivesTheSameFiles(t *testing.T) {
	for format, pack := range map[string]func(...string) string{"OCI": ociOf, "Docker": savedOf} {
		for inner, compressLayer := range compressions {
			for outer, compress := range compressions {
				data := compress(pack(compressLayer(layers[0]), compressLayer(layers[1]), compressLayer(layers[2])))
				for _, r := range []io.Reader{strings.NewReader(data), pipe(data)} {
					image, err := Read("node.tar", r, "")
					if err != nil {
						t.Fatalf("%s layers in a %s %s archive, %T: %v", inner, outer, format, r, err)
					}
					if diff := cmp.Diff(stacked, listing(t, image)); diff != "" {
						t.Errorf("%s layers in a %s %s archive, %T: %s", inner, outer, format, r, diff)
					}
				}
			}
		}
	}
}

func TestLayoutIsAFileSystemThatNamesLayers(t *testing.T) {
	files, dir := layout{}, fstest.MapFS{}
	files.tar(files.image("", gzipped(layers[0]), layers[1], layers[2]))
	for name, data := range files {
		dir[name] = &fstest.MapFile{Data: []byte(data)}
	}
	image, err := ReadLayout("node", dir, "")
	if err != nil || !IsLayout(dir) {
		t.Fatal(err)
	}
	if err := fstest.TestFS(image, "etc/a", "usr/lib/y.toml"); err != nil {
		t.Error(err)
	}
	for nodePath, want := range map[string]string{
		"/etc/a": "node[layer 3]/etc/a", "/lib/x.toml": "node[layer 1]/lib/x.toml", "/etc/gone": "node/etc/gone",
	} {
		if got := nodefs.NameOf(image, nodePath); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRootFileSystemMayLieInADirectory(t *testing.T) {
	for _, entries := range [][]string{{"etc/a=1"}, {"build/etc/a=1"}, {"metadata.yaml=", "rootfs/etc/a=1"}} {
		image, err := Read("root.tar", pipe(tarOf(entries...)), "")
		must(err)
		if !slices.Equal(listing(t, image), []string{"etc/a=1"}) || image.NameOf("/etc/a") != "root.tar/etc/a" {
			t.Errorf("%q gives %q", entries, listing(t, image))
		}
	}
}

func TestAnUnusualFileTakesASecondPass(t *testing.T) {
	data := gzipped(ociOf(zstdOf(tarOf("etc/a=1", "opt/ca.pem=key"))))
	image, err := Read("a", strings.NewReader(data), "")
	must(err)
	for range 100 {
		if got, err := fs.ReadFile(image, "opt/ca.pem"); string(got) != "key" {
			t.Fatalf("got %q, error %v", got, err)
		}
	}
	image, err = Read("a", pipe(data), "")
	must(err)
	_, err = fs.ReadFile(image, "opt/ca.pem")
	if err == nil || !strings.Contains(err.Error(), "save the archive as a file") {
		t.Errorf("a pipe gives the error %v", err)
	}
}

func TestOneOfSeveralImagesIsPicked(t *testing.T) {
	files := layout{}
	tagged := func(tag string) string {
		return `, "annotations": {"org.opencontainers.image.ref.name": "` + tag + `"}`
	}
	on := func(system, architecture string) string {
		platform := fmt.Sprintf(`, "platform": {"os": %q, "architecture": %q}`, system, architecture)
		return files.image(platform, tarOf("etc/a="+architecture))
	}
	platforms := indexOf(on("unknown", "unknown"), on("linux", "arm64"), on("linux", "amd64"), on("windows", "386"))
	old := files.image(tagged("old"), tarOf("etc/a=old"))
	data := files.tar(old, files.blob(platforms, tagged("example.com/node:new")))
	for tag, want := range map[string]string{
		"old": "etc/a=old", "new": "etc/a=amd64", "": `a: holds 2 images; add :TAG`, "x": `a: has no image tagged "x"`,
	} {
		image, err := Read("a", strings.NewReader(data), tag)
		got := fmt.Sprint(err)
		if err == nil {
			got = listing(t, image)[0]
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("the tag %q gives %s, want %s", tag, got, want)
		}
	}
}

func TestACutArchiveIsNeverAccepted(t *testing.T) {
	for name, compress := range compressions {
		data := compress(tarOf("etc/a="+strings.Repeat("x", 700), "opt/b="+strings.Repeat("y", 512), "etc/c/"))
		end := len(data)
		if name == "plain" {
			end -= blockSize // One closing block shows that no entry is missing.
		}
		for length := 0; length < end; length += 1 + end/500 {
			for _, length := range []int{length, length / blockSize * blockSize} {
				_, seeking := Read("a", strings.NewReader(data[:length]), "")
				_, piped := Read("a", pipe(data[:length]), "")
				if seeking == nil || piped == nil {
					t.Fatalf("%s, cut to %d of %d bytes, gives %v and %v", name, length, len(data), seeking, piped)
				}
			}
		}
	}
}

func TestBadArchivesAreNamed(t *testing.T) {
	var huge bytes.Buffer
	must(tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "swap", Size: 1 << 40, Format: tar.FormatGNU}))
	damaged := []byte(gzipped(tarOf("etc/a=1")))
	damaged[len(damaged)-5] ^= 1
	endless := layout{"blobs/a/b": indexOf(`{"digest": "a:b"}`)}
	short := layout{"blobs/a/b": tarOf("etc/a=1")}
	wrongSize := short.blob(`{"layers": [{"digest": "a:b", "size": 9}]}`, "")
	for want, data := range map[string]string{
		"is not a tar archive":                   gzipped(strings.Repeat("text ", 200)),
		"xz":                                     xzMagic + "rest",
		"checksum":                               string(damaged),
		"leads out of the root":                  tarOf("etc/../../x=1"),
		"hard link":                              tarOf("a=>b"),
		"not a directory":                        tarOf("a=1", "a/b=1"),
		"levels of symbolic links":               tarOf("a->a", "a/b=1"),
		"limit of 4096 bytes":                    tarOf(strings.Repeat("a/", 3000)),
		"limit of 64 GiB":                        gzipped(huge.String()),
		"limit of 500 layers":                    ociOf(slices.Repeat([]string{tarOf()}, 501)...),
		"nested deeper":                          endless.tar(`{"digest": "a:b"}`),
		"but the manifest says 9":                short.tar(wrongSize),
		`layer 1 ("../x") is missing`:            tarOf(`manifest.json=[{"Layers": ["../x"]}]`),
		`layer 2 ("1/layer.tar") ends too early`: savedOf(layers[0], gzipped(layers[0])[:100]),
	} {
		for _, r := range []io.Reader{strings.NewReader(data), pipe(data)} {
			_, err := Read("a.tar", r, "")
			if err == nil || !strings.HasPrefix(err.Error(), "a.tar: ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%T: got %v, want %q", r, err, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(layers[2]))
	f.Add([]byte(savedOf(layers[1], tarOf("etc/a=1", "b->etc"))))
	f.Add([]byte(ociOf(gzipped(layers[0]))))
	f.Fuzz(func(t *testing.T, data []byte) {
		image, err := Read("a", bytes.NewReader(data), "")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a: ") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		FindRelease(image, "")
		_, _, _ = nodefs.New(image).ReadFile("/etc/a")
	})
}
