//go:build external

package integration

import "testing"

func TestPreCommitHook(t *testing.T) {
	sh := newShell(t)
	sh.publish()
	sh.imageRepository()
	// pre-commit gives the build a GOPATH of its own, and with it an empty module cache.
	const setUp = `export PRE_COMMIT_HOME=$TOP/cache GOMODCACHE=$(go env GOMODCACHE)` + "\n"

	sh.expect(0, setUp+`
		printf 'repos:\n- repo: file://%s\n  rev: v1.2.3\n  hooks:\n  - id: ctrdlint\n' "$TOP/ctrdlint" >.pre-commit-config.yaml
		pre-commit install
		commit hook`, "Passed")
	sh.expect(1, setUp+addBadDropIn+`commit mirror`, "Failed", "error[plugin-replaced]", "zz-registry.toml:2")
	sh.expect(1, setUp+`
		git reset -q --hard
		git rm -q rootfs/etc/containerd/conf.d/99-nvidia.toml
		commit 'only a deletion'`, "Failed", "error[required-handler-missing]")
	sh.expect(0, `test "$(git log -1 --format=%s)" = hook`)
	sh.expect(0, setUp+`pre-commit install --hook-type post-checkout; git checkout -b still-broken`)
}
