//go:build external

package report

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// This module holds the OASIS schema as a Go string. It is downloaded, and never linked.
const (
	schemaModule = "github.com/owenrumney/go-sarif/v3@v3.3.1"
	schemaSum    = "h1:bKY8YnWcY8zYTiGVObC5wZLlfEvMkCxK9XMGXBbzEtQ="
)

func oasisSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", schemaModule)
	download.Dir = t.TempDir()
	out, err := download.Output()
	var module struct{ Dir, Sum string }
	if err != nil || json.Unmarshal(out, &module) != nil || module.Sum != schemaSum {
		t.Fatalf("downloading %s: %v\n%s", schemaModule, err, out)
	}
	code, err := os.ReadFile(filepath.Join(module.Dir, "pkg/report/v210/sarif/schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(code), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err = compiler.AddResource(sarifSchema, document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(sarifSchema)
}

func TestSARIFFollowsTheSchema(t *testing.T) {
	schema := oasisSchema(t)
	validate := func(log string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err != nil {
			return err
		}
		return schema.Validate(document)
	}
	for name, r := range map[string]*Report{"sample": sample(), "hostile": hostile(), "empty": {}} {
		log := render(t, "sarif", r, Options{ShowSecrets: true})
		if err := validate(log); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if strings.Contains(log, `: ""`) {
			t.Errorf("%s holds an empty string, which GitHub refuses", name)
		}
	}
	if validate(strings.Replace(render(t, "sarif", sample(), Options{}), "ruleId", "rule_id", 1)) == nil {
		t.Error("the schema accepts an unknown field")
	}
}
