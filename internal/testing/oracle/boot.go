//go:build external && linux

package oracle

import (
	"bufio"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

// Start is how a real daemon came up.
type Start struct {
	Outcome lint.Outcome
	// Reason is the log line that explains an outcome other than OK.
	Reason string
	// Tried are the plugins that the daemon began to load.
	Tried []string
}

// ErrNoVerdict means that the log does not show the outcome, as when its level hides the boot.
var ErrNoVerdict = errors.New("the log shows no verdict")

const (
	bootLimit = 30 * time.Second
	// settle is how long a daemon must live after it has booted: some faults end it only then.
	settle = 2 * time.Second
)

// Boot starts the daemon on a tree, and stops it again.
func (b Binary) Boot(tree fstest.MapFS) (Start, error) {
	var log []string
	var died bool
	err := b.with(tree, nil, func(command *exec.Cmd) error {
		output, err := command.StderrPipe()
		if err != nil {
			return err
		}
		if err := command.Start(); err != nil {
			return err
		}
		stop := time.AfterFunc(bootLimit, func() { _ = command.Process.Kill() })
		for lines := bufio.NewScanner(output); lines.Scan(); {
			log = append(log, lines.Text())
			if strings.Contains(lines.Text(), "successfully booted") {
				stop.Reset(settle)
			}
		}
		died = stop.Stop()
		_ = command.Wait()
		if command.ProcessState.ExitCode() == sandboxFailed {
			return errors.New(strings.Join(log, "\n"))
		}
		return nil
	})
	if err != nil {
		return Start{}, err
	}
	return verdict(log, died)
}

var (
	pluginEvent = regexp.MustCompile(`(skip loading|failed to load|loading) plugin`)
	// 1.x has a plugin's name in the message, and 2.x in a field of its own.
	pluginName = regexp.MustCompile(`(?:plugin \\?"?| id=|"id":")(io\.containerd\.[\w.-]*\w)`)
	lastWords  = regexp.MustCompile(`^(containerd: |panic: )|level=fatal|"level":"fatal"`)
	timestamp  = regexp.MustCompile(`^time="[^"]*" `)
)

func verdict(log []string, died bool) (Start, error) {
	var start Start
	booted, failed := false, map[string]string{}
	for _, line := range log {
		line = timestamp.ReplaceAllString(line, "")
		booted = booted || strings.Contains(line, "successfully booted")
		if died && lastWords.MatchString(line) {
			return Start{Outcome: lint.Exits, Reason: line}, nil
		}
		if event, names := pluginEvent.FindStringSubmatch(line), pluginName.FindAllStringSubmatch(line, -1); event != nil &&
			names != nil {
			name := names[0][1]
			if last := names[len(names)-1]; !strings.HasPrefix(last[0], "plugin") {
				name = last[1]
			}
			if event[1] == "loading" {
				start.Tried = append(start.Tried, name)
			} else {
				failed[name] = line
			}
		}
	}
	hasServers := slices.ContainsFunc(start.Tried, func(name string) bool {
		return strings.HasPrefix(name, "io.containerd.server.")
	})
	switch {
	case died:
		start.Outcome = lint.Exits
	case failed[keys.CRI] != "" || failed[keys.GRPC] != "":
		start.Outcome, start.Reason = lint.NoCRI, failed[keys.CRI]+failed[keys.GRPC]
	case !booted:
		return start, ErrNoVerdict
	case !slices.Contains(start.Tried, keys.CRI) || hasServers && !slices.Contains(start.Tried, keys.GRPC):
		start.Outcome, start.Reason = lint.NoCRI, "CRI or its socket is disabled"
	}
	return start, nil
}
