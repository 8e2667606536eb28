package reference

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge/release"
)

// sample is a file, and whether the schema of a release takes it.
type sample struct {
	name, release string
	file          File
	valid         bool
	text          string
}

const (
	oldCRI  = `[plugins."io.containerd.grpc.v1.cri"`
	runtime = `[plugins."io.containerd.cri.v1.runtime"`
	mirror  = "[host.\"https://mirror.example.com\"]\n"
)

func samples() []sample {
	all := []sample{
		{"misspelt key", "2.2", Config, false, "version = 3\n" + runtime + "]\nenable_selinx = true"},
		{"misspelt plugin", "2.2", Config, false, "[plugins.\"io.containerd.cri.v1.runtme\"]"},
		{"plugin with no settings", "2.2", Config, true, "[plugins.\"io.containerd.grpc.v1.version\"]"},
		{"snapshotter of a distribution", "2.2", Config, true, "[plugins.\"io.containerd.snapshotter.v1.stargz\"]\na = 1"},
		{"harmless relic", "1.7", Config, true, "subreaper = true"},
		{"short name that is taken for another plugin", "2.2", Config, false, "[plugins.nri]\ndisable = false"},
		{"empty table of 1.x", "2.2", Config, true, oldCRI + ".containerd.default_runtime]\nruntime_type = \"\""},
		{"filled table of 1.x", "2.2", Config, false, oldCRI + ".containerd.default_runtime]\nruntime_type = \"a\""},
		{"filled table on 1.x", "1.7", Config, true, oldCRI + ".containerd.default_runtime]\nruntime_type = \"a\""},
		{"wrong type", "2.2", Config, false, `oom_score = "1"`},
		{"integer for a float", "2.2", Config, true, "[plugins.\"io.containerd.gc.v1.scheduler\"]\npause_threshold = 0"},
		{"duration", "2.2", Config, true, oldCRI + "]\nstream_idle_timeout = \"1h30m\""},
		{"duration with no unit", "2.2", Config, false, oldCRI + "]\nstream_idle_timeout = \"30\""},
		{"value that is not listed", "2.2", Config, false, "[debug]\nformat = \"yaml\""},
		{"value that is only not offered", "2.2", Config, true, "[debug]\nlevel = \"warning\""},
		{"newer version", "1.7", Config, false, "version = 3"},
		{"newer key", "1.7", Config, false, "version = 2\n" + oldCRI + ".cni]\nbin_dirs = []"},
		{"removed key", "2.2", Config, false, "version = 2\n" + oldCRI + "]\nsystemd_cgroup = true"},
		{"old name in its version", "2.2", Config, true, "version = 2\n" + oldCRI + "]\nsandbox_image = \"a\""},
		{"old name in a new version", "2.2", Config, false, "version = 3\n" + oldCRI + "]\nsandbox_image = \"a\""},
		{"old name in a drop-in", "2.2", Config, true, oldCRI + "]\nsandbox_image = \"a\""},
		{"new name in an old version", "2.2", Config, true, "version = 2\n" + runtime + "]\nenable_selinux = true"},
		{"short name", "1.7", Config, true, "[plugins.cri]\nsandbox_image = \"a\"\n[plugins.nri]\ndisable = false"},
		{"short name in version 2", "1.7", Config, false, "version = 2\n[plugins.cri]\nsandbox_image = \"a\""},
		{"full name in version 1", "1.7", Config, false, "version = 1\n" + oldCRI + "]\nsandbox_image = \"a\""},
		{"converted key", "2.4", Config, true, "version = 2\n" + oldCRI + ".cni]\nbin_dir = \"/a\""},
		{"converted key in a new version", "2.4", Config, false, "version = 3\n" + runtime + ".cni]\nbin_dir = \"/a\""},
		{"socket in version 3", "2.3", Config, true, "version = 3\n[grpc]\nuid = 1\n[metrics]\naddress = \":1\""},
		{"socket in version 4", "2.3", Config, false, "version = 4\n[grpc]\nuid = 1"},
		{"option of runc", "2.2", Config, true, runtime + ".containerd.runtimes.runc.options]\nSystemdCgroup = true"},
		{"misspelt option of runc", "2.2", Config, false, runtime + ".containerd.runtimes.runc.options]\nSystemCgroup = true"},
		{"misspelt option of a runc shim", "2.2", Config, false, runtime + ".containerd.runtimes.gpu]\n" +
			"runtime_type = \"io.containerd.runc.v2\"\noptions.BinaryNam = \"a\""},
		{"option of another shim", "2.2", Config, true, runtime + ".containerd.runtimes.kata]\n" +
			"runtime_type = \"io.containerd.kata.v2\"\noptions.ConfigPath = \"/a\""},
		{"option of an unknown shim", "2.2", Config, true, runtime + ".containerd.runtimes.kata.options]\nConfigPath = \"/a\""},
		{"hosts", "2.2", Hosts, true, "server = \"https://a\"\nca = \"a.pem\"\n" + mirror + "capabilities = [\"pull\", \"referrers\"]\n" +
			"client = [[\"a\", \"b\"], \"c\"]\nca = [\"a\"]\ndial_timeout = \"1s\"\nheader.x = [\"a\"]\nheader.y = \"b\""},
		{"hosts with a misspelt key", "2.2", Hosts, false, mirror + "skip_verfy = true"},
		{"hosts with a newer key", "1.7", Hosts, false, mirror + "dial_timeout = \"1s\""},
		{"hosts with a newer capability", "1.7", Hosts, false, mirror + "capabilities = [\"referrers\"]"},
		{"hosts with an empty capability", "2.2", Hosts, false, mirror + "capabilities = [\"\"]"},
		{"hosts with a server in a mirror", "2.2", Hosts, false, mirror + "server = \"https://a\""},
		{"hosts with three files in a pair", "2.2", Hosts, false, mirror + "client = [[\"a\", \"b\", \"c\"]]"},
		{"hosts with a key of config.toml", "2.2", Hosts, false, "[plugins]"},
	}
	for _, rel := range release.Lines() {
		all = append(all, sample{"default of " + rel.String(), rel.String(), Config, true, profile.Printed(rel)})
	}
	return all
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	fixture.Must(t, err)
	return data
}

// validator returns a function that says what a release's schema has against a text.
func validator(t *testing.T, file File, rel release.Release) func(text string) error {
	t.Helper()
	asJSON := func(value any) any {
		decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(encode(t, value)))
		fixture.Must(t, err)
		return decoded
	}
	compiler := jsonschema.NewCompiler()
	fixture.Must(t, compiler.AddResource("schema.json", asJSON(Schema(file, rel))))
	schema, err := compiler.Compile("schema.json")
	fixture.Must(t, err)
	return func(text string) error {
		var document map[string]any
		fixture.Must(t, toml.Unmarshal([]byte(text), &document))
		return schema.Validate(asJSON(document))
	}
}

func TestSchema(t *testing.T) {
	validators := map[string]func(string) error{}
	for _, each := range samples() {
		id := each.release + string(each.file)
		if validators[id] == nil {
			validators[id] = validator(t, each.file, named(t, each.release))
		}
		if err := validators[id](each.text); (err == nil) != each.valid {
			t.Errorf("%s: valid should be %t, and the error is %v", each.name, each.valid, err)
		}
	}
}

func TestSchemaTakesTheDefaultOfEveryPatch(t *testing.T) {
	previous := ""
	for _, rel := range everyRelease() {
		if text := profile.Printed(rel); text != previous {
			previous = text
			if err := validator(t, Config, rel)(text); err != nil {
				t.Errorf("%s: %v", rel, err)
			}
		}
	}
}

func TestSchemaMarksDeprecatedKeysOnlyWhereTheyAre(t *testing.T) {
	for name, want := range map[string]any{"1.7.0": nil, "1.7.9": true} {
		key := Schema(Config, named(t, name))["properties"].(object)["plugin_dir"].(object)
		if key["deprecated"] != want || key["default"] != "" {
			t.Errorf("%s: %v", name, key)
		}
	}
}
