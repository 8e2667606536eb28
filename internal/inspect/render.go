package inspect

import (
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Render returns the files of a target's main variant, what was assumed or not understood, and the other variants.
func Render(variants []discover.Variant, rel release.Release, printer show.Printer, annotate bool) (string, error) {
	main := variants[0]
	files, err := filesOf(main, rel)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, file := range files {
		lines = append(lines, "# "+file.Path)
		lines = append(lines, renderFile(file, printer, annotate)...)
		lines = append(lines, "")
	}
	for _, assumption := range main.Built.Assumptions {
		lines = append(lines, "# assumed: "+assumption)
	}
	for _, step := range main.Built.NotChecked {
		lines = append(lines, "# not checked: "+step.Span.String()+": "+step.Why)
	}
	if len(variants) > 1 {
		lines = append(lines, "# "+show.Count(len(variants)-1, "other variant")+", when:")
	}
	for _, variant := range variants[1:] {
		lines = append(lines, "#   "+variant.When())
	}
	for i, line := range lines {
		lines[i] = show.Terminal(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n", nil
}

// filesOf returns the files that containerd loads, in order, and then the other configs that a plan has written.
func filesOf(node discover.Variant, rel release.Release) ([]*source.File, error) {
	result, err := merge.Simulate(node.Node, rel)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range result.Files {
		paths = append(paths, file.Source.Path)
	}
	paths = append(paths, node.Built.ConfigFiles()...)
	var files []*source.File
	tree := nodefs.New(node.FS)
	for i, nodePath := range paths {
		if _, data, err := tree.ReadFile(nodePath); err == nil && slices.Index(paths, nodePath) == i {
			files = append(files, node.Source(nodePath, data))
		}
	}
	return files, nil
}

func renderFile(file *source.File, printer show.Printer, annotate bool) []string {
	var rows [][]string
	var lines []string
	for line := range strings.Lines(string(printer.File(file.Data))) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
		rows = append(rows, []string{originOf(file.Line(len(lines))), "| " + lines[len(lines)-1]})
	}
	if annotate {
		return show.Columns(rows)
	}
	return lines
}

func originOf(line source.Span) string {
	if line.Start == line.End && line.File.Assembly != nil {
		return ""
	}
	if line.File.Assumed {
		return "(assumed)"
	}
	if text.Of(line).IsBuiltin() {
		return "(built in)"
	}
	return show.PlaceOf(line).File + ":" + strconv.Itoa(show.PlaceOf(line).Line)
}
