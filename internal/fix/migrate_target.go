package fix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// move is the migration of one target.
type move struct {
	*fleet
	Goal

	index      int
	before     *run
	translator *translator
	node       Node
	// handled are the writes that the patch removes, and accounts for.
	handled map[*merge.Write]bool
	pinned  map[string]bool
	// secrets are the places from which the last run's assembled files get theirs.
	secrets []source.Span
}

// draft returns the target's files as they would be on the new release.
func (m *move) draft() (map[string]edited, error) {
	from, err := startingRelease(m.targets[m.index], m.To)
	if err != nil {
		return nil, err
	}
	if m.before, err = m.runOn(nil, from); err != nil {
		return nil, err
	}
	if err := m.mayMigrate(); err != nil {
		return nil, err
	}
	if faults := m.before.result().Faults; len(faults) > 0 {
		return nil, fmt.Errorf("does not load on containerd %s, so there are no values to keep: %s: %s; "+
			"run `ctrdlint fix` first, "+
			"or name the release that runs it with --containerd", from, faults[0].Span, faults[0].Message)
	}
	to := profile.Of(m.To)
	m.node = Node{Target: m.targets[m.index], From: from, Version: to.ConfigVersion}
	m.handled, m.pinned = map[*merge.Write]bool{}, map[string]bool{}
	m.translator = newTranslator(m.before, newDraft(), to, to.ConfigVersion)
	if err := m.translate(); err != nil {
		return nil, err
	}
	files, err := m.apply(m.index, m.translator.draft)
	if err != nil {
		return nil, err
	}
	after, err := m.runOn(files, m.To)
	if err != nil {
		return nil, err
	}
	m.pinValues(after)
	return m.apply(m.index, m.translator.draft)
}

// mayMigrate refuses a node of which too little is known to keep its values.
func (m *move) mayMigrate() error {
	t := m.targets[m.index]
	switch files := m.before.result().Files; {
	case t.IsAssembled() && ownText(t, m.before.Release) != ownText(t, m.To):
		return refusal("its text depends on the release already; " +
			"`ctrdlint diff --to " + m.To.String() + "` shows what changes")
	case m.before.hasAssumedRoot() && (len(files) > 1 || m.before.built != nil):
		return refusal(whyAssumedRoot)
	case t.IsImage, m.before.built != nil && len(m.before.built.NotChecked) > 0:
		return refusal(m.whyNotEditable(m.before, m.before.root()))
	}
	return nil
}

// runOn checks the target, with some files edited, on one release.
func (m *move) runOn(files map[string]edited, rel release.Release) (*run, error) {
	t, err := m.patched(m.index, files)
	if err != nil {
		return nil, err
	}
	s, err := m.check(m.index, t.On(rel))
	if err != nil {
		return nil, err
	}
	if len(s.runs) > 1 {
		return nil, fmt.Errorf("it has %d variants, and migrate rewrites only a config that has one; "+
			"`ctrdlint diff --to %s` shows what changes", len(s.runs), m.To)
	}
	m.secrets = s.secrets
	return s.runs[0], nil
}

func (m *move) translate() error {
	t := m.translator
	converted := newDraft()
	if m.CertsD {
		moved, err := toCertsD(m.before, converted, t.version)
		if err != nil {
			return err
		}
		for _, file := range converted.touched() {
			if why := m.whyNotEditable(m.before, file); why != "" {
				return errors.New(why)
			}
		}
		maps.Copy(m.handled, moved)
		t.skipped = moved
		t.converted[registryKey("config_path").String()] = len(converted.intent.gains) > 0
	}
	isDone := t.to == t.Profile && !slices.ContainsFunc(t.result().Files, func(file *merge.File) bool {
		return file.Version != t.version && len(file.Writes) > 0
	})
	t.rewrite(func(file *merge.File) bool {
		if isDone {
			return false
		}
		why := m.whyNotEditable(m.before, file.Source)
		if why != "" && !file.Source.Assumed {
			m.node.Unedited = append(m.node.Unedited, why)
		}
		return why == ""
	})
	t.add(converted)
	for _, write := range t.lost {
		key, remedy := keys.Newest(write.Moved), "nothing takes its place"
		if deprecation, _ := profile.DeprecationOf(key); slices.Contains(key, "tls") {
			remedy = "pass --certs-d, which moves it to the registry's hosts.toml"
		} else if deprecation != nil {
			remedy = deprecation.Instead
		}
		m.handled[write] = true
		m.node.Lost = append(m.node.Lost, Loss{write.Span, write.Moved, write.Data, remedy, t.isIdle(write, key)})
	}
	for _, write := range t.displaced {
		m.node.Displaced = append(m.node.Displaced, write.Span)
	}
	return nil
}

// changes returns how the values on the new release differ from those before, apart from what is accounted for.
func (m *move) changes(after *run) []diff.Change {
	changes := diff.Values(m.before.result(), after.result())
	moved := map[string]bool{}
	for i := range changes {
		change := &changes[i]
		if key := m.translator.newKey(change.Key); !slices.Equal(key, change.Key) {
			value := after.Lookup(key)
			change.Key, change.After = key, diff.Setting{Key: key, Data: value.Data(), Value: value}
			moved[key.String()] = true
		}
	}
	return slices.DeleteFunc(changes, func(change diff.Change) bool {
		return m.translator.converted[change.Key.String()] || change.Before.Data == nil && moved[change.Key.String()] ||
			tomldoc.Equal(change.Before.Data, change.After.Data) ||
			slices.ContainsFunc(change.Before.Value.Writes(), func(write *merge.Write) bool { return m.handled[write] })
	})
}

// changedDefaults returns those that `diff --to` lists, apart from the keys that the patch converts.
func (m *move) changedDefaults(after *run) []diff.Change {
	return slices.DeleteFunc(diff.ChangedDefaults(m.before.result(), after.result()), func(change diff.Change) bool {
		return m.translator.converted[change.Key.String()]
	})
}

// wasAsked reports whether somebody wrote a key's value. A zero that the new release reads as "not set" does not count.
func wasAsked(change diff.Change) bool {
	return isWritten(change.Before) && (!tomldoc.IsZero(change.Before.Data) || isWritten(change.After))
}

// isDerived reports whether the old release made a value from that of another key, as it does the ttrpc address.
func isDerived(change diff.Change) bool {
	return wasAsked(change) && change.Key.HasPrefix(merge.Key{"plugins", keys.TTRPC}) &&
		keyID(change.Before.Value.Writes()[0].Moved) != change.Key.String()
}

// pinValues writes down the values that would fall back to a default: those that the old release
// derived from written ones, local pull if transfer pull would fail, and with KeepDefaults the old defaults.
func (m *move) pinValues(after *run) {
	breaksPulls := slices.ContainsFunc(newFindings(m.before.Findings, after.Findings), func(finding lint.Finding) bool {
		return finding.Rule == "unpack-config-missing" ||
			finding.Rule == "config-path-list" && m.before.Registry().Get("config_path").Text() != ""
	})
	verifiers, _ := pullerOf(after).Verifiers()
	// A zero that was written, and meant "not set", stood for the old default too.
	changes := slices.DeleteFunc(m.changes(after), func(change diff.Change) bool { return !isWritten(change.Before) })
	changes = append(changes, m.changedDefaults(after)...)
	slices.SortFunc(changes, func(a, b diff.Change) int { return slices.Compare(a.Key, b.Key) })
	for _, change := range changes {
		wanted := m.KeepDefaults && !wasAsked(change) || isDerived(change) ||
			breaksPulls && slices.Equal(change.Key, diff.LocalPull)
		if verifiers != nil && slices.Equal(change.Key, diff.LocalPull) {
			continue // Only the transfer service runs image verifiers.
		}
		key := keys.In(m.node.Version, change.Key)
		field := m.translator.to.Root.At(key)
		if !wanted || isWritten(change.After) || change.Before.Data == nil || change.After.Data == nil ||
			field == nil || !canPin(change) {
			continue
		}
		if home := m.homeOf(after, change); home != nil {
			if len(m.before.files[home].Writes) == 0 { // The translator leaves a file with no keys as it is.
				m.translator.set(home, merge.Key{"version"}, int64(m.node.Version))
			}
			m.translator.set(home, key, change.Before.Data)
			m.pinned[change.Key.String()] = true
			m.node.Pinned = append(m.node.Pinned, effectOf(change))
		}
	}
}

// canPin leaves out an empty runtime type, which fails every pod; an empty config_path, which is read as none;
// and the items of a default list, which one written item would replace.
func canPin(change diff.Change) bool {
	name := change.Key.Last()
	return !slices.Contains(change.Key, "0") &&
		(change.Before.Data != "" || name != "runtime_type" && name != "config_path")
}

// homeOf returns the file, as it was, in which to pin a value; nil if there is none that may be edited.
func (m *move) homeOf(after *run, change diff.Change) *source.File {
	homes := []*source.File{change.Before.Value.Span().File}
	for _, file := range m.before.result().Files {
		supplier := after.homeOf(change.Key)
		if !after.has(profile.ReplacesPlugins) || supplier.Name == file.Source.Name {
			homes = append(homes, file.Source)
		}
	}
	at := slices.IndexFunc(homes, func(file *source.File) bool {
		return file != nil && m.whyNotEditable(m.before, file) == ""
	})
	if at < 0 {
		return nil
	}
	return homes[at]
}

// prove simulates the migrated files on the new release and on the target's later ones, and completes the account.
func (m *move) prove(files map[string]edited) error {
	after, err := m.runOn(files, m.To)
	if err != nil {
		return err
	}
	if err := cmp.Or(m.startsAsBefore(after, m.before), keepsPlaceholders(m.before, after)); err != nil {
		return err
	}
	for _, change := range m.changes(after) {
		effect := effectOf(change)
		switch {
		case wasAsked(change):
			return fmt.Errorf("%s, which %s sets, would not keep its value%s", keys.Short(change.Key),
				change.Before.Value.Span(), m.because())
		case m.pinned[change.Key.String()] || !isNotable(change) || change.After.Data == nil || !m.usesCRI(change.Key):
		case isWritten(change.After):
			m.node.Revived = append(m.node.Revived, effect)
		case isWritten(change.Before):
			m.node.Defaults = append(m.node.Defaults, effect)
		}
	}
	for _, change := range m.changedDefaults(after) {
		m.node.Defaults = append(m.node.Defaults, effectOf(change))
	}
	m.node.Drivers = driverEffects(m.before, after)
	m.node.Routes, m.node.Findings = routeEffects(m.before, after), newFindings(m.before.Findings, after.Findings)
	for _, stray := range m.before.result().Strays {
		m.node.Unedited = append(m.node.Unedited, stray.Source.Name+" is not imported")
	}
	return m.proveOnLater(files)
}

// usesCRI reports false for a key of CRI on a node that has it switched off.
func (m *move) usesCRI(key merge.Key) bool {
	_, disabled := m.before.Disabled()
	return !disabled || pluginOf(key) != keys.Runtime && pluginOf(key) != keys.Images
}

func (m *move) proveOnLater(files map[string]edited) error {
	for _, later := range m.node.Target.Releases {
		if !m.node.Target.Pinned || later.Compare(m.To) <= 0 {
			continue
		}
		was, err := m.runOn(nil, later)
		if err != nil {
			return err
		}
		is, err := m.runOn(files, later)
		if err != nil {
			return err
		}
		if err := m.startsAsBefore(is, was); err != nil {
			return err
		}
		m.node.Findings = append(m.node.Findings,
			newFindings(slices.Concat(was.Findings, m.node.Findings), is.Findings)...)
	}
	return nil
}

func (m *move) startsAsBefore(after, before *run) error {
	if !isWorse(after.Outcome, before.Outcome) && len(after.result().Faults) <= len(before.result().Faults) {
		return nil
	}
	cause := "it would not start as it does now"
	for _, finding := range slices.Backward(after.Findings) {
		if finding.Outcome == after.Outcome {
			cause = fmt.Sprintf("%s: %s; %s", finding.Span.File.Name, finding.Message, finding.Help)
		}
	}
	return fmt.Errorf("on containerd %s, %s%s", after.Release, cause, m.because())
}

// because names a file that was left as it is, which is the likely cause of a failure.
func (m *move) because() string {
	if len(m.node.Unedited) == 0 {
		return ""
	}
	return "; " + m.node.Unedited[0]
}
