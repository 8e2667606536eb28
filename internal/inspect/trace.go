package inspect

import (
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/merge"
)

// Trace returns the files in load order, each written line with its fate.
func (v View) Trace() string {
	var out strings.Builder
	for i, file := range v.Result.Files {
		how := "the root file"
		if !file.ImportedBy.IsZero() {
			how = "imported by " + v.place(file.ImportedBy)
		}
		v.traceFile(&out, strconv.Itoa(i+1)+". ", file, how)
	}
	for _, file := range v.Result.Strays {
		v.traceFile(&out, "", file, "never imported")
	}
	inEffect := 0
	for _, write := range v.Result.Writes {
		if write.Fate == merge.InEffect {
			inEffect++
		}
	}
	fmt.Fprintf(&out, "containerd %s reads %s; %d of %s are in effect\n",
		v.Result.Release, show.Count(len(v.Result.Files), "file"), inEffect, show.Count(len(v.Result.Writes), "written value"))
	return out.String()
}

func (v View) traceFile(out *strings.Builder, number string, file *merge.File, how string) {
	fmt.Fprintf(out, "%s (%s)\n", show.Bold.Paint(v.Color, number+show.Terminal(file.Source.Name)), show.Terminal(how))
	width := 0
	if len(file.Writes) > 0 {
		width = len(strconv.Itoa(file.Writes[len(file.Writes)-1].Span.Line()))
	}
	v.rows(out, file.Writes, func(write *merge.Write) []string {
		pair := v.Line(keys.Short(write.Key)) + " = " + show.Cut(v.TOML(write.Key, write.Data), maxValue)
		return []string{fmt.Sprintf("%*d", width, write.Span.Line()), show.Cut(pair, 2*maxValue)}
	})
	out.WriteByte('\n')
}
