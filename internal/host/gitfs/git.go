// Package gitfs reads a commit through git, and leaves the checkout and the index alone.
package gitfs

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strings"
)

// Base is the commit at which the current branch left another. The caller must close it.
type Base struct {
	*FS

	// Top is the absolute path of the working tree, which FS stands in for.
	Top    string
	Commit string
}

// FindBase finds the merge base of a ref and HEAD, in the repository that holds a directory. Its FS is empty until List.
func FindBase(ctx context.Context, dir, ref string) (*Base, error) {
	top, err := line(ctx, dir, "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed: install it, or compare two folders with `ctrdlint diff OLD NEW`")
	} else if err != nil {
		return nil, fmt.Errorf("%w; run this inside a git checkout", err)
	}
	commit, err := mergeBase(ctx, top, ref)
	if err != nil {
		return nil, err
	}
	return &Base{FS: &FS{entries: map[string]*entry{".": {name: ".", mode: folderMode}}}, Top: top, Commit: commit}, nil
}

// List reads the commit's tree.
func (b *Base) List(ctx context.Context) error { return b.list(ctx, b.Top, b.Commit, ".") }

// mostEdits bounds the files whose earlier content Edits reads.
const mostEdits = 500

// Edits returns, by absolute path, the earlier content of each file that the working tree may have changed, and nil for
// each that it has added. It reports false if there are many, or a change of any other kind, such as a deletion.
func (b *Base) Edits(ctx context.Context) (map[string][]byte, bool) {
	untracked := make(chan string, 1)
	go func() {
		names, err := output(ctx, b.Top, "ls-files", "-z", "--others", "--exclude-standard")
		if err == nil {
			untracked <- names
		}
		close(untracked)
	}()
	raw, err := output(ctx, b.Top, append(withoutFilters(ctx, b.Top), "diff-index", "--raw", "-z", "--no-renames", b.Commit)...)
	names, isListed := <-untracked
	fields := strings.Split(raw, "\x00")
	if err != nil || !isListed || len(fields) > 2*mostEdits {
		return nil, false
	}
	edits, repository := map[string][]byte{}, b.blobsOf(ctx, b.Top)
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		edits[path.Join(b.Top, name)] = nil
	}
	for ; len(fields) > 1; fields = fields[2:] {
		record := strings.Fields(fields[0]) // The old and new mode, the old and new blob, and the status.
		if len(record) != 5 || !strings.HasPrefix(record[1], "100") || record[4] != "A" && record[4] != "M" {
			return nil, false
		}
		var was []byte
		if record[4] == "M" {
			if was, _, err = repository.read(record[2]); err != nil {
				return nil, false
			}
		}
		edits[path.Join(b.Top, fields[1])] = was
	}
	return edits, true
}

// withoutFilters returns the flags that keep git from running the programs that its config names as filters.
func withoutFilters(ctx context.Context, dir string) []string {
	names, _ := output(ctx, dir, "config", "--name-only", "-z", "--get-regexp", `^filter\.`) // It fails if there is none.
	var flags []string
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" {
			flags = append(flags, "-c", name+"=")
		}
	}
	return flags
}

func mergeBase(ctx context.Context, top, ref string) (string, error) {
	problem, remedy := fmt.Sprintf(
		"git knows no commit %q",
		ref,
	), "check the name, or fetch it first (a remote's branch is named like origin/main)"
	commit, err := line(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil {
		if commit, err = line(ctx, top, "merge-base", commit, "HEAD"); err == nil {
			return commit, nil
		}
		problem, remedy = fmt.Sprintf(
			"%q and HEAD have no commit in common",
			ref,
		), "name the branch that this one started from"
	}
	if shallow, _ := line(ctx, top, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		problem += " in this shallow clone"
		remedy = "fetch that branch and the history with `git fetch --unshallow`, " +
			"or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
	}
	return "", errors.New(problem + ": " + remedy)
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	git.Dir = dir
	return git
}

// output runs git. Its error holds the first line that git wrote about a failure.
func output(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := command(ctx, dir, args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		message, _, _ := strings.Cut(string(failure.Stderr), "\n")
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimPrefix(message, "fatal: "))
	}
	return string(out), err
}

func line(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := output(ctx, dir, args...)
	return strings.TrimSuffix(out, "\n"), err
}
