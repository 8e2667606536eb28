package plan

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// DefaultConfig is where containerd looks for its root file.
const DefaultConfig = "/etc/containerd/config.toml"

// The guesses at what the base image holds.
const (
	startKey        = "what " + DefaultConfig + " starts as"
	startsAsDefault = DefaultConfig + " starts as the default config"
	startsBare      = DefaultConfig + " starts with nothing but a version"
)

// Printed returns the output of `containerd config default` on the node's release, for the step that runs it.
func (n *Machine) Printed(by source.Span) text.Text {
	return text.Default(profile.Printed(n.Release()), by)
}

// Open returns a file that a step reads or edits. If the base is unknown and no step has written the
// file, the root config is assumed, aloud, and any other file is Unknown. An absent file is Removed.
func (n *Machine) Open(nodePath string, by source.Span) File {
	nodePath = clean(nodePath)
	file, found := n.File(nodePath)
	switch {
	case found:
		return file
	case n.Base != nil:
		return File{Removed: true}
	case nodePath != DefaultConfig:
		return File{By: by.Origin(), Unknown: "no step that was read writes " + nodePath + ", so its content is unknown"}
	}
	// The second answer keeps a finding that rests on the guess from counting as certain.
	answer := n.Choose(Choice{
		Key:     startKey,
		Answers: []string{startsAsDefault, startsBare},
		Guess:   true,
		Span:    by.Origin(),
	})
	if answer > 0 {
		return n.assume(versionLine(profile.Of(n.Release()).ConfigVersion), by)
	}
	n.Assume(nodePath + " is edited before it is written, and is assumed to start as `containerd config default` prints it")
	return n.assume(profile.Printed(n.Release()), by)
}

// assumeBefore returns what a file that no step has written is taken to hold when text is appended to it.
// That is nothing, except for the root config, which is given the version that the text is written for.
func (n *Machine) assumeBefore(nodePath string, appended text.Text, by source.Span) File {
	if n.Base != nil || clean(nodePath) != DefaultConfig {
		return File{}
	}
	added := appended.String()
	for line := range strings.Lines(added) {
		if strings.HasPrefix(strings.ReplaceAll(line, " ", ""), "version=") {
			n.Assume(DefaultConfig + " is appended to before it is written, and is assumed to start empty")
			return File{Assumed: true}
		}
	}
	// As in Open, the second answer keeps what the missing defaults cause from counting as certain.
	answer := n.Choose(Choice{
		Key:     "what is appended to in " + DefaultConfig,
		Answers: []string{startsBare, startsAsDefault},
		Guess:   true,
		Span:    by.Origin(),
	})
	if answer > 0 {
		return n.assume(profile.Printed(n.Release()), by)
	}
	version := profile.Of(n.Release()).ConfigVersion
	switch {
	case strings.Contains(added, "io.containerd.cri.v1."):
	case strings.Contains(added, "io.containerd.grpc.v1.cri"):
		version = 2
	case strings.Contains(added, "plugins.cri"):
		version = 1
	}
	n.Assume(fmt.Sprintf("%s is appended to before it is written, and is assumed to start with `version = %d` alone",
		DefaultConfig, version))
	return n.assume(versionLine(version), by)
}

func versionLine(version int) string { return fmt.Sprintf("version = %d\n", version) }

func (n *Machine) assume(data string, by source.Span) File {
	n.assumedBy = appendNew(n.assumedBy, by.Origin())
	return File{Text: text.Default(data, by), By: by.Origin(), Assumed: true}
}

// isAssumed reports whether a text holds part of an assumed file, wherever it has been copied since.
func (n *Machine) isAssumed(content text.Text) bool {
	return slices.ContainsFunc(content, func(piece text.Piece) bool {
		return piece.Kind == text.Builtin && slices.Contains(n.assumedBy, piece.Via)
	})
}
