package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// surface is all that a program may rely on, one name a line.
type surface map[string]bool

func (s surface) addf(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

// TestReleasedNamesRemain holds the product to testdata/released.txt, which lists what the released commit offers.
// That file only ever gains lines.
func TestReleasedNamesRemain(t *testing.T) {
	released, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	current := currentSurface(t)
	for line := range strings.Lines(string(released)) {
		if name := strings.TrimSpace(line); !current[name] {
			t.Errorf("released, and now gone or changed: %s", name)
		}
	}
}

func currentSurface(t *testing.T) surface {
	t.Helper()
	s := surface{}
	root := newRootCommand(&app{colorMode: newChoice("auto", "always", "never")})
	for _, command := range append(root.Commands(), root) {
		s.addCommand(command)
	}
	for _, id := range ruleIDs() {
		s.addf("rule %s", id)
	}
	for _, name := range []string{"merge", "merge/release", "merge/source", "lint", "rules"} {
		s.addPackage(t, "ctrdlint/"+name)
	}
	s.addJSONFields(t)
	return s
}

func (s surface) addCommand(command *cobra.Command) {
	s.addf("command %s", command.Name())
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		s.addf("flag %s --%s", command.Name(), flag.Name)
		if values, ok := flag.Value.(*choice); ok {
			for _, word := range values.words {
				s.addf("flag %s --%s=%s", command.Name(), flag.Name, word)
			}
		}
	})
}

func (s surface) addPackage(t *testing.T, path string) {
	t.Helper()
	compiled := func(path string) (io.ReadCloser, error) {
		name, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(name)))
	}
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", compiled).Import(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.Scope().Names() {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.TypeName:
			s.addType(path+"."+name, object)
		case *types.Const:
			if object.Exported() {
				s.addf("go %s.%s %s = %s", path, name, spell(object.Type()), object.Val().ExactString())
			}
		default:
			s.addMember(path, object)
		}
	}
}

func (s surface) addType(name string, object *types.TypeName) {
	if !object.Exported() {
		return
	}
	s.addf("go %s comparable=%t", name, types.Comparable(object.Type()))
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		s.addMember(name, method.Obj())
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			s.addMember(name, field)
		}
	}
}

func (s surface) addMember(owner string, object types.Object) {
	if object.Exported() {
		s.addf("go %s.%s %s", owner, object.Name(), spell(object.Type()))
	}
}

// spell leaves out the names of packages and parameters, which may change.
func spell(goType types.Type) string {
	signature, ok := goType.(*types.Signature)
	if !ok {
		return types.TypeString(goType, func(*types.Package) string { return "" })
	}
	list := func(tuple *types.Tuple) string {
		var spelled []string
		for variable := range tuple.Variables() {
			spelled = append(spelled, spell(variable.Type()))
		}
		return "(" + strings.Join(spelled, ", ") + ")"
	}
	return "func" + list(signature.Params()) + " " + list(signature.Results())
}

// addJSONFields runs each command of testdata/json.txtar on the files there.
func (s surface) addJSONFields(t *testing.T) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/json.txtar")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := txtar.Write(archive, "."); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(archive.Comment)) {
		args := append(strings.Fields(line), "--format", "json")
		var stdout, stderr bytes.Buffer
		Main(args, strings.NewReader(""), &stdout, &stderr)
		var document any
		if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
			t.Fatalf("ctrdlint %s: %v: %s", args, err, &stderr)
		}
		s.addFields("json "+args[0]+" ", document)
	}
}

func (s surface) addFields(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			s.addf("%s.%s", path, name)
			s.addFields(path+"."+name, member)
		}
	case []any:
		for _, item := range value {
			s.addFields(path+"[]", item)
		}
	}
}
