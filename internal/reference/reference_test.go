package reference

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge/keypath"
	"ctrdlint/merge/release"
)

func named(t *testing.T, name string) release.Release {
	t.Helper()
	rel, err := release.Parse(name)
	fixture.Must(t, err)
	return rel
}

func TestEveryKeyOfEveryReleaseHasAnEntry(t *testing.T) {
	missing := map[string]bool{}
	for _, rel := range everyRelease() {
		want := func(file File, key keypath.Key) {
			entry := lookup(file, key)
			if entry != nil {
				if _, has := entry.On(rel); has {
					return
				}
			}
			if name := nameOf(file, keys.Newest(key)); !missing[name] {
				missing[name] = true
				t.Errorf("containerd %s has %s; describe it in internal/reference/%s", rel, name, file)
			}
		}
		var walk func(key keypath.Key, field *profile.Field)
		walk = func(key keypath.Key, field *profile.Field) {
			if len(key) > 0 && !isInert(field) {
				want(Config, key)
			}
			members := field.Members
			if field.Name == "options" {
				members = profile.Of(rel).RuncOptions.Members
			} else if field.Kind != profile.Struct && field.Name != "timeouts" {
				members = nil
			}
			for _, member := range members {
				walk(key.Child(member.Name), member)
			}
			if field.Elem != nil && field.Kind != profile.Struct {
				walk(key.Child(Any), field.Elem)
			}
		}
		walk(nil, profile.Of(rel).Root)
		for _, name := range registry.HostKeys(rel) {
			want(Hosts, keypath.Key{name})
			want(Hosts, keypath.Key{"host", Any, name})
		}
	}
}

func TestEntriesAreShortAndInUse(t *testing.T) {
	for _, entry := range Entries() {
		if !strings.HasSuffix(entry.Meaning, ".") || strings.Count(entry.Meaning, ". ") > 2 {
			t.Errorf("%s: %q", entry.Key, entry.Meaning)
		}
		if len(entry.Releases()) == 0 && !entry.isShared {
			t.Errorf("no release has %s", entry.Key)
		}
		if values, _ := entry.Values(named(t, "2.3")); entry.facts.From != "" && len(values) == 0 {
			t.Errorf("%s takes its values from %q, which has none", entry.Key, entry.facts.From)
		}
	}
}

func TestFind(t *testing.T) {
	const runtimes = `plugins."io.containerd.cri.v1.runtime".containerd.runtimes`
	for query, want := range map[string][]string{
		"sandbox_image":                         {`plugins."io.containerd.cri.v1.images".pinned_images.sandbox`},
		"pinned_images.sandbox":                 {`plugins."io.containerd.cri.v1.images".pinned_images.sandbox`},
		"systemdcgroup":                         {runtimes + ".*.options.SystemdCgroup"},
		"runtimes.nvidia.options.SystemdCgroup": {runtimes + ".*.options.SystemdCgroup"},
		"runc.runtime_type":                     {runtimes + ".*.runtime_type"},
		"runtimes.nvidia":                       {runtimes + ".*"},
		"Root":                                  {runtimes + ".*.options.Root"},
		"root":                                  {"root"},
		"zfs.root_path":                         {`plugins."io.containerd.snapshotter.v1.zfs".root_path`},
		"grpc.tcp_address":                      {`plugins."io.containerd.server.v1.grpc-tcp".address`},
		"skip_verify":                           {"host.*.skip_verify"},
		`mirrors."docker.io".endpoint`:          {`plugins."io.containerd.cri.v1.images".registry.mirrors.*.endpoint`},
		"io.containerd.grpc.v1.cri":             {`plugins."io.containerd.cri.v1.runtime"`, `plugins."io.containerd.grpc.v1.cri"`},
		"no_such_key":                           nil,
		"cni.endpoint":                          nil,
		"a = b":                                 nil,
	} {
		var got []string
		for _, entry := range Find(query) {
			got = append(got, Spell(entry.Key))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestCards(t *testing.T) {
	for _, each := range []struct{ query, release, want string }{
		{"cni.bin_dir", "1.7", `plugins."io.containerd.grpc.v1.cri".cni.bin_dir
file: config.toml
type: string
default: "/opt/cni/bin"
: "" in 2.1 to 2.3
releases: 1.6 to 2.3
deprecated: in 2.1 to 2.3; list the directory in bin_dirs
in versions 3 to 4: plugins."io.containerd.cri.v1.runtime".cni.bin_dir`},
		{"disable_cgroup", "2.1.4", `plugins."io.containerd.grpc.v1.cri".disable_cgroup
file: config.toml
type: boolean
default: false
releases: 1.6 to 1.7; containerd 2.1.4 does not have it
deprecated: there is no equivalent`},
		{"host.*.capabilities", "2.1", `host.*.capabilities
file: hosts.toml
type: array of strings
values: one of "pull", "resolve", "push"
releases: all`},
		{"dial_timeout", "2.2", `host.*.dial_timeout
file: hosts.toml
type: duration
default: "30s"
releases: 2.0.7 and later`},
		{"sandbox_mode", "2.2", `plugins."io.containerd.cri.v1.runtime".containerd.runtimes.*.sandboxer
file: config.toml
type: string
values: such as "podsandbox", "shim"
default: ""
releases: 1.7 and later
in version 2: plugins."io.containerd.grpc.v1.cri".containerd.runtimes.*.sandbox_mode`},
		{"version", "1.7", "version\nfile: config.toml\ntype: integer\nvalues: one of 1, 2\nreleases: all"},
	} {
		card := Find(each.query)[0].Card(named(t, each.release))
		got := []string{card.Name}
		for _, fact := range card.Facts {
			got = append(got, fact.Label+": "+strings.ReplaceAll(fact.Text, "`", ""))
		}
		if diff := cmp.Diff(each.want, strings.Join(got, "\n")); diff != "" {
			t.Errorf("%s on %s (-want +got):\n%s", each.query, each.release, diff)
		}
	}
}

func TestSpellingOfReleases(t *testing.T) {
	for span, want := range map[profile.Range]string{
		"1.6+":                   "all",
		"2.1+":                   "2.1 and later",
		"1.7":                    "1.7",
		"1.7.0":                  "1.7.0",
		"1.7.0-1.7.9":            "1.7.0 to 1.7.9",
		"1.6.29-1.6, 1.7.14-2.0": "1.6.29 to 1.6.39, 1.7.14 to 2.0",
	} {
		releases := slices.DeleteFunc(slices.Clone(everyRelease()), func(rel release.Release) bool { return !span.Has(rel) })
		if got := spell(releases); got != want {
			t.Errorf("%s: got %q, want %q", span, got, want)
		}
	}
}

func TestSearch(t *testing.T) {
	for query, want := range map[string][]string{
		"Sandbox_Image":   {"sandbox"},
		"hosts.toml dial": {"dial_timeout"},
		"bin_dir":         {"bin_dir", "bin_dirs", "bin_dir"},
		"x509":            {"x509_key_pair_streaming", "tls_cert_file", "tls_key_file", "enable_tls_streaming"},
		"pause container": {"sandbox", "sandboxer", "disable_pause_image_pull", "pause_threshold"},
		"pause reboot":    nil,
	} {
		var got []string
		for _, entry := range Search(query) {
			got = append(got, entry.Key.Last())
		}
		fixture.Equal(t, got, want)
	}
}

func TestMembers(t *testing.T) {
	for query, want := range map[string]string{
		"registry.mirrors": "endpoint", "unpack_config": "differ platform snapshotter", "root": "", "default_validator": "",
	} {
		if got := strings.Join(Find(query)[0].Members(named(t, "1.7")), " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestPage(t *testing.T) {
	page := Page()
	for text, want := range map[string]int{
		"\n| `SystemdCgroup` | boolean | `false` | all | Has systemd": 1,
		"\n| `override_path` |": 2,
		"Up to version 2 it is `plugins.\"io.containerd.grpc.v1.cri\".sandbox_image`. |\n":                                  1,
		"Up to version 2 it is `plugins.\"io.containerd.grpc.v1.cri\".cni`.\n":                                              1,
		"`plugins.\"io.containerd.grpc.v1.cri\".cni.conf_dir`":                                                              0,
		"| boolean | `false` in 1.7; `true` in 2.0 to 2.3 | 1.7 to 2.3 | Lets containers ask":                               1,
		"use config_path and hosts.toml files":                                                                              1,
		"Deprecated: in 2.1 to 2.3; list the directory in bin_dirs. |":                                                      1,
		"The old io.containerd.runtime.v1.linux runtime. Nothing here affects io.containerd.runc.v2. Releases: 1.6 to 1.7.": 1,
		"Values: one of `\"text\"`, `\"json\"`. |":                                                                          1,
		"Releases: all": 0,
	} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("the page has %q %d times, want %d", text, got, want)
		}
	}
}
