package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
)

// This file finds the other carriers that a script holds, such as a kind Cluster in a here-document.

const (
	maxEmbedded      = 20
	maxEmbeddedDepth = 3
	embeddedSuffix   = " (text "
)

// holdsCarrier reports whether a text has the words of a carrier other than a plain script.
func holdsCarrier(data string) bool {
	return text.ContainsAny(data, "containerdConfigPatches", "NodeConfig", "/etc/cri/conf.d/", "CRICustomizationConfig") ||
		mentionsConfig(data) && text.ContainsAny(data, "#cloud-config", "kind: ", "variant: ", "\n#!", "\t#!", " #!")
}

// remember keeps the first expansion of a here-document.
func (s *Shell) remember(redirect *syntax.Redirect, body text.Text) {
	at := s.script.span(redirect.Word).Origin()
	_, found := s.heredocs[at]
	if !found {
		s.heredocs[at] = body
	}
}

// embedded returns the plans of the script's here-documents and multi-line strings, with the values
// that its variables have in the main variant.
func (e entry) embedded(repo *plan.Repo) []plan.Plan {
	if strings.Count(e.file.Name, embeddedSuffix) >= maxEmbeddedDepth {
		return nil
	}
	bodies := plan.DryRun(repo, func(node *plan.Machine) (bodies []text.Text) {
		e.replay(node, "", func(s *Shell, c *script) { bodies = s.carriers(c) })
		return bodies
	})
	var plans []plan.Plan
	for i, body := range bodies {
		part := strconv.Itoa(i + 1)
		name := e.file.Name + embeddedSuffix + part + ").yaml"
		if strings.HasPrefix(body.String(), "#!") {
			name = strings.TrimSuffix(name, ".yaml") + ".sh"
		}
		for _, plan := range repo.Plans(body.File(name)) {
			plan.File, plan.Part = e.file, strings.TrimSpace("text "+part+" "+plan.Part)
			plans = append(plans, plan)
		}
	}
	return plans
}

// carriers expands the texts that may be carriers. One that the replay did not reach gets the last values.
func (s *Shell) carriers(c *script) []text.Text {
	var bodies []text.Text
	total := 0
	add := func(body text.Text) {
		data := "\n" + body.String()
		// The texts together are smaller than the script's limit, so that nesting cannot multiply them.
		total += len(data)
		if holdsCarrier(data) && len(bodies) < maxEmbedded && total < 2*len(c.file.Data) {
			bodies = append(bodies, body)
		}
	}
	syntax.Walk(c.tree, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc != nil && holdsCarrier("\n"+c.span(node.Hdoc).Text()) {
				s.heredoc(node)
				add(s.heredocs[c.span(node.Word).Origin()])
				return false
			}
		case *syntax.SglQuoted, *syntax.DblQuoted:
			raw := c.span(node).Text()
			if strings.Contains(raw, "\n") && !strings.Contains(raw, "<<") && holdsCarrier(raw) {
				add(s.quoted(node.(syntax.WordPart)))
				return false
			}
		}
		return s.budget >= 0
	})
	return bodies
}
