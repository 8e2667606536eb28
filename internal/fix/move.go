package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/diff"
	"ctrdlint/internal/fix/rewrite"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// move is the migration of one variant of a target, or of one branch that is switched off.
type move struct {
	*member

	// before is the run on the old release, and unpatched the same files on the new one.
	before, unpatched *run

	// The rest belongs to the attempt at hand. after is on the new release, with the patch so far.
	translator *translator
	after      *run
	// handled are the keys that the patch removes or replaces, and accounts for.
	handled map[string]bool
	pinned  []Effect
}

// loads reports whether the old release reads the files, so that there are values to keep.
func (m *move) loads() bool { return len(m.before.result().Faults) == 0 && !m.before.result().Partial }

// draft plans the new form of the variant's files.
func (m *move) draft(a *attempt) (*draft, error) {
	t := newTranslator(m.before.own, newDraft(), profile.Of(a.To), a.versionFor(m))
	t.draft.run, t.keeps = m.before.own, !a.raises
	t.leavesIdle = t.keeps || m.unpatched.own.hasGeneratedRoot() && t.version == m.before.own.statedVersion()
	m.translator, m.handled, m.pinned = t, map[string]bool{}, nil
	if !m.loads() {
		return t.draft, nil
	}
	converted := newDraft()
	t.skipped = map[*merge.Write]bool{}
	if a.movesRegistries {
		if err := m.moveRegistries(a, converted); err != nil {
			return nil, err
		}
	}
	reached := reachOf(m.unpatched)
	for _, write := range m.before.own.result().Writes {
		// A line that the source writes for the old release alone stays as it is.
		t.skipped[write] = t.skipped[write] || !isOwnLine(write) || !isReached(reached, write)
	}
	t.replaceShims()
	isDone := t.to == t.Profile && !slices.ContainsFunc(t.result().Files, func(file *merge.File) bool {
		return file.Version != t.version && len(file.Writes) > 0
	})
	t.rewrite(func(file *merge.File) bool {
		if isDone || !slices.ContainsFunc(file.Writes, isAuthored) {
			return false
		}
		why := a.whyNotEditable(m.before.own, file.Source)
		if why != "" {
			m.unedited = appendNew(m.unedited, why)
		}
		return why == "" || a.isDraftOnly
	})
	t.add(converted)
	for _, write := range slices.Concat(t.lost, slices.Collect(maps.Keys(t.successors))) {
		m.handled[keyID(write.Moved)] = true
	}
	return t.draft, nil
}

func (m *move) moveRegistries(a *attempt, converted *draft) error {
	t := m.translator
	moved, err := toCertsD(m.before.own, converted, t.version)
	if err != nil {
		return err
	}
	key := registryKey("config_path")
	// Whichever variant has no mirror today must find the files once it has.
	if !m.before.own.built.IsStored() && len(converted.steps) == 0 && m.before.own.Lookup(key).Text() == "" &&
		slices.ContainsFunc(m.moves, func(other *move) bool { return len(inlineWrites(other.before.own)) > 0 }) {
		converted.set(m.before.own.root(), keys.In(t.version, key), defaultCertsDir)
	}
	for _, file := range converted.touched() {
		if why := a.whyNotEditable(m.before.own, file); why != "" {
			return refusal(why)
		}
	}
	for write := range moved {
		t.skipped[write], m.handled[keyID(write.Moved)] = true, true
	}
	t.converted[key.String()] = len(converted.intent.gains) > 0 || !m.before.own.built.IsStored()
	return nil
}

// isOwnLine reports whether the repository spells a write's line, and the header above it.
func isOwnLine(write *merge.Write) bool {
	return isAuthored(write) && (write.Header.IsZero() || !text.Of(write.Header).Slice(0, 1).IsBuiltin())
}

// reachOf returns the source that a run's config is made of, and that its steps search for or write.
func reachOf(runs ...*run) rewrite.Reach {
	reached := rewrite.Reach{}
	for _, r := range runs {
		if r.own != r {
			reached.Join(reachOf(r.own))
		}
		if r.built.IsStored() {
			continue
		}
		for _, nodePath := range r.built.Written() {
			if file, _ := r.built.File(nodePath); plan.IsConfigPath(nodePath) || r.built.Distribution != "" ||
				nodePath == r.node.Config {
				reached.Add(file.Text)
			}
		}
		for _, edit := range r.built.Edits {
			reached.Add(text.Concat(edit.Saw, edit.Sought, edit.Writes))
		}
		for _, test := range r.built.Tests {
			reached.Add(test.Sought)
		}
	}
	return reached
}

func isReached(reached rewrite.Reach, write *merge.Write) bool {
	return write.Span.IsZero() || write.Span.File.Assembly == nil || reached.Has(write.Span.Origin()) ||
		len(reached) == 0
}

// changes returns how the values of a run differ from those before, apart from what is accounted for.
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
	return append([]diff.Change{}, slices.DeleteFunc(changes, func(change diff.Change) bool {
		return m.translator.converted[change.Key.String()] || m.isIdle(change) || isIncidental(change) || change.Before.Data == nil && moved[change.Key.String()] ||
			tomldoc.Equal(change.Before.Data, change.After.Data) ||
			slices.ContainsFunc(change.Before.Value.Writes(), func(write *merge.Write) bool { return m.handled[keyID(write.Moved)] })
	})...)
}

// isIdle reports whether a change is only that of a key which is gone, and asked for nothing.
func (m *move) isIdle(change diff.Change) bool {
	writes := change.Before.Value.Writes()
	return len(writes) > 0 && !isWritten(change.After) && m.translator.isRemoved(writes[0], keys.Newest(writes[0].Moved)) &&
		m.translator.isIdle(writes[0], keys.Newest(writes[0].Moved))
}

// isGone reports whether a line of the old default text sets a key that the new release does not have.
func (m *move) isGone(line string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return slices.ContainsFunc(m.before.result().Writes, func(write *merge.Write) bool {
		key, _ := m.translator.newForm(write)
		return write.Key.Last() == name && m.translator.isRemoved(write, key)
	})
}

// isIncidental reports whether a change is of the transfer service, whose keys a pattern for CRI's hits too, as far
// as each release prints them.
func isIncidental(change diff.Change) bool {
	writes := change.Before.Value.Writes()
	return pluginOf(change.Key) == keys.Transfer && len(writes) > 0 && !isOwnLine(writes[0]) && !isAsked(change.After)
}

// isByRelease reports whether the source itself gives a key another value on the new release, or none.
func (m *move) isByRelease(change diff.Change) bool {
	write := change.Before.Value.Writes()[0]
	if m.before.built.IsStored() || !isReached(reachOf(m.unpatched), write) {
		return !m.before.built.IsStored()
	}
	now := m.unpatched.Lookup(change.Key).Writes()
	return len(now) > 0 && isAuthored(now[0]) && profile.Same(now[0].Data, change.After.Data) &&
		!slices.ContainsFunc(text.Of(write.ValueSpan), func(piece text.Piece) bool { return piece.Kind == text.Builtin }) &&
		(lint.OriginAt("", now[0].Span) == lint.OriginAt("", write.Span) || !isReached(reachOf(m.before), now[0])) &&
		len(m.before.built.Edits) == 0
}

// changedDefaults returns those that `diff --to` lists, apart from the keys that the patch converts.
func (m *move) changedDefaults() []diff.Change {
	return slices.DeleteFunc(diff.ChangedDefaults(m.before.result(), m.after.result()), func(change diff.Change) bool {
		return m.translator.converted[change.Key.String()]
	})
}

// wasAsked reports whether the repository wrote a key's value. A zero that the new release reads as "not set"
// does not count.
func wasAsked(change diff.Change) bool {
	return isAsked(change.Before) && (!tomldoc.IsZero(change.Before.Data) || isWritten(change.After))
}

// isDerived reports whether the old release made a value from that of another key, as it does the ttrpc address.
func isDerived(change diff.Change) bool {
	return wasAsked(change) && change.Key.HasPrefix(merge.Key{"plugins", keys.TTRPC}) &&
		keyID(change.Before.Value.Writes()[0].Moved) != change.Key.String()
}

// pinValues writes down the values that would fall back to a default: those that the old release
// derived from written ones, local pull if transfer pull would fail, and with KeepDefaults the old defaults.
func (m *move) pinValues(a *attempt, breaksPulls bool) *draft {
	planned := newDraft()
	planned.run = m.after
	if !m.loads() {
		return planned
	}
	verifiers, _ := pullerOf(m.after).Verifiers()
	// A zero that was written, and meant "not set", stood for the old default too.
	changes := slices.DeleteFunc(m.changes(m.after), func(change diff.Change) bool { return !isWritten(change.Before) })
	changes = append(changes, m.changedDefaults()...)
	slices.SortFunc(changes, func(a, b diff.Change) int { return slices.Compare(a.Key, b.Key) })
	for _, change := range changes {
		isLocalPull := slices.Equal(change.Key, diff.LocalPull)
		wanted := a.KeepDefaults && !wasAsked(change) || isDerived(change) || breaksPulls && isLocalPull
		// Only the transfer service runs image verifiers.
		if !wanted || verifiers != nil && isLocalPull || isAsked(change.After) || !canPin(change) {
			continue
		}
		home := m.homeOf(a, change)
		version := m.translator.version
		if home == nil || m.translator.field(m.translator.to, change.Key) == nil ||
			a.Both && m.translator.field(m.before.Profile, change.Key) == nil {
			continue
		}
		if len(m.after.files[home].Writes) == 0 { // The translator leaves a file with no keys as it is.
			planned.set(home, merge.Key{"version"}, int64(version))
		}
		planned.set(home, keys.In(version, change.Key), change.Before.Data)
		m.pinned = append(m.pinned, effectOf(change))
	}
	return planned
}

// canPin leaves out an empty runtime type, which fails every pod; an empty config_path, which is read as none;
// and the items of a default list, which one written item would replace.
func canPin(change diff.Change) bool {
	name := change.Key.Last()
	return change.Before.Data != nil && change.After.Data != nil && !slices.Contains(change.Key, "0") &&
		(change.Before.Data != "" || name != "runtime_type" && name != "config_path")
}

// homeOf returns the file in which to pin a value; nil if there is none that may be edited.
func (m *move) homeOf(a *attempt, change diff.Change) *source.File {
	var homes []*source.File
	old := change.Before.Value.Span().File
	for _, file := range m.after.result().Files {
		switch {
		case m.after.built.Distribution != "" && !slices.ContainsFunc(file.Writes, isAuthored):
		case old != nil && old.Path == file.Source.Path:
			homes = slices.Insert(homes, 0, file.Source)
		case !m.after.has(profile.ReplacesPlugins) || m.after.homeOf(change.Key) == file.Source:
			homes = append(homes, file.Source)
		}
	}
	if at := slices.IndexFunc(homes, func(file *source.File) bool { return a.whyNotEditable(m.after, file) == "" }); at >= 0 {
		return homes[at]
	}
	return nil
}

// account adds what the patch does to the variant to its node's account, or says why it must not be kept.
func (m *move) account(node *Node) error {
	if !m.loads() {
		return nil
	}
	if err := cmp.Or(m.startsAsBefore(m.after), keepsRegistries(m.before, m.after)); err != nil {
		return err
	}
	for _, write := range m.translator.lost {
		node.addLoss(m.lossOf(write))
	}
	for _, write := range m.translator.displaced {
		node.Displaced = appendNew(node.Displaced, write.Span.String())
	}
	for write, now := range m.translator.successors {
		if !profile.Same(write.Data, now.data) {
			m.list(&node.Replaced, Effect{Key: now.key, Before: write.Data, After: now.data})
		}
	}
	for _, change := range m.changes(m.after) {
		if err := m.accountFor(change, node); err != nil {
			return err
		}
	}
	if m == m.moves[0] {
		for _, change := range m.changedDefaults() {
			m.list(&node.Defaults, effectOf(change))
		}
	}
	m.list(&node.Pinned, m.pinned...)
	m.list(&node.Drivers, driverEffects(m.before, m.after)...)
	if !hasUnknownRegistry(m.before) {
		m.list(&node.Routes, routeEffects(m.before, m.after)...)
	}
	for _, stray := range m.before.result().Strays {
		if stray.Source.Assembly == nil {
			m.unedited = appendNew(m.unedited, stray.Source.Name+" is not imported")
		}
	}
	return nil
}

func (m *move) accountFor(change diff.Change, node *Node) error {
	isPinned := slices.ContainsFunc(m.pinned, func(each Effect) bool { return slices.Equal(each.Key, change.Key) })
	switch effect := effectOf(change); {
	case wasAsked(change) && m.isByRelease(change):
		m.list(&node.ByRelease, effect)
	case wasAsked(change) && !isOwnLine(change.Before.Value.Writes()[0]) && m.isGone(change.Before.Value.Name()):
		node.addLoss(m.lossOf(change.Before.Value.Writes()[0]))
	case wasAsked(change):
		return fmt.Errorf("%s, which %s sets, would not keep its value%s", keys.Short(change.Key),
			change.Before.Value.Span(), m.because())
	case isPinned || !isNotable(change) || change.After.Data == nil || !m.usesCRI(change.Key):
	case isStray(m.before, change) && !m.isRevived(change):
		return fmt.Errorf("on %s, the patch would also set %s", m.after, keys.Short(change.Key))
	case isAsked(change.After):
		m.list(&node.Revived, effect)
	case isWritten(change.Before) && change.Before.Data != nil && m == m.moves[0]:
		m.list(&node.Defaults, effect)
	}
	return nil
}

// isRevived reports whether a value that starts to count was written before, or is for the new release alone.
func (m *move) isRevived(change diff.Change) bool {
	isDead := func(write *merge.Write) bool {
		_, data := m.translator.newForm(write)
		return write.Fate != merge.InEffect && profile.Same(data, change.After.Data)
	}
	return m.before.built.IsStored() || pluginOf(change.Key) == keys.Transfer ||
		slices.ContainsFunc(m.before.result().Writes, isDead) ||
		profile.Same(m.unpatched.Lookup(change.Key).Data(), change.After.Value.Data()) ||
		change.After.Value.HasPlaceholder() && m.before.when() != ""
}

// list adds the effects that a list lacks, with the variant's condition.
func (m *move) list(all *[]Effect, effects ...Effect) {
	for _, effect := range effects {
		if !slices.ContainsFunc(*all, func(known Effect) bool { return known.id() == effect.id() }) {
			effect.When = m.before.when()
			*all = append(*all, effect)
		}
	}
}

func (m *move) lossOf(write *merge.Write) Loss {
	key, remedy := keys.Newest(write.Moved), "nothing takes its place"
	if deprecation, _ := profile.DeprecationOf(key); deprecation != nil {
		remedy = deprecation.Instead
	}
	return Loss{write.Span, write.Moved, write.Data, remedy, m.translator.isIdle(write, key)}
}

// usesCRI reports false for a key of CRI on a node that has it switched off.
func (m *move) usesCRI(key merge.Key) bool {
	_, disabled := m.before.Disabled()
	return !disabled || pluginOf(key) != keys.Runtime && pluginOf(key) != keys.Images
}

// startsAsBefore fails if a run starts worse than the old one, or if its script now goes another way.
func (m *move) startsAsBefore(after *run) error {
	if tests := changedTests(m.before, after); len(tests) > 0 {
		return fmt.Errorf("on %s, the test at %s would have another answer", after, tests[0].Sought.Origin())
	}
	if unread := after.built.NotChecked; len(unread) > len(m.before.built.NotChecked) && m.before.when() == "" {
		return fmt.Errorf("on %s, %s could not be checked, because %s", after, unread[len(unread)-1].Span, unread[len(unread)-1].Why)
	}
	if !isWorse(after.Outcome, m.before.Outcome) && len(after.result().Faults) == 0 {
		return nil
	}
	cause := "it would not start as it does now"
	for _, finding := range slices.Backward(after.findingsBy(m.rules)) {
		if finding.Outcome == after.Outcome {
			cause = fmt.Sprintf("%s: %s; %s", finding.Span, finding.Message, finding.Help)
		}
	}
	return fmt.Errorf("on %s, %s%s", after, cause, m.because())
}

// because names a file that was left as it is, which is the likely cause of a failure.
func (m *move) because() string {
	if len(m.unedited) == 0 {
		return ""
	}
	return "; " + m.unedited[0]
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
