package inspect

import (
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/show"
)

func (v View) explainImage(settings *cri.Settings, image registry.Image) (string, error) {
	puller := registry.PullerOf(settings, v.Node, nodefs.New(v.Node.FS))
	route, err := puller.Route(image.Domain)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	way := "local pull"
	if puller.Transfer {
		way = "transfer pull"
	}
	fmt.Fprintf(&out, "%s\n  %s; hosts from: %s\n", show.Bold.Paint(v.Color, image.Normal()), way, v.Line(route.Source))
	var rows [][]string
	for i, host := range route.Hosts {
		rows = append(rows, []string{strconv.Itoa(i+1) + ".", v.Line(host.URL), role(host, image), v.place(host.Span)})
	}
	for _, row := range show.Columns(rows) {
		out.WriteString("  " + row + "\n")
	}
	return out.String(), nil
}

func role(host registry.Host, image registry.Image) string {
	var text string
	switch byTag := image.Digest == ""; {
	case host.Pulls && (host.Resolves || !byTag):
		text = "tried"
	case host.Pulls:
		text = "layers only: it cannot resolve tags"
	case host.Resolves && byTag:
		text = "resolves the tag only"
	default:
		text = "skipped: it cannot pull"
	}
	if host.HasAuth {
		text += ", with credentials"
	}
	return text
}
