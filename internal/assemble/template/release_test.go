package template

import "testing"

func TestIsReleaseName(t *testing.T) {
	for name, want := range map[string]bool{
		"containerd_version": true, "CONTAINERD_VER": true, ".Values.containerd.version": true,
		"containerd_io_package_version": true, "k8s_containerd_release": true,
		"containerd_config_version": false, "containerd_runc_version": false, "containerd_versions": false,
		"version": false,
	} {
		if got := IsReleaseName(name); got != want {
			t.Errorf("IsReleaseName(%q) = %v", name, got)
		}
	}
}
