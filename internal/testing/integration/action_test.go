//go:build external

package integration

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func readYAML[T any](t *testing.T, name string) (document T) {
	t.Helper()
	data, err := os.ReadFile("../../../" + name)
	if err == nil {
		err = yaml.Unmarshal(data, &document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// actionScript returns the `run` steps of action.yml as one script, as the runner would fill them
// in for pull request 7 with some inputs.
func actionScript(t *testing.T, inputs map[string]string) string {
	t.Helper()
	action := readYAML[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}](t, "action.yml")
	values := map[string]string{"${{ github.event.pull_request.number }}": "7"}
	for name, input := range action.Inputs {
		values["${{ inputs."+name+" }}"] = input.Default
	}
	values["${{ inputs.base }}"], values["${{ inputs.token }}"] = "main", workflowToken
	for name, value := range inputs {
		values["${{ inputs."+name+" }}"] = value
	}
	var script strings.Builder
	script.WriteString(`export GITHUB_ACTION_PATH=$SOURCE RUNNER_TEMP=$TOP GITHUB_STEP_SUMMARY=$TOP/summary GITHUB_OUTPUT=$TOP/output
		rm -f "$GITHUB_STEP_SUMMARY" "$GITHUB_OUTPUT"` + "\n")
	for _, step := range action.Runs.Steps {
		for name, expression := range step.Env {
			value, known := values[expression]
			if !known {
				t.Fatalf("%s is set to the unknown %s", name, expression)
			}
			script.WriteString("export " + name + "='" + value + "'\n")
		}
		script.WriteString(step.Run + "\n")
	}
	return script.String()
}

func TestAction(t *testing.T) {
	const (
		bot     = "github-actions[bot]: <!-- ctrdlint -->\n### ctrdlint: "
		summary = `cat "$TOP/summary"`
	)
	type inputs = map[string]string
	sh, github := newShell(t), newForge(t, 150)
	sh.imageRepository()
	sh.env = append(sh.env, "GITHUB_API_URL="+github.url, "GITHUB_REPOSITORY=owner/image")

	// A pull request that leaves the node alone gets no comment.
	sh.expect(0, "git checkout -qb topic\n"+actionScript(t, nil))
	sh.expect(0, summary, "nothing changes")
	github.expect(t)

	// From a fork, the summary and the gate still work.
	sh.expect(0, addBadDropIn+"commit mirror")
	sh.expect(1, actionScript(t, inputs{"token": forkToken}), "::error file=rootfs/etc/containerd/conf.d/zz-registry.toml,line=2", "::notice")
	sh.expect(0, summary, "1 handler lost")
	sh.expect(0, `cmp "$TOP/summary" "$(sed -n 's/^report=//p' "$TOP/output")"`)
	github.expect(t)

	// A server's error is not blamed on the fork, and the job's own Go settings do not reach the build.
	out := sh.expect(1, "export GOOS=plan9 GOFLAGS=-mod=vendor\n"+actionScript(t, inputs{"token": brokenToken}),
		"::warning title=ctrdlint::The comment could not be written: the API's answer was 502")
	if strings.Contains(out, "fork") {
		t.Errorf("a server error is blamed on a fork:\n%s", out)
	}

	// One comment is made, then kept up to date.
	sh.expect(1, actionScript(t, nil))
	github.expect(t, bot+"1 handler lost")
	sh.expect(0, actionScript(t, inputs{"args": "--containerd\n  2.0", "fail-on": "error"}))
	github.expect(t, bot+"1 value changed")
	sh.expect(0, actionScript(t, inputs{"base": "topic"}))
	github.expect(t, bot+"nothing changes")

	// A second job, with a person's token, keeps its own.
	for range 2 {
		sh.expect(1, actionScript(t, inputs{"token": personalToken, "comment-id": "gpu -->"}))
	}
	github.expect(t, bot+"nothing changes", "owner: <!-- ctrdlint gpu%20--%3E -->\n### ctrdlint: 1 handler lost")

	// Old findings fail if asked, or with no base; a base that is missing is no pass.
	sh.expect(1, actionScript(t, inputs{"base": "topic", "only-new": "false", "comment": "false"}), "plugin-replaced")
	sh.expect(1, actionScript(t, inputs{"base": "", "comment": "false"}))
	sh.expect(0, summary, "plugin-replaced")
	sh.expect(2, actionScript(t, inputs{"base": "origin/main"}), "fetch it first")
}

func TestActionComparesRenderings(t *testing.T) {
	sh := newShell(t)
	sh.imageRepository()
	sh.expect(0, `cp -r rootfs "$TOP/old"`+"\n"+addBadDropIn+`cp -r rootfs "$TOP/new"; rm -r rootfs .ctrdlint.toml`)
	run := func(before, after, onlyNew string) string {
		return actionScript(t, map[string]string{
			"old": before, "new": after, "only-new": onlyNew, "args": "--containerd 1.7.27", "comment": "false",
		})
	}
	sh.expect(1, run("../old", "../new", "true"), "plugin-replaced")
	sh.expect(0, `cat "$TOP/summary"`, "1 handler lost")
	sh.expect(0, run("../new", "../new", "true"), "no new problems")
	sh.expect(1, run("../new", "../new", "false"), "plugin-replaced")
	sh.expect(1, run("", "../new", "true"), "plugin-replaced")
	sh.expect(2, run("../old", "", "true"), "needs 'new'")
}

func TestGitLabRecipe(t *testing.T) {
	job := readYAML[map[string]struct{ Script []string }](t, "docs/recipes/gitlab.yml")["ctrdlint"]
	script := `PATH=$TOP/bin:$PATH` + "\n" + strings.Join(job.Script, "\n")
	sh, gitlab := newShell(t), newForge(t, 3)
	sh.imageRepository()
	sh.expect(0, `go build -C "$SOURCE" -buildvcs=false -o "$TOP/bin/" ./cmd/ctrdlint`)
	sh.expect(0, script, "no problems")

	sh.env = append(sh.env, "CI_API_V4_URL="+gitlab.url, "CI_MERGE_REQUEST_PROJECT_ID=5", "CI_MERGE_REQUEST_IID=7",
		"CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD")
	sh.expect(1, addBadDropIn+script, "plugin-replaced")
	sh.expect(0, "cat code-quality.json ctrdlint.md", `"check_name": "plugin-replaced"`, "1 handler lost")
	gitlab.expect(t)

	sh.env = append(sh.env, "CTRDLINT_TOKEN="+personalToken)
	sh.expect(1, script)
	gitlab.expect(t, "owner: <!-- ctrdlint -->\n### ctrdlint: 1 handler lost")
	sh.expect(0, "rm rootfs/etc/containerd/conf.d/zz-registry.toml\n"+script)
	gitlab.expect(t, "owner: <!-- ctrdlint -->\n### ctrdlint: nothing changes")
}
