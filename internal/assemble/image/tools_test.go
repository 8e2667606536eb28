//go:build external && linux

package image_test

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/image"
	"ctrdlint/internal/cli"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/oracle"
)

// run runs commands whose words hold no spaces.
func run(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		words := strings.Fields(command)
		if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
	}
}

func expect(t *testing.T, args string, wantCode int, wants ...string) {
	t.Helper()
	var output bytes.Buffer
	code := cli.Main(strings.Fields(args), strings.NewReader(""), &output, &output)
	for _, want := range wants {
		if code != wantCode || !strings.Contains(output.String(), want) {
			t.Errorf("ctrdlint %s exits %d, want %d and %q:\n%s", args, code, wantCode, want, &output)
		}
	}
}

func TestImagesOfOtherTools(t *testing.T) {
	const (
		root   = "version = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"
		broken = "version = 2\n[debug]\nlevle = \"debug\"\n"
	)
	binaries := oracle.Binaries(t)
	binary := binaries[len(binaries)-1]
	t.Chdir(fixture.Files{
		"base/etc/containerd/config.toml":      root,
		"base/etc/containerd/conf.d/gone.toml": "not TOML",
		"base/usr/bin/.keep":                   "",
		"base/bin":                             "-> usr/bin",
		"debug.toml":                           broken,
	}.Write(t))
	const insert, copyImage = "umoci insert --rootless --image layout:old ", "skopeo --insecure-policy copy -q "
	run(t,
		"cp -L "+binary.Path+" base/usr/bin/containerd",
		"umoci init --layout layout",
		"umoci new --image layout:old",
		insert+"base /",
		insert+"--whiteout /etc/containerd/conf.d/gone.toml",
		insert+"--tag new debug.toml /etc/containerd/conf.d/debug.toml",
		copyImage+"oci:layout:old docker-archive:old.tar",
		copyImage+"oci:layout:new docker-archive:new.tar:example.com/node:new",
		copyImage+"oci:layout:new oci-archive:oci.tar",
		copyImage+"--dest-compress --dest-compress-format zstd docker-archive:new.tar oci:zstd",
		"zstd -q -1 new.tar",
		"cp debug.toml base/etc/containerd/conf.d/gone.toml",
		"tar -C base --zstd -cf root.tar.zst .",
	)
	for _, name := range []string{"layout:new", "new.tar", "new.tar.zst", "oci.tar", "zstd"} {
		expect(t, "check "+name, 1, "[layer 3]/etc/containerd/conf.d/debug.toml:3", "levle", "containerd "+binary.Name)
	}
	expect(t, "check root.tar.zst", 1, "root.tar.zst/etc/containerd/conf.d/gone.toml:3", "containerd "+binary.Name)
	expect(t, "check old.tar", 0, "containerd "+binary.Name)
	expect(t, "check layout", 2, `holds 2 images`)
	expect(t, "diff old.tar new.tar", 0, "new.tar[layer 3]/etc/containerd/conf.d/debug.toml:3")
	fixture.Must(t, os.Truncate("new.tar", 1<<20))
	expect(t, "check new.tar", 2, "new.tar: ends too early")
}

func TestReleaseOfEveryOracle(t *testing.T) {
	for _, binary := range oracle.Binaries(t) {
		root := fixture.Files{"usr/local/bin/.keep": ""}.Write(t)
		run(t, "cp -L "+binary.Path+" "+root+"/usr/local/bin/containerd")
		found, _ := image.FindRelease(os.DirFS(root), "")
		// A distribution's build states no version. Its package database does.
		_, err := os.Stat("../../../fixtures/oracle/" + binary.Name)
		if err == nil && !strings.HasPrefix(strings.TrimPrefix(found.Version, "v"), binary.Name) {
			t.Errorf("%s: got %+v", binary.Name, found)
		}
	}
}

func TestReleaseInTheDatabaseOfRPM(t *testing.T) {
	const spec = "Name: containerd.io\nVersion: %{number}\nRelease: 3.1\nSummary: x\nLicense: x\nBuildArch: noarch\n" +
		"%description\nx\n%files\n"
	dir := fixture.Files{"a.spec": spec}.Write(t)
	for upgrades, version := range []string{"1.7.27", "2.1.4"} {
		build := exec.Command("rpmbuild", "-bb", "-D", "_topdir "+dir, "-D", "number "+version, dir+"/a.spec")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("rpmbuild: %v\n%s", err, output)
		}
		built := dir + "/RPMS/noarch/containerd.io-" + version + "-3.1.noarch.rpm"
		run(t, "rpm --dbpath "+dir+"/var/lib/rpm --justdb --nodeps -U "+built)
		// After an upgrade a freed page may hold the old header. That may give no answer, but never the old one.
		found, ok := image.FindRelease(os.DirFS(dir), "")
		if found.Version != version && (ok || upgrades == 0) {
			t.Errorf("got %+v, want %s", found, version)
		}
	}
}
