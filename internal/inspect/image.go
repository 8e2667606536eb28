package inspect

import (
	"fmt"
	"net/url"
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
		rows = append(rows, []string{strconv.Itoa(i+1) + ".", v.Line(host.URL), role(host, image) + verification(host, settings), v.place(host.Span)})
	}
	for _, row := range show.Columns(rows) {
		out.WriteString("  " + row + "\n")
	}
	for _, fault := range route.Faults(image) {
		out.WriteString("  " + v.Line(v.failure(fault)) + "\n")
	}
	return out.String(), nil
}

// failure says when and why a pull fails, as `check` and `pod` do.
func (v View) failure(fault registry.Fault) string {
	text := "the pull fails, because " + fault.Problem
	switch {
	case fault.Kind == registry.BadCredentials:
		text = "if the host asks for credentials, " + text
	case !fault.Stops(v.Complete):
		text = "unless the node gets " + fault.Absent + " later, " + text
	}
	if !fault.Span.IsZero() {
		text += " (" + v.place(fault.Span) + ")"
	}
	return text
}

func role(host registry.Host, image registry.Image) string {
	var text string
	switch byTag := image.Digest == ""; {
	case host.Pulls && (host.Resolves || !byTag):
		text = "tried"
	case host.Pulls:
		text = "layers only: it cannot resolve tags"
	default:
		text = "skipped: it cannot pull"
	}
	if host.FallsBack {
		text += ", then over http"
	}
	if host.HasAuth {
		text += ", with credentials"
	}
	return text
}

// verification says so if a host is asked without a check of its certificate.
func verification(host registry.Host, settings *cri.Settings) string {
	address, _ := url.Parse(host.URL)
	skips := host.Entry != nil && host.Entry.Flag("skip_verify") ||
		host.Entry == nil && address != nil && settings.Registry().Get("configs", address.Host, "tls", "insecure_skip_verify").Bool()
	if skips {
		return ", without verifying its certificate"
	}
	return ""
}
