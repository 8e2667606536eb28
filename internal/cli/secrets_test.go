package cli_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"ctrdlint/internal/cli"
	"ctrdlint/internal/report"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/lsptest"
)

// marker is the secret in each repository of testdata/secrets.txtar.
const marker = "Zq8xS3cr3tPw"

// TestNoSecretIsPrinted runs every command, in every format, on each place where a secret can stand. It then breaks
// the secret's line in several ways, so that each parser gets to complain about it.
func TestNoSecretIsPrinted(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/secrets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	repos := map[string][]txtar.File{}
	for _, file := range archive.Files {
		repo, name, _ := strings.Cut(file.Name, "/")
		repos[repo] = append(repos[repo], txtar.File{Name: name, Data: file.Data})
	}
	beside := repos["."]
	delete(repos, ".")
	for name, files := range repos {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeWithSecret(t, "old", files, "0ther-"+marker[:4])
			writeWithSecret(t, "new", files, marker)
			writeWithSecret(t, ".", beside, marker)
			wantNoSecretInEditor(t, files)
			for _, command := range commandsThatShowFiles() {
				if out := wantNoSecret(t, command); strings.Contains(out, "--help`") || strings.Contains(out, "nothing to check") {
					t.Fatalf("%s did not run: %s", command, out)
				}
			}
			for _, broken := range []string{marker + `"`, marker + "'", marker + `\q`, marker + "{%", marker + "${", marker + "\xff"} {
				writeWithSecret(t, "new", files, broken)
				for _, command := range []string{"check --show-notes new", "render new", "dump new", "diff old new"} {
					wantNoSecret(t, command+" --containerd 2.2")
				}
			}
		})
	}
}

func commandsThatShowFiles() []string {
	commands := []string{
		"dump new", "dump --annotate new", "dump --format json new", "dump --format json --annotate new", "trace new",
		"render new", "render --annotate new", "explain password new", "explain registry new", "explain r.example.com/a new",
		"fix new", "migrate --to 2.3 new", "diff --to 2.3 new", "diff old new", "diff --format json old new",
		"diff --format markdown old new",
	}
	for _, command := range []string{
		"targets new", "verify --loaded info.json new", "pod pod.yaml new", "compare old new info.json",
		"compare --against new old info.json",
	} {
		commands = append(commands, command, command+" --format json")
	}
	for _, format := range report.Formats() {
		commands = append(commands, "check --show-notes --format "+format+" new")
	}
	commands = append(commands, "check --fail-on note --write-baseline --baseline baseline.toml new")
	for i := range commands {
		commands[i] += " --containerd 1.7.32"
	}
	return commands
}

func writeWithSecret(t *testing.T, dir string, files []txtar.File, secret string) {
	t.Helper()
	login := base64.StdEncoding.EncodeToString([]byte("ci:" + secret))
	for _, file := range files {
		name := filepath.Join(dir, file.Name)
		data := strings.NewReplacer("@SECRET@", secret, "@LOGIN@", login).Replace(string(file.Data))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(data), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// wantNoSecret runs a command, and returns what it prints.
func wantNoSecret(t *testing.T, command string) string {
	t.Helper()
	var out bytes.Buffer
	cli.Main(strings.Fields(command), strings.NewReader(""), &out, &out)
	baseline, _ := os.ReadFile("baseline.toml") // Only one command writes it.
	wantNoSecretIn(t, command, out.String()+string(baseline))
	return out.String()
}

// wantNoSecretInEditor opens each file of "new", and hovers over each line.
func wantNoSecretInEditor(t *testing.T, files []txtar.File) {
	t.Helper()
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	var sent bytes.Buffer
	ended := make(chan int)
	go func() {
		ended <- cli.Main([]string{"lsp", "--containerd", "1.7.32"}, in, io.MultiWriter(&sent, out), io.Discard)
	}()
	client := lsptest.Connect(t, fromServer, toServer)
	root, err := filepath.Abs("new")
	fixture.Must(t, err)
	lsptest.Request[any](client, "initialize", lsptest.Object{"rootUri": lsptest.URI(root)})
	client.Tell("initialized", lsptest.Object{})
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(root, file.Name))
		fixture.Must(t, err)
		uri := lsptest.URI(filepath.Join(root, file.Name))
		client.Type(uri, string(data))
		client.Settle(uri)
		for line := range bytes.Count(data, []byte("\n")) {
			lsptest.Request[any](client, "textDocument/hover", lsptest.At(uri, line, 2))
		}
	}
	lsptest.Request[any](client, "shutdown", nil)
	client.Tell("exit", nil)
	<-ended
	if !strings.Contains(sent.String(), "capabilities") {
		t.Fatalf("lsp did not run: %s", &sent)
	}
	wantNoSecretIn(t, "lsp", sent.String())
}

func wantNoSecretIn(t *testing.T, command, printed string) {
	t.Helper()
	login := base64.StdEncoding.EncodeToString([]byte("ci:" + marker))
	for line := range strings.Lines(printed) {
		for _, unwanted := range []string{marker[4:], login[8:], "__unknown_"} {
			if strings.Contains(line, unwanted) {
				t.Fatalf("%s prints: %s", command, line)
			}
		}
	}
}
