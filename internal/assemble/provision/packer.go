package provision

import (
	"path"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
)

// packer replays the uploads and inline scripts of a Packer template in JSON. A script in a file is read on its own.
func (m *machine) packer(provisioners yamldoc.Node) {
	for _, step := range provisioners.Items() {
		m.run(scriptOf(step.Get("inline").Items()))
		from, to := step.Get("source").Text(), step.Get("destination")
		if step.Get("type").Text() != "file" || m.locate(from) == "" {
			continue
		}
		nodePath := to.Text()
		if strings.HasSuffix(nodePath, "/") && !strings.HasSuffix(from, "/") {
			nodePath += path.Base(from)
		}
		plan.Stage(m.Machine, m.locate(from), nodePath, to.Span())
	}
}
