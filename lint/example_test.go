package lint_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/rules"
)

func ExampleRun() {
	const config = `version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_imgae = "registry.example.com/pause:3.10"
colour = "blue" # ctrdlint:ignore unknown-key our fork reads it
`
	// For a tree on disk, use os.DirFS.
	node := merge.Node{FS: fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(config)}}}

	var releases []release.Release
	for _, name := range []string{"1.7.27", "2.1.4"} {
		parsed, err := release.Parse(name)
		if err != nil {
			log.Fatal(err)
		}
		releases = append(releases, parsed)
	}

	verdict, err := lint.Run(&lint.Target{Name: "worker", Node: node}, releases, rules.All())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("outcome:", verdict.Outcome)
	for _, finding := range verdict.Findings {
		fmt.Printf("%s: %s[%s] on %v\n", finding.Span, finding.Severity, finding.Rule, finding.Releases)
		fmt.Println("help:", finding.Help)
	}
	// Output:
	// outcome: ok
	// etc/containerd/config.toml:4: error[unknown-key] on [1.7.27 2.1.4]
	// help: rename it to sandbox_image
}
