package templated_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/recognize"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// describe lists each source with its variants, and each word of its files that starts with "mark"
// with the line that it comes from.
func describe(repo *plan.Repo) string {
	var files []*source.File
	for _, name := range repo.Paths() {
		if file := repo.Read(name); recognize.Mentions(file.Data) || recognize.IsRelevantPath(name) {
			files = append(files, file)
		}
	}
	var lines []string
	for _, found := range assemble.Find(repo, files, nil) {
		lines = append(lines, strings.TrimSpace(found.Path+" "+found.Plan.Part))
		for _, pin := range found.Sample.Pins {
			if pin.Why == "" {
				lines = append(lines, "  pins "+pin.Release)
			}
		}
		for _, step := range found.Sample.NotChecked {
			lines = append(lines, "  not checked: "+step.Why)
		}
		for _, nodePath := range found.Sample.Written() {
			file, _ := found.Sample.File(nodePath)
			lines = slices.Concat(lines, marks(nodePath, file.Text.File(nodePath)))
		}
		for _, variant := range found.Variants(release.Newest(), plan.MaxVariants) {
			if variant.When() != "" {
				lines = append(lines, "  when "+variant.When())
			}
		}
	}
	return strings.Join(lines, "\n")
}

func marks(nodePath string, file *source.File) []string {
	var lines []string
	offset := 0
	for part := range strings.SplitSeq(string(file.Data), "mark") {
		if offset > 0 {
			at := source.Span{File: file, Start: offset, End: offset + 1}.Origin()
			lines = append(lines, fmt.Sprintf("  %s has mark%c from %s:%d", nodePath, part[0], at.File.Name, at.Line()))
		}
		offset += len(part) + len("mark")
	}
	return lines
}

// TestRepositories reads the little repositories of testdata, whose comments say what is found in them.
func TestRepositories(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("there are no cases")
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, ending := range []string{"\n", "\r\n"} {
			files := fstest.MapFS{}
			for _, file := range archive.Files {
				files[file.Name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(string(file.Data), "\n", ending))}
			}
			got := describe(&plan.Repo{FS: files, Readers: assemble.Readers()})
			if want := strings.TrimSpace(string(archive.Comment)); got != want {
				t.Errorf("%s, with lines that end in %q, gives\n%s", name, ending, got)
				break
			}
		}
	}
}
