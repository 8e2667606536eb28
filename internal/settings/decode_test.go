package settings

import (
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func FuzzDecodeSettings(f *testing.F) {
	f.Add("version = 1\n[[target]]\nname = \"a\"\nlayers = \"b\"\nexpect.a.\"*\" = [1]\n[owners]\nx = [\"y\"]")
	f.Add("target = [{ files = { a = 1 } }, 2]")
	f.Add("\xff\xfea")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := decode(&source.File{Name: FileName, Data: []byte(text)}, &settingsFile{})
		if err != nil && !strings.HasPrefix(err.Error(), FileName) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
