package helm

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template/gotemplate"
	"ctrdlint/internal/text"
)

// renderings keeps a manifest's text for each variant. A large one is costly, and seldom differs by release.
type renderings struct {
	chart    *chart
	manifest *gotemplate.Template

	lock  sync.Mutex
	known map[string]rendering
}

// maxRenderings bounds the memory that is kept for one manifest.
const maxRenderings = 200

// rendering is a text, and the questions that were asked on the way to it.
type rendering struct {
	text  text.Text
	asked []plan.Choice
	// work is charged again, so that the number of variants does not depend on what is kept.
	work int
}

func (r *renderings) on(node *plan.Machine) text.Text {
	key := fmt.Sprintf("%q %v", node.Changed(), node.Vars)
	r.lock.Lock()
	known, found := r.known[key]
	r.lock.Unlock()
	if found {
		for _, choice := range known.asked {
			node.Choose(choice)
		}
		node.Work += known.work
		return known.text
	}
	g := r.chart.engine(node, r.chart.bearing)
	rendered := r.render(g)
	r.lock.Lock()
	defer r.lock.Unlock()
	if !g.ReadRelease && len(node.NotChecked) == 0 && len(r.known) < maxRenderings {
		r.known[key] = rendering{text: slices.Clip(rendered), asked: node.Asked(), work: node.Work}
	}
	return rendered
}

// render adds the chart's Secrets and ConfigMaps to a manifest that takes a file from one.
func (r *renderings) render(g *gotemplate.Engine) text.Text {
	rendered := g.Execute(r.manifest, g.Data)
	if slices.Contains(r.chart.stores, r.manifest) || !strings.Contains(rendered.String(), "contentFrom:") {
		return rendered
	}
	for _, store := range r.chart.stores {
		rendered = text.Concat(rendered, text.Derive("\n---\n", store.File.Line(1)), g.Execute(store, g.Data))
	}
	return rendered
}
