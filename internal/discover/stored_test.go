package discover

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/pin"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge/release"
)

func git(tb testing.TB, dir string, args ...string) {
	tb.Helper()
	command := exec.Command("git", args...)
	command.Dir = dir
	fixture.Must(tb, command.Run())
}

func TestDiscoveryIsTheSameInAndOutOfGit(t *testing.T) {
	dir := fixture.Files{
		settings.FileName: `exclude = "docs"`,
		".gitignore":      "/out\n*.local.toml\n!keep.local.toml\ncache/\n",

		"image/etc/containerd/config.toml":          "whatever it holds",
		"image/etc/containerd/conf.d/a.toml":        criConfig,
		"image/etc/containerd/certs.d/x/hosts.toml": "",
		"profile/etc/containerd/conf.d/b.toml":      "typo = 1",
		"sysext/usr/share/containerd/config.toml":   criConfig,
		"role/a-imported.toml":                      criConfig,
		"role/main.toml":                            "imports = [\"a-imported.toml\"]\noom_score = 1",
		"role/keep.local.toml":                      criConfig,
		"hack/containerd.toml":                      "version = 2\n[debug]\nlevel = \"info\"",
		"mirrors/certs.d/docker.io/hosts.toml":      "",
		"numbered/10-a.toml":                        criConfig,
		"numbered/20-b.toml":                        criConfig,
		"quoted/config.toml.j2":                     criConfig + "sandbox_image = \"{{ pause }}\"",

		"jinja/config.toml":                  criConfig + "{% if x %}",
		"k3s/containerd/config.toml.tmpl":    `{{ template "base" . }}`,
		"containerd-stargz-grpc/config.toml": "debug = true\nmetrics_address = \"x\"\n[cri_keychain]",
		"docs/example.toml":                  criConfig,
		"pkg/testdata/golden.toml":           criConfig,
		"link/containerd.toml":               "-> ../hack/containerd.toml",

		"buildkit/buildkitd.toml": "root = \"/x\"\n[grpc]\n[worker.containerd]\nenabled = true",
		"releases/v1.toml":        "notes = \"\"\"\n" + criConfig + "\"\"\"",
		"netlify.toml":            "[[plugins]]\npackage = \"x\"",
		"out/config.toml":         criConfig,
		"role/mine.local.toml":    criConfig,
		"role/cache/config.toml":  criConfig,
	}.Write(t)
	for _, inGit := range []bool{false, true} {
		if inGit {
			git(t, dir, "init", "-q")
		}
		found := load(t, host.At(dir, nil), Options{})
		var names []string
		for _, target := range found.Targets {
			names = append(names, target.Name)
		}
		fixture.Equal(t, names, []string{
			"hack/containerd.toml", "image", "jinja/config.toml", "mirrors/certs.d", "numbered",
			"profile/etc/containerd/conf.d", "role/keep.local.toml", "role/main.toml",
			"sysext/usr/share/containerd/config.toml", "k3s/containerd/config.toml.tmpl", "quoted/config.toml.j2",
		})
		fixture.Equal(t, found.Skipped, []Skipped{
			{"containerd-stargz-grpc/config.toml", "not recognised as containerd's", Irrelevant},
			{"docs/example.toml", "excluded in .ctrdlint.toml", Excluded},
			{"link/containerd.toml", "is a link, which discovery does not follow", NotChecked},
			{"pkg/testdata/golden.toml", "lies in testdata/", Excluded},
		})
	}
}

func TestAssumedVersion(t *testing.T) {
	const images = "[plugins.\"io.containerd.cri.v1.images\"]"
	for _, c := range []struct {
		fragments, release string
		want               int
	}{
		{"oom_score = 1", "2", 2},
		{"[plugins.cri]", "1.7", 1},
		{images, "2", 3},
		{images, "1.7", 2},
		{"version = 2|version = 3 # newer", "2", 3},
		{"version = 99", "2.1", 3},
	} {
		var outlines []recognize.Outline
		for fragment := range strings.SplitSeq(c.fragments, "|") {
			outlines = append(outlines, recognize.Scan([]byte(fragment)))
		}
		rel, err := release.Parse(c.release)
		fixture.Must(t, err)
		if got := assumedVersion(outlines, []release.Release{rel}); got != c.want {
			t.Errorf("%q on %s: got %d, want %d", c.fragments, c.release, got, c.want)
		}
	}
}

func FuzzSniff(f *testing.F) {
	f.Add(criConfig)
	f.Add("[[\n[\"\n=\n.=\n\xff\xfev\x00")
	f.Fuzz(func(t *testing.T, text string) {
		if found := recognize.Scan([]byte(text)); len(pin.SeriesFor(found.Version)) == 0 || found.IsContainerds("") && found.IsForeign() {
			t.Errorf("%+v cannot be checked", found)
		}
	})
}

// BenchmarkDiscovery searches a repository of 100,000 files, a hundredth of them TOML,
// and reports its time as a multiple of git's own listing.
func BenchmarkDiscovery(b *testing.B) {
	repo := fixture.Files{"image/etc/containerd/config.toml": criConfig}
	for i := range 100_000 {
		if name := fmt.Sprintf("src/%d/%d/f%d", i/1000, i/50, i); i%100 == 0 {
			repo[name+".toml"] = "[tool]\nname = \"x\"\n"
		} else {
			repo[name+".go"] = ""
		}
	}
	dir := repo.Write(b)
	git(b, dir, "init", "-q")
	git(b, dir, "add", ".")
	var listing, discovery time.Duration
	for b.Loop() {
		start := time.Now()
		git(b, dir, "ls-files", "--cached", "--others", "--exclude-standard")
		listed := time.Now()
		load(b, host.At(dir, nil), Options{})
		listing, discovery = listing+listed.Sub(start), discovery+time.Since(listed)
	}
	b.ReportMetric(float64(discovery)/float64(listing), "times-git")
}

const criConfig = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n"

func load(tb testing.TB, ws *snapshot.Snapshot, options Options) *Set {
	tb.Helper()
	found, err := Load(tb.Context(), ws, nil, options)
	fixture.Must(tb, err)
	return found
}

func TestAScriptThatIsTooLargeIsListed(t *testing.T) {
	padding := strings.Repeat("# padding\n", nodefs.MaxFileSize/8)
	dir := fixture.Files{
		"node/config.toml": criConfig,
		"install.sh":       "containerd config default >/etc/containerd/config.toml\n" + padding,
		"other.sh":         "systemctl restart containerd\n" + padding,
	}.Write(t)
	skipped := load(t, host.At(dir, nil), Options{}).Skipped
	if len(skipped) != 1 || skipped[0] != (Skipped{"install.sh", nodefs.ErrTooLarge.Error(), NotChecked}) {
		t.Errorf("got %v", skipped)
	}
}
