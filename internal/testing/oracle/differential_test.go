//go:build external && linux

package oracle_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/oracle"
	"ctrdlint/merge"
)

var (
	treeCount = flag.Uint64("trees", 150, "how many generated trees each release gets")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first tree")
)

func TestMain(m *testing.M) {
	oracle.Enter()
	oracle.PlayRole()
	os.Exit(m.Run())
}

// judge compares the simulator with one binary.
type judge struct {
	oracle.Binary

	t *testing.T
	// lacks are the plugins that this build leaves out; Debian's has no tracing.
	lacks []string
}

func newJudge(t *testing.T, binary oracle.Binary) judge {
	t.Helper()
	j := judge{Binary: binary, t: t}
	defaults, err := binary.Dump(fstest.MapFS{"etc/containerd/config.toml": {}})
	if err != nil {
		t.Fatal(err)
	}
	for _, plugin := range profile.Of(binary.Release).Plugins.Members {
		if strings.Contains(plugin.Name, "tracing") && !strings.Contains(string(defaults), plugin.Name) {
			j.lacks = append(j.lacks, plugin.Name)
		}
	}
	return j
}

// dump returns the real dump, or nil and the reason if containerd refuses the files.
func (j judge) dump(files fstest.MapFS) (fixture.Flat, string) {
	text, err := j.Dump(files)
	if errors.Is(err, oracle.ErrRefused) {
		return nil, err.Error()
	} else if err != nil {
		j.t.Fatal(err)
	}
	flat, err := fixture.ParseDump(text)
	if err != nil {
		return nil, "its dump is not TOML: " + err.Error()
	}
	return flat, ""
}

func (j judge) simulate(files fstest.MapFS) *merge.Result {
	result, err := merge.Simulate(merge.Node{FS: files}, j.Release)
	if err != nil {
		j.t.Fatal(err)
	}
	return result
}

// isComparable leaves out the trees on which containerd's dump is random, or passes what its daemon does not.
func isComparable(result *merge.Result) bool {
	return !slices.ContainsFunc(result.Writes,
		func(write *merge.Write) bool { return write.Code == merge.ReasonShortAndFullName }) &&
		!slices.ContainsFunc(result.Faults, func(fault merge.Fault) bool { return fault.Kind == merge.FaultImport })
}

// difference returns how our dump differs from the real one, or "".
func (j judge) difference(result *merge.Result, theirs fixture.Flat, refusal string) string {
	switch {
	case !isComparable(result), theirs == nil && len(result.Faults) > 0:
		return ""
	case theirs == nil:
		return refusal
	case len(result.Faults) > 0:
		return "containerd loads the files, but we say: " + result.Faults[0].Message
	}
	ours := fixture.Flatten(result.Printed().Data())
	maps.DeleteFunc(ours, func(key, _ string) bool {
		return slices.ContainsFunc(j.lacks, func(plugin string) bool { return strings.Contains(key, plugin) })
	})
	return strings.Join(ours.Differences(theirs), "\n")
}

func (j judge) compare(t tree) string {
	theirs, refusal := j.dump(t.files())
	return j.difference(j.simulate(t.files()), theirs, refusal)
}

// TestDifferential compares dumps on generated trees, and then the record of writes: changing one written
// value must move the real dump exactly when the record of writes says that it counts.
func TestDifferential(t *testing.T) {
	for _, binary := range oracle.Binaries(t) {
		t.Run(binary.Name, func(t *testing.T) {
			t.Parallel()
			j := newJudge(t, binary)
			var loaded, refused, skipped, changed, failures int
			for seed := *firstSeed; seed < *firstSeed+*treeCount && failures < 5; seed++ {
				generated := generate(seed, profile.Of(binary.Release).ConfigVersion, j.lacks)
				result := j.simulate(generated.files())
				theirs, refusal := j.dump(generated.files())
				switch {
				case j.difference(result, theirs, refusal) != "":
					failures++
					generated = generated.shrink(func(smaller tree) bool { return j.compare(smaller) != "" })
					t.Errorf("seed %d: %s\n%s", seed, j.compare(generated), generated)
				case !isComparable(result):
					skipped++
				case theirs == nil:
					refused++
				default:
					loaded++
					if tried, problem := j.changeOne(seed, generated.files(), result, theirs); problem != "" {
						failures++
						t.Errorf("seed %d: %s\n%s", seed, problem, generated)
					} else if tried {
						changed++
					}
				}
			}
			t.Logf("%d dumps equal, %d refused by both, %d not comparable; %d changed values as the record of writes says", loaded,
				refused, skipped, changed)
		})
	}
}

func (j judge) changeOne(seed uint64, files fstest.MapFS, result *merge.Result, before fixture.Flat) (tried bool,
	problem string,
) {
	candidates := slices.DeleteFunc(slices.Clone(result.Writes), func(write *merge.Write) bool {
		return otherValue(write) == nil
	})
	if len(candidates) == 0 {
		return false, ""
	}
	write := candidates[rand.New(rand.NewPCG(seed, 1)).IntN(len(candidates))]
	span := write.ValueSpan
	files[span.File.Name] = &fstest.MapFile{Data: slices.Concat(span.File.Data[:span.Start],
		[]byte(tomldoc.Format(otherValue(write))), span.File.Data[span.End:])}
	after, _ := j.dump(files)
	if moved := !maps.Equal(before, after); moved != (write.Fate == merge.InEffect || isPrinted(result, write)) {
		return true, fmt.Sprintf("the fate of %s is %q, but changing it moves the real dump: %t", write.Span, write.Fate,
			moved)
	}
	return true, ""
}

// isPrinted covers the cases in which the dump misleads: it shows values that the daemon ignores,
// and the ttrpc socket that migration derives from a gRPC address which is itself lost.
func isPrinted(result *merge.Result, write *merge.Write) bool {
	for value := range result.Printed().Leaves() {
		if slices.Contains(value.Writes(), write) {
			return true
		}
	}
	return false
}

// otherValue returns another value of the same type, or nil where a change would do more than
// change the value: one to or from zero outside [plugins], or of what steers loading or migration.
func otherValue(write *merge.Write) any {
	name, isTop := strings.ToLower(write.Key.Last()), !strings.EqualFold(write.Key[0], "plugins")
	if slices.Contains([]string{"version", "imports", "type", "sched_core"}, name) || isTop && tomldoc.IsZero(write.Data) {
		return nil
	}
	switch value := write.Data.(type) {
	case string:
		if _, err := time.ParseDuration(value); err == nil {
			return "7m7s"
		}
		return "/changed"
	case int64:
		if value != 0 {
			return value + 70
		}
	case float64:
		return value + 0.125
	case bool:
		if !isTop {
			return !value
		}
	case []any:
		if len(value) > 0 && tomldoc.TypeName(value[0]) == "a string" {
			return append(slices.Clone(value), "io.containerd.example.v1.changed")
		}
	}
	return nil
}
