//go:build external && linux

package speed_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

const fleetTemplate = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
max_concurrent_downloads = {{ downloads }}
{% if inventory_hostname in groups['kind0'] %}
enable_cdi = true
{% endif %}
`

// BenchmarkInventory checks 2,000 hosts of 10 kinds, and 20 such hosts. Each host has an address of its own.
func BenchmarkInventory(b *testing.B) {
	const kinds = 10
	program := ctrdlint(b)
	var commands []command
	for _, count := range []int{20, 2000} {
		dir := b.TempDir()
		var hosts strings.Builder
		for kind := range kinds {
			fmt.Fprintf(&hosts, "[kind%d]\n", kind)
			for i := range count / kinds {
				fmt.Fprintf(&hosts, "node-%d-%d ansible_host=10.0.%[1]d.%[2]d\n", kind, i)
			}
			write(b, fmt.Sprintf("%s/inventory/group_vars/kind%d.yml", dir, kind), fmt.Sprintln("downloads:", kind+1))
		}
		write(b, dir+"/inventory/hosts.ini", hosts.String())
		write(b, dir+"/site.yml", "- hosts: all\n  roles: [containerd]\n")
		write(b, dir+"/roles/containerd/tasks/main.yml", "- template: {src: config.toml.j2, dest: /etc/containerd/config.toml}\n")
		write(b, dir+"/roles/containerd/defaults/main.yml", "containerd_version: 1.7.27\n")
		write(b, dir+"/roles/containerd/templates/config.toml.j2", fleetTemplate)
		commands = append(commands, command{dir, []string{program, "check"}})
	}
	for b.Loop() {
		costs := race(b, 21, commands...)
		b.ReportMetric(ratio(costs[1], costs[0]), "x-time")
		b.ReportMetric(costs[1].wall.Seconds()*1000, "ms/large")
		b.ReportMetric(costs[1].megabytes, "MB/large")
	}
}

// BenchmarkKubesprayHosts checks kubespray with an inventory of 100 hosts, and has Ansible render its template for them.
func BenchmarkKubesprayHosts(b *testing.B) {
	dir, scratch := b.TempDir(), b.TempDir()
	if output, err := exec.Command("cp", "-a", checkouts(b, "*kubespray")[0]+"/.", dir).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	write(b, dir+"/inventory/local/hosts.ini", "[kube_control_plane]\n"+repeat("master%d ip=10.0.0.%[1]d\n", 3)+
		"[etcd:children]\nkube_control_plane\n[kube_node]\n"+repeat("node%d ip=10.0.1.%[1]d\n", 97))
	write(b, scratch+"/render.yml", strings.NewReplacer(
		"ROLES", dir+"/roles", "hosts: localhost", "hosts: all", "}}/config.toml", "}}/{{ inventory_hostname }}.toml",
	).Replace(renderOnce))
	render := command{scratch, []string{
		"ansible-playbook", "--connection", "local", "--inventory", dir + "/inventory/local/hosts.ini", "render.yml",
	}}
	check := command{dir, []string{ctrdlint(b), "check"}}
	for b.Loop() {
		costs := race(b, 1, check, render) // Ansible takes minutes.
		b.ReportMetric(ratio(costs[0], costs[1]), "check/ansible")
		b.ReportMetric(costs[0].wall.Seconds()*1000, "ms/check")
	}
}
