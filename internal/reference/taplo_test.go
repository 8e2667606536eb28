//go:build external

package reference

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ctrdlint/internal/testing/fixture"
)

func TestTaploAgreesWithTheSchema(t *testing.T) {
	for _, each := range samples() {
		dir := t.TempDir()
		schema, file := filepath.Join(dir, "schema.json"), filepath.Join(dir, string(each.file))
		fixture.Must(t, os.WriteFile(schema, encode(t, Schema(each.file, named(t, each.release))), 0o600))
		fixture.Must(t, os.WriteFile(file, []byte("#:schema ./schema.json\n"+each.text+"\n"), 0o600))
		output, err := exec.Command("taplo", "lint", "--no-auto-config", file).CombinedOutput()
		if refused := strings.Contains(string(output), "┌─ "+file); refused == each.valid || (err == nil) != each.valid {
			t.Errorf("%s: valid should be %t: %v\n%s", each.name, each.valid, err, output)
		}
	}
}
