//go:build external && linux

package oracle_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/oracle"
	"ctrdlint/merge"
)

var record = flag.String("record", "", "re-record the defaults, and the cases whose names match this `pattern`")

func emptyNode() fstest.MapFS {
	return fstest.MapFS{"etc/containerd/config.toml": {Data: []byte("version = 2\n")}}
}

// TestProfiles fails when a release's profile and its binary disagree on defaults or plugins.
func TestProfiles(t *testing.T) {
	for _, binary := range oracle.Binaries(t) {
		t.Run(binary.Name, func(t *testing.T) {
			t.Parallel()
			j := newJudge(t, binary)
			if difference := j.compare(tree{{path: "config.toml", version: 2}}); difference != "" {
				t.Error(difference)
			}
			start, err := binary.Boot(emptyNode())
			if err != nil {
				t.Fatal(err)
			}
			known := profile.Of(binary.Release).PluginNames()
			for _, plugin := range slices.Concat(known, start.Tried) {
				if slices.Contains(known, plugin) != slices.Contains(start.Tried, plugin) &&
					!strings.HasSuffix(plugin, ".btrfs") && !slices.Contains(j.lacks, plugin) {
					t.Errorf("only one of the profile and the daemon has the plugin %s", plugin)
				}
			}
		})
	}
}

// TestRecord writes what the binaries make of the conformance cases into their want.json.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("only with -record")
	}
	// A build that lacks plugins does not speak for its release.
	binaries := slices.DeleteFunc(oracle.Binaries(t), func(binary oracle.Binary) bool {
		return len(newJudge(t, binary).lacks) > 0
	})
	for _, binary := range binaries {
		recordDefaults(t, binary)
	}
	for _, c := range fixture.Cases(t, "conformance/*/"+*record+".txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			records := c.Records(t)
			for _, binary := range binaries {
				records = withRecord(records, binary.Name, ask(t, binary, c))
			}
			saveRecords(t, c, records)
		})
	}
}

func recordDefaults(t *testing.T, binary oracle.Binary) {
	t.Helper()
	text, err := binary.Dump(emptyNode())
	if err != nil {
		t.Fatal(err)
	}
	// 1.x lists the file that it read, which is no default.
	text = bytes.Replace(text, []byte(`imports = ["`+merge.DefaultConfig+`"]`), []byte("imports = []"), 1)
	err = os.WriteFile(fixture.Path("conformance/defaults/"+binary.Name+".toml"), text, 0o644)
	if folder := filepath.Join("..", "..", "profile", "releases", binary.Name); err == nil {
		err = os.WriteFile(filepath.Join(folder, "defaults.toml"), text, 0o644)
		if errors.Is(err, os.ErrNotExist) {
			return // Only the newest patch of a line has a folder.
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, binary oracle.Binary, c fixture.Case) fixture.Record {
	t.Helper()
	var answer fixture.Record
	start, err := binary.Boot(c.Tree(""))
	if err == nil {
		answer.Outcome, answer.Reason = new(start.Outcome.String()), start.Reason[:min(len(start.Reason), 200)]
	} else if !errors.Is(err, oracle.ErrNoVerdict) {
		t.Fatal(err)
	}
	j := judge{Binary: binary, t: t}
	theirs, _ := j.dump(c.Tree(""))
	// A dump that the daemon cannot follow is no evidence.
	if theirs == nil || start.Outcome.String() == "exits" && len(j.simulate(c.Tree("")).Faults) > 0 {
		return answer
	}
	defaults := fixture.Defaults(t, binary.Name)
	answer.Set, answer.Unset = map[string]json.RawMessage{}, []string{}
	for key, value := range theirs {
		if defaults[key] != value {
			answer.Set[key] = json.RawMessage(value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if theirs[key] == "" {
			answer.Unset = append(answer.Unset, key)
		}
	}
	return answer
}

// withRecord moves a release to the group whose answer it shares. An outcome that was left to the host stays so.
func withRecord(records []fixture.Record, name string, answer fixture.Record) []fixture.Record {
	gist := func(record fixture.Record) string {
		record.Releases, record.Reason = nil, ""
		text, _ := json.Marshal(record)
		return string(text)
	}
	for i, group := range records {
		if at := slices.Index(group.Releases, name); at >= 0 {
			if group.Outcome == nil {
				answer.Outcome, answer.Reason = nil, ""
			}
			if group.Set == nil && group.Outcome != nil && *group.Outcome == "exits" {
				answer.Set, answer.Unset = nil, nil
			}
			if gist(group) == gist(answer) {
				return records
			}
			records[i].Releases = slices.Delete(group.Releases, at, at+1)
		}
	}
	at := slices.IndexFunc(records, func(group fixture.Record) bool { return gist(group) == gist(answer) })
	if at < 0 {
		at, records = len(records), append(records, answer)
	}
	records[at].Releases = append(records[at].Releases, name)
	return slices.DeleteFunc(records, func(group fixture.Record) bool { return len(group.Releases) == 0 })
}

func saveRecords(t *testing.T, c fixture.Case, records []fixture.Record) {
	t.Helper()
	encode := func(records []fixture.Record) []byte {
		lines := make([][]byte, len(records))
		for i, record := range records {
			var err error
			lines[i], err = json.Marshal(record)
			if err != nil {
				t.Fatal(err)
			}
		}
		return slices.Concat([]byte("[\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]\n"))
	}
	if bytes.Equal(encode(records), encode(c.Records(t))) {
		return
	}
	c.Files = slices.DeleteFunc(c.Files, func(file txtar.File) bool { return file.Name == "want.json" })
	c.Files = append(c.Files, txtar.File{Name: "want.json", Data: encode(records)})
	if err := os.WriteFile(c.Path, txtar.Format(c.Archive), 0o644); err != nil {
		t.Fatal(err)
	}
}
