//go:build external

package integration

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// worksAlone runs bin/ctrdlint where there is no checkout, no Go and no git.
func (s *shell) worksAlone(version string) {
	s.t.Helper()
	s.expect(0, `env -i bin/ctrdlint version`, "ctrdlint "+version)
	s.expect(1, `cp -rT "$SOURCE/fixtures/examples/gpu-incident" node; env -i bin/ctrdlint check --containerd 1.7.27 node`, "plugin-replaced")
}

func TestGoInstall(t *testing.T) {
	sh := newShell(t)
	sh.publish()
	sh.env = append(sh.env, "GOBIN="+filepath.Join(sh.dir, "bin"), "GOFLAGS=-trimpath")

	sh.expect(0, `git clone -q ctrdlint clone; go install -C clone ./cmd/ctrdlint`)
	sh.worksAlone("v1.2.3 ")

	commit := sh.expect(0, `cd clone; touch later; commit later; go install ./cmd/ctrdlint; git rev-parse HEAD`)
	sh.expect(0, `bin/ctrdlint version`, "ctrdlint v1.2.4-0.", commit[:12])

	sh.expect(0, `go install -C clone -buildvcs=false ./cmd/ctrdlint`)
	sh.worksAlone("devel ")

	sh.expect(0, `git -C clone archive --prefix=export/ HEAD | tar -xf -; go install -C export ./cmd/ctrdlint; rm -rf export clone ctrdlint`)
	sh.worksAlone("devel ")
}

func TestReleaseArchives(t *testing.T) {
	sh := newShell(t)
	sh.publish()
	sh.expect(0, `
		cd ctrdlint; git remote add origin https://example.com/owner/ctrdlint.git
		goreleaser release --clean --skip=publish,announce --parallelism 1
		cd dist; sha256sum -c checksums.txt`,
		"ctrdlint_1.2.3_linux_amd64.tar.gz: OK", "ctrdlint_1.2.3_linux_arm64.tar.gz: OK",
		"ctrdlint_1.2.3_darwin_amd64.tar.gz: OK", "ctrdlint_1.2.3_darwin_arm64.tar.gz: OK")
	sh.expect(0, `mkdir bin; tar -C bin -xzf ctrdlint/dist/ctrdlint_1.2.3_`+runtime.GOOS+"_"+runtime.GOARCH+`.tar.gz; rm -rf ctrdlint; ls bin`, "LICENSE")
	sh.worksAlone("v1.2.3 ")

	if runtime.GOOS != "linux" {
		return
	}
	file, err := os.Open(filepath.Join(sh.dir, "bin/ctrdlint"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if binary, err := elf.NewFile(file); err != nil || binary.Section(".interp") != nil {
		t.Errorf("the binary is not static (%v)", err)
	}
}
