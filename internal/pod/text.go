package pod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// Text returns the report for people. On several targets it gives each Pod's verdict alone.
func (r *Report) Text(color bool) string {
	var parts []string
	if slices.ContainsFunc(r.Pods, func(plan Plan) bool { return plan.Target != r.Pods[0].Target }) {
		for i := range r.Pods {
			parts = append(parts, r.Pods[i].summary(color))
		}
		return strings.Join(parts, "") + "\nchoose one target with --target to see its sandbox, images and containers\n"
	}
	for i := range r.Pods {
		parts = append(parts, r.Pods[i].text(color))
	}
	return strings.Join(parts, "\n")
}

func (p *Plan) headline(color bool) string {
	verdict := show.Green.Paint(color, "starts")
	if !p.Starts {
		verdict = show.Red.Paint(color, "fails at "+p.FailsAt)
	}
	return fmt.Sprintf("%s %s on %s (containerd %s, Kubernetes %s)\n",
		show.Terminal(p.title), verdict, show.Terminal(p.Target), p.Release, p.Kubernetes)
}

func (p *Plan) summary(color bool) string {
	if at := slices.IndexFunc(p.Findings, func(f finding) bool { return f.Stops }); at >= 0 {
		return p.headline(color) + "  " + show.Terminal(p.Findings[at].Message) + "\n"
	}
	return p.headline(color)
}

func (p *Plan) text(color bool) string {
	var text strings.Builder
	text.WriteString(p.headline(color))
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			text.WriteString("\n" + show.Bold.Paint(color, title) + "\n  " + strings.Join(show.Columns(rows), "\n  ") + "\n")
		}
	}
	section("PodSandbox", p.Sandbox.rows())
	section("Images", p.imageRows())
	section("Containers", p.containerRows())
	section("Steps", p.stepRows())
	var assumed [][]string
	for _, line := range p.Assumed {
		assumed = append(assumed, []string{line})
	}
	section("Assumed", assumed)
	return text.String()
}

// labelled returns a row for each value, with the label on the first.
func labelled(label string, values ...string) [][]string {
	var rows [][]string
	for _, value := range values {
		if value != "" {
			rows, label = append(rows, []string{label, value}), ""
		}
	}
	return rows
}

func (s *sandbox) rows() [][]string {
	handler := fmt.Sprintf("%q", s.Handler)
	if s.Runtime == "" {
		handler += " (containerd has no such runtime)"
	} else if s.Runtime != s.Handler {
		handler += " (" + s.Runtime + ")"
	}
	var sysctls []string
	for _, each := range s.Sysctls {
		sysctls = append(sysctls, fmt.Sprintf("%s = %s (%s)", each.Name, each.Value, each.From))
	}
	n := s.Namespaces
	return slices.Concat(
		labelled("runtime_handler", handler), labelled("runtime_type", s.RuntimeType),
		labelled("sandboxer", s.Sandboxer), labelled("snapshotter", s.Snapshotter),
		labelled("namespaces", fmt.Sprintf("network %s, ipc %s, pid %s, userns %s", n.Network, n.IPC, n.PID, n.User)),
		labelled("sysctls", sysctls...),
		labelled("annotations forwarded", s.Forwarded...), labelled("annotations dropped", s.Dropped...))
}

func (p *Plan) imageRows() [][]string {
	var rows [][]string
	for _, each := range p.Images {
		role, pinned := "image", "not pinned"
		if each.Sandbox {
			role = "sandbox image"
		}
		if each.Pinned {
			pinned = "pinned"
		}
		if each.Image == "" {
			rows = append(rows, []string{role, fmt.Sprintf("%q is not a valid image reference", each.Written)})
			continue
		}
		rows = append(rows, slices.Concat(labelled(role, each.Image+" ("+pinned+")"),
			labelled("  repo_tags", cmp.Or(strings.Join(each.RepoTags, ", "), "none")),
			labelled("  repo_digests", each.RepoDigests...), labelled("  hosts tried", each.Hosts...))...)
	}
	return rows
}

func (p *Plan) containerRows() [][]string {
	var rows [][]string
	for _, each := range p.Containers {
		traits := "pull " + each.PullPolicy
		if each.Init {
			traits += ", init"
		}
		if each.Privileged {
			traits += ", privileged"
		}
		rows = append(rows, []string{each.Name, each.Image, traits})
	}
	return rows
}

func (p *Plan) stepRows() [][]string {
	var rows [][]string
	state := "ok"
	for step := lint.Admission; step <= lint.StartContainer; step++ {
		if step.String() == p.FailsAt {
			rows, state = append(rows, []string{step.String(), "FAILS"}), "not reached"
		} else {
			rows = append(rows, []string{step.String(), state})
		}
		for _, each := range p.Findings {
			if each.Step == step.String() {
				rows = append(rows, each.rows()...)
			}
		}
	}
	return rows
}

func (f *finding) rows() [][]string {
	var place, help string
	if f.File != "" {
		place = fmt.Sprintf("at %s:%d", f.File, f.Line)
	}
	if f.Rule != "" {
		place += " [" + f.Rule + "]"
	}
	if f.Help != "" {
		help = "help: " + f.Help
	}
	return labelled("", f.Message, place, help)
}
