package inspect

import (
	"fmt"
	"slices"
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
		how := "the main config file"
		if !file.ImportedBy.IsZero() {
			how = "imported by " + v.place(file.ImportedBy)
		}
		v.traceFile(&out, strconv.Itoa(i+1)+". ", file, how)
	}
	v.traceFlags(&out)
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
		v.Result.Release, show.Count(len(v.Result.Files), "file"), inEffect, show.Count(len(v.Result.Writes),
			"written value"))
	return out.String()
}

func (v View) traceFile(out *strings.Builder, number string, file *merge.File, how string) {
	name := file.Source.Name
	if file.Source.Assembly != nil {
		name, how = file.Source.Path, how+", made from "+name
	}
	fmt.Fprintf(out, "%s (%s)\n", v.Paint(show.Bold, number+v.Line(name)), v.Line(how))
	width := 0
	if len(file.Writes) > 0 {
		width = len(strconv.Itoa(file.Writes[len(file.Writes)-1].Span.Line()))
	}
	v.rows(out, file.Writes, func(write *merge.Write) []string {
		place := fmt.Sprintf("%*d", width, write.Span.Line())
		if file.Source.Assembly != nil || write.Span.File != file.Source {
			place = originOfWrite(write, v.place)
		}
		pair := v.Line(keys.Short(write.Key)) + " = " + show.Cut(v.TOML(write.Key, write.Data), maxValue)
		return []string{place, show.Cut(pair, 2*maxValue)}
	})
	out.WriteByte('\n')
}

// traceFlags lists the options of the daemon's command line, which beat the files.
func (v View) traceFlags(out *strings.Builder) {
	flags := slices.DeleteFunc(slices.Clone(v.Result.Writes), func(write *merge.Write) bool {
		return !slices.ContainsFunc(v.Node.Flags, func(flag merge.Flag) bool { return flag.Span == write.Span })
	})
	if len(flags) == 0 {
		return
	}
	out.WriteString(v.Paint(show.Bold, "the daemon's flags") + "\n")
	v.rows(out, flags, func(write *merge.Write) []string {
		return []string{v.place(write.Span), v.Line(keys.Short(write.Key)) + " = " + v.TOML(write.Key, write.Data)}
	})
	out.WriteByte('\n')
}
