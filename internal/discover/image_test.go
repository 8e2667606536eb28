package discover

import (
	"testing"

	"ctrdlint/internal/host"
	"ctrdlint/internal/testing/fixture"
)

func TestTheReleaseIsThatOfTheProgramThatTheUnitStarts(t *testing.T) {
	// The Go linker puts a program's build information between these marks.
	program := func(version string) string {
		return "\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6" +
			"path\texample\nmod\tgithub.com/containerd/containerd/v2\tv" + version + "\t\n" +
			"\xf9\x32\x43\x31\x86\x18\x20\x72\x00\x82\x42\x10\x41\x16\xd8\xf2"
	}
	dir := fixture.Files{
		"etc/containerd/config.toml":            criConfig,
		"etc/systemd/system/containerd.service": "[Service]\nExecStart=/srv/runtime/containerd\n",
		"srv/runtime/containerd":                program("2.2.1"),
		"usr/bin/containerd":                    program("2.0.4"),
	}.Write(t)
	node := load(t, host.At(dir, nil), Options{Complete: true}).Targets[0]
	if got := node.Releases[0].String(); got != "2.2.1" {
		t.Errorf("got %s, %s", got, node.Why)
	}
}
