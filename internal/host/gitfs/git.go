// Package gitfs reads a commit through git, and leaves the checkout and the index alone.
package gitfs

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Base is the commit at which the current branch left another.
type Base struct {
	*FS

	// Top is the absolute path of the working tree, which FS stands in for.
	Top    string
	Commit string
}

// OpenBase reads the merge base of a ref and HEAD, in the repository that holds a directory.
// The caller must close it.
func OpenBase(ctx context.Context, dir, ref string) (*Base, error) {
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
	files := &FS{entries: map[string]*entry{".": {name: ".", mode: folderMode}}}
	if err = files.list(ctx, top, commit, "."); err != nil {
		return nil, err
	}
	return &Base{FS: files, Top: top, Commit: commit}, nil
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
	git := exec.CommandContext(ctx, "git", args...)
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
