package terraform_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/terraform"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/plantest"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// plans lets every reader take the texts that are found. It also shows, as files, what plantest leaves out.
func plans(repo *plan.Repo, file *source.File) []plan.Plan {
	repo.Readers = assemble.Readers()
	all := terraform.Plans(repo, file)
	for i, each := range all {
		all[i].Run = func(node *plan.Machine) {
			if vars := repo.Read("vars.yaml"); vars != nil {
				node.Vars = []*source.File{vars}
			}
			each.Run(node)
			if node.Distribution == "kind" {
				distro.Start(node) // It pins the release of the image.
			}
			for _, nodePath := range node.Written() {
				if strings.HasPrefix(nodePath, "/kind/") || strings.HasPrefix(nodePath, "/nodeadm/") || strings.HasPrefix(nodePath, "/etc/cri/") {
					node.Copy(nodePath, "/etc/containerd/shown"+nodePath, each.File.Line(1))
				}
			}
			if node.System.Name != "" {
				node.Write("/etc/containerd/system", text.Derive(fmt.Sprint(node.System), each.File.Line(1)), source.Span{})
			}
		}
	}
	return all
}

func TestModules(t *testing.T) { plantest.Run(t, plans) }

const oneResource = `resource "vm" "a" {
  user_data = "#!/bin/sh\necho 'oom_score = 1' >/etc/containerd/config.toml\n"
}
`

func wantLimit(t *testing.T, files fstest.MapFS, name string) {
	t.Helper()
	repo := assemble.NewRepo(files)
	all := terraform.Plans(repo, repo.Read(name))
	last := plan.Replay(repo, all[len(all)-1], plan.Inputs{})
	fixture.Equal(t, len(all), 257)
	if len(last.NotChecked) != 1 || !strings.Contains(last.NotChecked[0].Why, "limit of 256") {
		t.Errorf("the last plan says %v, and not that it is past the limit", last.NotChecked)
	}
}

func TestCallsThatDoubleAreCut(t *testing.T) {
	files := fstest.MapFS{"m40/main.tf": {Data: []byte(oneResource)}}
	for level := range 40 {
		calls := fmt.Sprintf("module \"a\" { source = \"../m%d\" }\nmodule \"b\" { source = \"../m%[1]d\" }\n", level+1)
		files[fmt.Sprintf("m%d/main.tf", level)] = &fstest.MapFile{Data: []byte(calls)}
	}
	wantLimit(t, files, "m40/main.tf")
}

func TestLongLoopIsCut(t *testing.T) {
	var keys strings.Builder
	for i := range 300 {
		fmt.Fprintf(&keys, `"%d",`, i)
	}
	code := strings.Replace(oneResource, "\n", "\n  for_each = toset(["+keys.String()+"])\n", 1)
	wantLimit(t, fstest.MapFS{"main.tf": {Data: []byte(code)}}, "main.tf")
}

func TestRender(t *testing.T) {
	repo := assemble.NewRepo(fstest.MapFS{
		"main.tf": {Data: []byte(`locals {
  a = templatefile("called", { x = "first" })
  b = templatefile("called", { x = "second" })
  c = templatefile("literal", {})
  user_data = file("plain")
}`)},
		"called": {Data: []byte("${x}")}, "plain": {Data: []byte("${x}")}, "literal": {Data: []byte("x")},
		"broken": {Data: []byte("${")}, "empty": {},
	})
	for name, want := range map[string]string{
		"called": "true first false", "plain": "false __unknown_x__ false", "literal": "false x false",
		"broken": "false  true", "empty": "false  false",
	} {
		fixture.Equal(t, plan.DryRun(repo, func(node *plan.Machine) string {
			rendered, err := terraform.Render(node, repo.Read(name))
			return fmt.Sprintf("%t %s %t", terraform.IsRendered(repo, repo.Read(name)), rendered, err != nil)
		}), want)
	}
}

func TestHelmReleases(t *testing.T) {
	const release = `resource "helm_release" "%s" {
  chart  = "${path.module}/%s"
  values = ["a: ${terraform.workspace}", "b: ${{ prod = 1 }[terraform.workspace]}"]
  set    = [{ name = "c", value = 2 }]
}
`
	repo := assemble.NewRepo(fstest.MapFS{
		"main.tf":          {Data: fmt.Appendf(fmt.Appendf([]byte("resource {}\n"), release, "own", "chart"), release, "other", "other")},
		"pods.tf":          {Data: []byte("# helm_release\nresource \"pod\" \"a\" { chart = \"chart\" }")},
		"testdata/main.tf": {Data: fmt.Appendf(nil, release, "fixture", "../chart")},
	})
	var got []string
	for _, each := range terraform.HelmReleases(repo, "chart") {
		got = append(got, fmt.Sprint(each.Name, each.Values, each.Settings))
	}
	fixture.Equal(t, got, []string{"prod/own[a: prod b: 1] [[c 2]]"})
}
