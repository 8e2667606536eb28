// Mutate measures whether the tests notice a dropped condition. It takes a seeded sample of the conditions in
// some packages, makes each in turn always true or always false, and runs the tests. No file is changed.
//
//	go run ./internal/testing/mutate -seed 1 -count 60 ./internal/assemble/...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// mutant is a condition that is given one value for good.
type mutant struct {
	start, end token.Position
	value      bool
}

func main() {
	seed := flag.Uint64("seed", 1, "chooses the sample")
	count := flag.Int("count", 60, "the size of the sample")
	wider := flag.String("then", "./internal/assemble/... ./internal/cli ./internal/discover",
		"the packages to test if a mutant's own does not notice it")
	flag.Parse()
	mutants, err := mutantsIn(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	random.Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
	sample, noticed := mutants[:min(*count, len(mutants))], 0
	for _, each := range sample {
		isNoticed, err := each.isNoticed(strings.Fields(*wider))
		switch {
		case err != nil:
			log.Fatal(err)
		case isNoticed:
			noticed++
		default:
			fmt.Fprintf(os.Stdout, "%s: no test notices if this is always %t\n", each.start, each.value)
		}
	}
	fmt.Fprintf(os.Stdout, "noticed %d of %d, out of %d conditions\n", noticed, len(sample), len(mutants))
}

// mutantsIn returns one mutant for each `if`, and for each operand of && and ||.
func mutantsIn(packages []string) ([]mutant, error) {
	const format = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	listing, err := exec.Command("go", append([]string{"list", "-f", format}, packages...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var mutants []mutant
	files := token.NewFileSet()
	add := func(condition ast.Expr, value bool) {
		if joined, ok := ast.Unparen(condition).(*ast.BinaryExpr); !ok || joined.Op != token.LAND && joined.Op != token.LOR {
			mutants = append(mutants, mutant{files.Position(condition.Pos()), files.Position(condition.End()), value})
		}
	}
	for name := range strings.FieldsSeq(string(listing)) {
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.IfStmt:
				add(node.Cond, false)
			case *ast.BinaryExpr:
				if node.Op == token.LAND || node.Op == token.LOR {
					add(node.X, node.Op == token.LAND)
					add(node.Y, node.Op == token.LAND)
				}
			}
		}
	}
	return mutants, nil
}

// isNoticed reports whether the tests of the mutant's package, or else those of some others, fail or hang.
func (m mutant) isNoticed(wider []string) (bool, error) {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlay, err := m.write(dir)
	if err != nil {
		return false, err
	}
	for _, packages := range [][]string{{filepath.Dir(m.start.Filename)}, wider} {
		if len(packages) == 0 {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
		args := append([]string{"test", "-overlay", overlay, "-vet=off", "-failfast", "-timeout", "2m"}, packages...)
		output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput()
		cancel()
		if strings.Contains(string(output), "[build failed]") {
			return false, fmt.Errorf("%s: the mutant does not compile:\n%s", m.start, output)
		} else if err != nil {
			return true, nil //nolint:nilerr // A failing test is the answer.
		}
	}
	return false, nil
}

// write returns the name of a -overlay file that puts the mutant in place of its source.
func (m mutant) write(dir string) (string, error) {
	source, err := os.ReadFile(m.start.Filename)
	if err != nil {
		return "", err
	}
	// The condition stays in the text, so that its variables are still used.
	guard := map[bool]string{true: "true || ", false: "false && "}[m.value]
	mutated := fmt.Sprintf("%s(%s(%s))%s", source[:m.start.Offset], guard, source[m.start.Offset:m.end.Offset], source[m.end.Offset:])
	name, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{m.start.Filename: name}})
	if err != nil {
		return "", err
	}
	return overlay, errors.Join(os.WriteFile(name, []byte(mutated), 0o644), os.WriteFile(overlay, replace, 0o644))
}
