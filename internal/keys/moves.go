package keys

import (
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/syntax/tomldoc"
)

// NewestVersion is the newest config version.
const NewestVersion = 4

// The keys of the old CRI table that do not go to the runtime plugin in version 3.
var (
	// ImageKeys go to the images plugin under the same name.
	ImageKeys = []string{
		"registry", "image_decryption", "max_concurrent_downloads",
		"image_pull_progress_timeout", "image_pull_with_sync_fs", "stats_collect_period",
	}
	// SnapshotKeys go there from the `containerd` table.
	SnapshotKeys = []string{"snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"}
	// StreamKeys stay where they are.
	StreamKeys = []string{
		"disable_tcp_service", "stream_server_address", "stream_server_port",
		"stream_idle_timeout", "enable_tls_streaming", "x509_key_pair_streaming",
	}
)

// move says that, from a config version on, whatever lay below one key lies below another.
// A "*" stands for the name of a runtime. The first move that matches a key is the one that counts.
type move struct {
	version  int
	from, to tomldoc.Key
}

// moveIndex holds the moves by the table that they leave, and by the one that they enter.
type moveIndex struct{ from, to map[string][]move }

var moves = sync.OnceValue(func() moveIndex {
	index := moveIndex{map[string][]move{}, map[string][]move{}}
	for _, each := range allMoves() {
		index.from[tableOf(each.from)] = append(index.from[tableOf(each.from)], each)
		index.to[tableOf(each.to)] = append(index.to[tableOf(each.to)], each)
	}
	return index
})

// tableOf returns the plugin that a key belongs to, or else its first name.
func tableOf(key tomldoc.Key) string {
	if len(key) > 1 && key[0] == "plugins" {
		return key[1]
	}
	return key[:min(len(key), 1)].Last()
}

func allMoves() []move {
	plugin := func(names ...string) tomldoc.Key { return tomldoc.Key{"plugins"}.Child(names...) }
	all := []move{
		{3, plugin(CRI, "sandbox_image"), plugin(Images, "pinned_images", "sandbox")},
		{
			3, plugin(CRI, "containerd", "runtimes", "*", "sandbox_mode"),
			plugin(Runtime, "containerd", "runtimes", "*", "sandboxer"),
		},
	}
	for _, name := range ImageKeys {
		all = append(all, move{3, plugin(CRI, name), plugin(Images, name)})
	}
	for _, name := range SnapshotKeys {
		all = append(all, move{3, plugin(CRI, "containerd", name), plugin(Images, name)})
	}
	for _, name := range StreamKeys {
		all = append(all, move{3, plugin(CRI, name), plugin(CRI, name)})
	}
	all = append(all, move{3, plugin(CRI), plugin(Runtime)})
	for _, renamed := range RenamedPlugins {
		all = append(all, move{3, plugin(renamed.Old), plugin(renamed.New)})
	}
	for _, name := range []string{"tcp_address", "tcp_tls_ca", "tcp_tls_cert", "tcp_tls_key", "tcp_tls_common_name"} {
		all = append(all, move{4, tomldoc.Key{"grpc", name}, plugin(GRPCTCP, strings.TrimPrefix(name, "tcp_"))})
	}
	for _, name := range []string{"address", "uid", "gid"} {
		all = append(all, move{4, tomldoc.Key{"debug", name}, plugin(Debug, name)})
	}
	return append(all,
		move{4, tomldoc.Key{"grpc"}, plugin(GRPC)},
		move{4, tomldoc.Key{"ttrpc"}, plugin(TTRPC)},
		move{4, tomldoc.Key{"metrics", "address"}, plugin(Metrics, "address")},
		move{4, tomldoc.Key{"metrics", "grpc_histogram"}, plugin(Prometheus, "grpc_histogram")},
	)
}

// Newest returns a key's name in the newest config version, whichever version it comes from.
// Keys that change their type as well (cni.bin_dir, sched_core) keep their own name; NewestForm converts those.
func Newest(key tomldoc.Key) tomldoc.Key {
	if len(key) > 1 && key[0] == "plugins" && !strings.Contains(key[1], ".") {
		key = tomldoc.Key{"plugins", FullName(key[1])}.Child(key[2:]...)
	}
	for _, each := range moves().from[tableOf(key)] {
		if moved, ok := rewrite(key, each.from, each.to); ok {
			return moved
		}
	}
	return key
}

// In returns a key's name in a config version. A key that has no counterpart there keeps its newest name.
func In(version int, key tomldoc.Key) tomldoc.Key {
	key = Newest(key)
	for _, each := range moves().to[tableOf(key)] {
		if each.version <= version {
			continue
		}
		if moved, ok := rewrite(key, each.to, each.from); ok && slices.Equal(Newest(moved), key) {
			key = moved
			break
		}
	}
	if version == 1 && len(key) > 1 && key[0] == "plugins" {
		return tomldoc.Key{"plugins", ShortName(key[1])}.Child(key[2:]...)
	}
	return key
}

func rewrite(key, from, to tomldoc.Key) (tomldoc.Key, bool) {
	if len(key) < len(from) {
		return nil, false
	}
	// Moves differ most at their ends.
	for i, name := range slices.Backward(from) {
		if name != key[i] && name != "*" {
			return nil, false
		}
	}
	moved := to.Child(key[len(from):]...)
	if at := slices.Index(to, "*"); at >= 0 {
		moved[at] = key[slices.Index(from, "*")]
	}
	return moved, true
}

// Short spells a key for people: without its plugin, and without the tables that every runtime shares.
func Short(key tomldoc.Key) string {
	if len(key) > 2 && key[0] == "plugins" {
		switch key[1] {
		case CRI, Runtime, Images, "cri":
			key = key[2:]
			if len(key) > 1 && key[0] == "containerd" {
				key = key[1:]
			}
		default:
			key = tomldoc.Key{ShortName(key[1])}.Child(key[2:]...)
		}
	}
	return key.String()
}
