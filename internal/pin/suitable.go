package pin

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/edits"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// oldestSuitable returns the oldest series among those that the target's files suit best.
func oldestSuitable(node Node) release.Release {
	series := node.Series()
	best, least := series[0], math.MaxInt
	inBranches := namesInBranches(node, best)
	for i, rel := range series {
		count, loads := mismatches(node.Main(rel), rel, inBranches)
		if !loads && i == 0 { // The files are broken, and the check will say how.
			break
		}
		if loads && count < least {
			best, least = rel, count
		}
		if least == 0 {
			break
		}
	}
	return best
}

const certsDir, hostsFile = "/etc/containerd/certs.d", "hosts.toml"

// The weights of the signs that a node was written for another series. An unknown key weighs least, as it may be a typo.
const newerVersionWeight, newerPluginWeight, newerKeyWeight, mismatchWeight = 10_000, 100, 10, 1

// mismatches sums the signs that the target was written for another series: a newer config version, names
// that the series lacks, and edits that match nothing. It reports false if the files do not load.
func mismatches(main merge.Node, rel release.Release, inBranches map[string]merge.Key) (int, bool) {
	known := profile.Of(rel)
	result, err := merge.Simulate(main, rel)
	if err != nil || result.Partial && result.Version <= known.ConfigVersion {
		return 0, false
	}
	sum := 0
	if slices.ContainsFunc(result.Files, func(file *merge.File) bool { return file.Version > known.ConfigVersion }) {
		sum += newerVersionWeight
	}
	sum += mismatchWeight * edits.Misses(plan.Of(main.FS))
	names := ignoredNames(main, result)
	maps.Copy(names, inBranches)
	for _, key := range names {
		sum += weightOfName(key, rel)
	}
	return sum, true
}

// namesInBranches returns the names that a release ignores in the variants beside the main one.
func namesInBranches(node Node, rel release.Release) map[string]merge.Key {
	names := map[string]merge.Key{}
	variants := node.Variants(rel)
	if len(variants) == 1 {
		return names
	}
	ignored := parallel.Map(variants, func(variant merge.Node) map[string]merge.Key {
		result, err := merge.Simulate(variant, rel)
		if err != nil {
			return nil
		}
		return ignoredNames(variant, result)
	})
	for _, each := range ignored[1:] {
		maps.Copy(names, each)
	}
	for name := range ignored[0] { // These may change with the release, and are counted there.
		delete(names, name)
	}
	return names
}

func ignoredNames(node merge.Node, result *merge.Result) map[string]merge.Key {
	names := map[string]merge.Key{}
	for _, name := range ignoredHostKeys(node, result) {
		key := merge.Key{hostsFile, name}
		names[key.String()] = key
	}
	for _, write := range result.Writes {
		if write.Fate == merge.UnknownKey || write.Fate == merge.UnknownPlugin {
			names[write.Key.String()] = write.Key
		}
	}
	return names
}

// ignoredHostKeys returns the keys of the node's hosts files that only later releases know.
func ignoredHostKeys(node merge.Node, result *merge.Result) []string {
	var names []string
	files := nodefiles.New(node)
	root, _, _ := strings.Cut(cri.Of(result).Registry().Get("config_path").Text(), ":")
	for _, nodePath := range files.Glob(cmp.Or(root, certsDir) + "/*/" + hostsFile) {
		file := files.Read(nodePath)
		if file == nil {
			continue
		}
		hosts, err := registry.ParseHosts(file, result.Release)
		if err != nil { // The check reports a file that is past a limit.
			continue
		}
		for _, entry := range hosts.Entries() {
			for _, key := range entry.Unknown {
				names = append(names, key.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isHostKey(name, release.Newest()) })
}

func isHostKey(name string, rel release.Release) bool {
	return slices.Contains(registry.HostKeys(rel), name)
}

func weightOfName(key merge.Key, rel release.Release) int {
	known := profile.Of(rel)
	knows := func(line *profile.Profile) bool { return line.Root.At(keys.In(line.ConfigVersion, key)) != nil }
	isOfHosts := len(key) == 2 && key[0] == hostsFile
	switch {
	case len(key) > 1 && key[0] == "plugins" && keys.VersionOfPlugin(key[1]) > known.ConfigVersion:
		return newerPluginWeight
	case knows(known), isOfHosts && isHostKey(key[1], rel):
		return 0
	case knows(profile.Of(release.Newest())), isOfHosts:
		return newerKeyWeight
	default:
		return mismatchWeight
	}
}
