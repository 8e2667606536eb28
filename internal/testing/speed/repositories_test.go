//go:build external && linux

package speed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// checkouts returns the folders in $CTRDLINT_REPOSITORIES, each a checkout of a repository, that match a pattern.
func checkouts(b *testing.B, pattern string) []string {
	b.Helper()
	parent := os.Getenv("CTRDLINT_REPOSITORIES")
	dirs, _ := filepath.Glob(filepath.Join(parent, pattern))
	if parent == "" || len(dirs) == 0 {
		b.Skip("CTRDLINT_REPOSITORIES names no folder with a checkout called " + pattern)
	}
	return dirs
}

// BenchmarkRepositories sums a check with no flags over whole repositories, and a search of the same files.
// It also gives the ratio of the repository whose check takes longest.
func BenchmarkRepositories(b *testing.B) {
	dirs, program := checkouts(b, "*"), ctrdlint(b)
	for b.Loop() {
		var checks, searches cost
		var slowest []cost
		for _, dir := range dirs {
			costs := race(b, 5, command{dir, []string{program, "check"}}, command{dir, []string{"git", "grep", "-Ic", "containerd"}})
			checks.wall += costs[0].wall
			searches.wall += costs[1].wall
			if slowest == nil || costs[0].wall > slowest[0].wall {
				slowest = costs
			}
		}
		b.ReportMetric(ratio(checks, searches), "check/git-grep")
		b.ReportMetric(checks.wall.Seconds(), "s/all")
		b.ReportMetric(ratio(slowest[0], slowest[1]), "slowest/git-grep")
		b.ReportMetric(slowest[0].wall.Seconds(), "s/slowest")
	}
}

// BenchmarkUnchanged sums the gate over repositories in which nothing has changed, against a full check of each.
func BenchmarkUnchanged(b *testing.B) {
	dirs, program := checkouts(b, "*"), ctrdlint(b)
	for b.Loop() {
		var gates, checks cost
		for _, dir := range dirs {
			costs := race(b, 3, command{dir, []string{program, "check", "--base", "HEAD"}}, command{dir, []string{program, "check"}})
			gates.wall += costs[0].wall
			checks.wall += costs[1].wall
		}
		b.ReportMetric(ratio(gates, checks), "gate/check")
	}
}

// renderOnce is a playbook that renders kubespray's template with the role's variables, and runs none of its tasks.
const renderOnce = `- hosts: localhost
  gather_facts: false
  vars_files:
    - ROLES/kubespray_defaults/defaults/main/download.yml
    - ROLES/kubespray_defaults/defaults/main/main.yml
    - ROLES/container-engine/containerd/defaults/main.yml
    - ROLES/kubespray_defaults/vars/main/checksums.yml
    - ROLES/kubespray_defaults/vars/main/main.yml
  tasks:
    - template: {src: ROLES/container-engine/containerd/templates/config.toml.j2, dest: "{{ playbook_dir }}/config.toml"}
`

func BenchmarkKubespray(b *testing.B) {
	dir, scratch := checkouts(b, "*kubespray")[0], b.TempDir()
	write(b, scratch+"/render.yml", strings.ReplaceAll(renderOnce, "ROLES", dir+"/roles"))
	render := command{scratch, []string{"ansible-playbook", "--connection", "local", "--inventory", "localhost,", "render.yml"}}
	check := command{dir, []string{ctrdlint(b), "check"}}
	for b.Loop() {
		costs := race(b, 5, check, render)
		b.ReportMetric(ratio(costs[0], costs[1]), "check/ansible")
		b.ReportMetric(costs[0].wall.Seconds()*1000, "ms/check")
	}
}
