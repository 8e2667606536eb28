package discover

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// describe returns a target without its files. Flags go before the target's settings, and
// those before the top-level ones; lists of requirements add up.
func (l *loader) describe(s *Scope, declared *settings.Target) (*Target, error) {
	t := &Target{Scope: s, Target: &lint.Target{Name: declared.Name, ShowSecrets: l.options.ShowSecrets}}
	t.OnRead = l.Secrets().Collect
	if len(s.Owners) > 0 {
		t.Owners = func(file *source.File) string { return s.OwnerOf(l.ws, file) }
	}
	flags := &settings.Node{
		Containerd: l.options.Releases, Config: l.options.Config, Kubernetes: l.options.Kubernetes, Kernel: l.options.Kernel,
		Complete: l.options.Complete, RequireHandlers: l.options.RequiredHandlers,
	}
	var pinned, stored *settings.Node
	for _, node := range []*settings.Node{&s.Node, &declared.Node, flags} {
		if err := apply(node, t.Target); err != nil {
			return nil, err
		}
		if node.IsPinned() {
			pinned = node
		}
		if node != flags {
			stored = pinned
		}
	}
	t.settingsPins = l.pinsOf(s, stored)
	if pinned != nil {
		if err := l.pin(t, pinned); err != nil {
			return nil, err
		}
	}
	t.distribution = cmp.Or(declared.Distribution, s.Distribution)
	if t.distribution != "" && !slices.Contains(distro.Names, t.distribution) {
		at := s.At("distribution")
		if declared.Distribution != "" {
			at = declared.At("distribution")
		}
		return nil, settings.ErrorAt(at, "%w", settings.UnknownName("distribution", t.distribution, distro.Names))
	}
	err := l.nameWriters(t, &s.Node, &declared.Node)
	if err != nil {
		return nil, err
	}
	if t.vars, err = l.variables(s, &s.Node, &declared.Node); err != nil {
		return nil, err
	}
	return t, l.addManifests(t, &s.Node, &declared.Node)
}

func apply(n *settings.Node, t *lint.Target) error {
	if n.Config != "" && !path.IsAbs(n.Config) {
		return settings.ErrorAt(
			n.At("config"),
			"config %q must be an absolute path on the node, such as %s",
			n.Config,
			merge.DefaultConfig,
		)
	}
	t.Config = cmp.Or(n.Config, t.Config)
	if n.Complete || n.Keys.Entry("complete") != nil {
		t.Complete = n.Complete
	}
	if _, err := kube.ParseMinor(n.Kubernetes); err != nil && n.Kubernetes != "" {
		return settings.ErrorAt(n.At("kubernetes"), "%w", err)
	}
	if _, err := kube.ParseKernel(n.Kernel); err != nil && n.Kernel != "" {
		return settings.ErrorAt(n.At("kernel"), "%w", err)
	}
	t.Kubernetes, t.Kernel = cmp.Or(n.Kubernetes, t.Kubernetes), cmp.Or(n.Kernel, t.Kernel)
	for _, pattern := range n.Provided {
		if _, err := path.Match(pattern, ""); err != nil || !path.IsAbs(pattern) {
			return settings.ErrorAt(
				n.At("provided"),
				"%q must be an absolute path on the node, or a glob of such paths",
				pattern,
			)
		}
		t.Provided = append(t.Provided, path.Clean(strings.TrimSuffix(pattern, "/**")))
	}
	for _, name := range n.RequireHandlers {
		if name == "" {
			return settings.ErrorAt(n.At("require_handlers"), "a required handler needs a name")
		}
		if !slices.ContainsFunc(t.RequiredHandlers, func(h lint.RequiredHandler) bool { return h.Name == name }) {
			t.RequiredHandlers = append(t.RequiredHandlers, lint.RequiredHandler{Name: name, Span: n.At("require_handlers")})
		}
	}
	return addExpected(t, nil, n.Keys.Get("expect"))
}

// addExpected reads an `expect` table, whose keys may be dotted inside one pair of quotes or as TOML does it.
func addExpected(t *lint.Target, prefix merge.Key, table *tomldoc.Node) error {
	for _, member := range settings.EntriesOf(table) {
		key := prefix.Child(member.Name)
		if len(member.Value.Entries) > 0 {
			if err := addExpected(t, key, member.Value); err != nil {
				return err
			}
			continue
		}
		if len(key) == 1 {
			var ok bool
			if key, ok = tomldoc.ParseKey(member.Name); !ok {
				return settings.ErrorAt(
					member.NameSpan,
					"%q is not a key: write it like \"runtimes.*.options.SystemdCgroup\"",
					member.Name,
				)
			}
		}
		t.Expected = slices.DeleteFunc(t.Expected, func(e lint.ExpectedValue) bool { return slices.Equal(e.Key, key) })
		t.Expected = append(t.Expected, lint.ExpectedValue{Key: key, Data: member.Value.Data(), Span: member.Span})
	}
	return nil
}

func (l *loader) pin(t *Target, node *settings.Node) (err error) {
	names := node.Containerd
	t.Pinned, t.Pin = true, node.At("containerd")
	if node.Keys.Entry("containerd_pin") != nil {
		id := pinID{t.Scope, node.Pin}
		if l.pins[id].IsZero() {
			if l.pins[id], err = l.readPin(t.Scope, node.Pin); err != nil {
				return settings.ErrorAt(node.At("containerd_pin"), "containerd_pin: %w", err)
			}
		}
		t.Pin = l.pins[id]
		names = append(slices.Clip(names), pinnedName(t.Pin))
	}
	t.onAllSeries = slices.Contains(names, allSeries)
	if t.Releases, err = l.parseReleases(names); err != nil {
		return settings.ErrorAt(node.At("containerd"), "%w", err)
	}
	return nil
}

// pinsOf returns the places of the releases that a table of the settings names. The table may be nil.
func (l *loader) pinsOf(s *Scope, node *settings.Node) []plan.Pin {
	if node == nil {
		return nil
	}
	var pins []plan.Pin
	if entry := node.Keys.Get("containerd"); entry != nil {
		for _, name := range node.Containerd {
			if at := strings.Index(entry.Span.Text(), name); at >= 0 && name != allSeries {
				start := entry.Span.Start + at
				pins = append(pins, plan.Pin{Release: name, Span: source.Span{File: entry.Span.File, Start: start, End: start + len(name)}})
			}
		}
	}
	if at, err := l.readPin(s, node.Pin); err == nil { // A pin that counts has its error reported.
		pins = append(pins, plan.Pin{Release: pinnedName(at), Span: at})
	}
	return pins
}

// readPin finds the release that a repository's build already names.
func (l *loader) readPin(s *Scope, pin settings.Pin) (source.Span, error) {
	if pin.File == "" || pin.Pattern == "" {
		return source.Span{}, errors.New("needs a `file` and a `pattern`")
	}
	pattern, err := regexp.Compile("(?m)" + pin.Pattern)
	if err != nil {
		return source.Span{}, err
	}
	file, err := s.Read(l.ws, pin.File, snapshot.MaxInputSize)
	if err != nil {
		return source.Span{}, err
	}
	file.Data = bytes.ReplaceAll(yamldoc.Text(file.Data), []byte("\r\n"), []byte("\n"))
	match := pattern.FindSubmatchIndex(file.Data)
	group := 2 * min(pattern.NumSubexp(), 1)
	if match == nil || match[group] < 0 {
		return source.Span{}, fmt.Errorf("nothing in %s matches `%s`", file.Name, pin.Pattern)
	}
	found := source.Span{File: file, Start: match[group], End: match[group+1]}
	if _, err := release.Parse(pinnedName(found)); err != nil {
		return source.Span{}, settings.ErrorAt(found, "%w", err)
	}
	return found, nil
}

func pinnedName(pin source.Span) string { return show.Cut(strings.Trim(pin.Text(), `"' `), 80) }
