package kube

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/merge"
)

const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

func tree(texts map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func summary(k *Kubelet) string {
	var allowed []string
	for _, item := range k.Allowlist {
		allowed = append(allowed, item.Text)
	}
	return fmt.Sprintf("layout=%s known=%t driver=%s allowed=%s fromCRI=%t userns=%t problems=%d",
		k.Layout, k.ConfigKnown, k.CgroupDriver.Text, strings.Join(allowed, ","), k.Enabled(DriverFromCRI),
		k.Enabled(UserNamespaces), len(k.Problems))
}

func TestLoadKubelet(t *testing.T) {
	const unit = "etc/systemd/system/kubelet.service"
	for name, test := range map[string]struct {
		minor string
		files map[string]string
		want  string
	}{
		"file, then drop-ins in walking order, then flags": {"1.32", map[string]string{
			unit: "[Service]\nExecStart=/bin/kubelet --config /k/c --config-dir=/k/d " +
				"--feature-gates=UserNamespacesSupport=true",
			"k/c": header + "cgroupDriver: systemd\nallowedUnsafeSysctls: [net.a]\nfeatureGates: " +
				"{KubeletCgroupDriverFromCRI: false}",
			"k/d/10/z.conf":  header + "allowedUnsafeSysctls: [net.b]\nfeatureGates: {UserNamespacesSupport: false}",
			"k/d/10.conf":    header + "allowedUnsafeSysctls: [net.c]\ncgroupDriver: null",
			"k/d/20.conf.no": header + "allowedUnsafeSysctls: [net.d]",
		}, "layout= known=true driver= allowed=net.c fromCRI=false userns=true problems=0"},
		"kubeadm with its unit in a package": {"1.34", map[string]string{
			"var/lib/kubelet/config.yaml": header +
				"cgroupDriver: cgroupfs\nallowedUnsafeSysctls: [net.a]\nfeatureGates: {KubeletCgroupDriverFromCRI: false}",
			"var/lib/kubelet/kubeadm-flags.env": `KUBELET_KUBEADM_ARGS="--cgroup-driver=cgroupfs --allowed-unsafe-sysctls=net.b,net.c"`,
			"etc/sysconfig/kubelet":             "KUBELET_EXTRA_ARGS=--cgroup-driver systemd --allowed-unsafe-sysctls net.d",
		}, "layout=kubeadm known=true driver=systemd allowed=net.b,net.c,net.d fromCRI=true userns=true problems=0"},
		"kubeadm before the node joins": {"1.30", map[string]string{
			unit: "[Service]\nExecStart=/bin/kubelet --config=/var/lib/kubelet/config.yaml",
		}, "layout=kubeadm known=false driver= allowed= fromCRI=false userns=false problems=0"},
		"a whole command line that names no config": {"1.30", map[string]string{
			unit:                          "[Service]\nExecStart=/bin/kubelet --v=2",
			"var/lib/kubelet/config.yaml": header + "cgroupDriver: systemd",
		}, "layout= known=true driver= allowed= fromCRI=false userns=false problems=0"},
		"EKS": {"1.33", map[string]string{
			"etc/kubernetes/kubelet/config.json":                   `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "systemd"}`,
			"etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf": header + "allowedUnsafeSysctls: [net.a]",
			"etc/eks/kubelet/environment":                          "NODEADM_KUBELET_ARGS=--feature-gates=UserNamespacesSupport=false",
		}, "layout=EKS known=true driver=systemd allowed=net.a fromCRI=true userns=false problems=0"},
		"k3s": {"1.33", map[string]string{
			k3sDropIns[1:] + "/00-k3s-defaults.conf": header +
				"cgroupDriver: systemd\nallowedUnsafeSysctls: [net.ipv4.ip_forward]",
			"etc/rancher/k3s/config.yaml":          "kubelet-arg: allowed-unsafe-sysctls=net.a",
			"etc/rancher/k3s/config.yaml.d/1.yaml": "kubelet-arg+: [allowed-unsafe-sysctls=net.b]",
			"etc/systemd/system/k3s.service": "[Service]\nExecStart=/bin/k3s server \\\n '--kubelet-arg' \\\n " +
				"'cgroup-driver=cgroupfs' \\\n",
		}, "layout=k3s known=true driver=cgroupfs allowed=net.a,net.b fromCRI=true userns=true problems=0"},
		"k3s before its first start": {"", map[string]string{
			"etc/rancher/k3s/config.yaml": "disable: [traefik]",
		}, "layout=k3s known=false driver= allowed=net.ipv4.ip_forward,net.ipv6.conf.all.forwarding fromCRI=true " +
			"userns=true problems=0"},
		"drop-ins while they were alpha": {"1.29", map[string]string{
			unit:         "[Service]\nExecStart=/bin/kubelet --config-dir=/k/d",
			"k/d/1.conf": header + "cgroupDriver: systemd",
		}, "layout= known=true driver= allowed= fromCRI=false userns=false problems=1"},
	} {
		kubelet, err := LoadKubelet(nodefiles.New(merge.Node{FS: tree(test.files)}), test.minor, "")
		if got := summary(kubelet); err != nil || got != test.want || kubelet.Found.IsZero() {
			t.Errorf("%s:\n got %s\nwant %s\nerror %v, found at %q", name, got, test.want, err, kubelet.Found)
		}
	}
}

func TestAPipeIsNotOpened(t *testing.T) {
	fsys := fstest.MapFS{"var/lib/kubelet/config.yaml": {Mode: fs.ModeNamedPipe}}
	_, err := LoadKubelet(nodefiles.New(merge.Node{FS: fsys}), "", "")
	if err == nil || !strings.HasPrefix(err.Error(), "var/lib/kubelet/config.yaml: is a pipe") {
		t.Errorf("got %v", err)
	}
}

func TestParseMinor(t *testing.T) {
	for text, want := range map[string]Minor{
		"1.34": 34, "v1.29.3": 29, "1.33.4+k3s1": 33, "1.30-eks": 30, "34": 0,
		"2.1": 0, "1.x": 0, "latest": 0,
	} {
		if got, err := ParseMinor(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
