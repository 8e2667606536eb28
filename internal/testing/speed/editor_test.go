//go:build external && linux

package speed_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/lsptest"
)

// typist has kubespray's template open in a language server.
type typist struct {
	*lsptest.Client

	server    *exec.Cmd
	uri, text string
}

func openKubespray(b *testing.B, program string) typist {
	b.Helper()
	dir := checkouts(b, "*kubespray")[0]
	file := dir + "/roles/container-engine/containerd/templates/config.toml.j2"
	text, err := os.ReadFile(file)
	fixture.Must(b, err)
	server := exec.CommandContext(b.Context(), program, "lsp")
	in, err := server.StdinPipe()
	fixture.Must(b, err)
	out, err := server.StdoutPipe()
	fixture.Must(b, err)
	fixture.Must(b, server.Start())
	b.Cleanup(func() { _ = server.Wait() }) // The context has killed it.
	t := typist{lsptest.Connect(b, out, in), server, lsptest.URI(file), string(text)}
	lsptest.Request[any](t.Client, "initialize", lsptest.Object{"rootUri": lsptest.URI(dir)})
	t.Type(t.uri, t.text)
	t.Settle(t.uri)
	return t
}

// press types a key that containerd lacks, another for each number, and waits for its finding.
func (t typist) press(number int) {
	key := fmt.Sprintf("typed_%d", number)
	version := t.Type(t.uri, key+" = 1\n"+t.text)
	t.Await("finding for "+key, func(state lsptest.State) bool {
		isNew := func(found lsptest.Diagnostic) bool { return strings.Contains(found.Message, key) }
		return state.Versions[t.uri] == version && slices.ContainsFunc(state.Diagnostics[t.uri], isNew)
	})
}

func (t typist) megabytes(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", t.server.Process.Pid))
	fixture.Must(b, err)
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	var kilobytes float64
	_, err = fmt.Sscan(resident, &kilobytes)
	fixture.Must(b, err)
	return kilobytes / 1024
}

// BenchmarkKeystroke times the way from an edit to its finding, against a check in a new process.
func BenchmarkKeystroke(b *testing.B) {
	program := ctrdlint(b)
	t, check := openKubespray(b, program), command{checkouts(b, "*kubespray")[0], []string{program, "check"}}
	for b.Loop() {
		var keystrokes, checks []cost
		for i := range 11 {
			start := time.Now()
			t.press(i)
			keystrokes = append(keystrokes, cost{wall: time.Since(start)})
			t.Settle(t.uri)
			checks = append(checks, check.run(b))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ratio(median(keystrokes), median(checks)), "keystroke/check")
		b.ReportMetric(median(keystrokes).wall.Seconds()*1000, "ms/keystroke")
	}
}

// BenchmarkThousandEdits compares the server's peak size over the last 200 of 1,000 edits with that over the first 200.
// After every fiftieth edit the typist pauses for a whole check.
func BenchmarkThousandEdits(b *testing.B) {
	t := openKubespray(b, ctrdlint(b))
	for b.Loop() {
		var sizes []float64
		for i := range 1000 {
			if t.press(i); i%50 == 49 {
				t.Settle(t.uri)
			}
			sizes = append(sizes, t.megabytes(b))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(slices.Max(sizes[800:])/slices.Max(sizes[:200]), "last/first")
		b.ReportMetric(slices.Max(sizes), "MB")
	}
}
