package fix

import (
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/reason"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// respell gives the finding's writes the names of a config version, or of their file's if that is 0.
func (m *mender) respell(version int) {
	for _, write := range m.writes() {
		t := newTranslator(m.run, m.plan, m.Profile, version)
		if version == 0 {
			t.version = m.versions[write.Span.File]
		}
		if key, data := t.newForm(write); t.isUnset(write, key, data) {
			m.remove(write)
		} else if len(key) > 1 {
			t.carry(write, key, data)
		}
	}
}

// useFileNames renames keys from another config version to those of their file's.
func useFileNames(m *mender) bool {
	m.respell(0)
	return m.did("use the names of the file's config version")
}

// useNewestNames renames keys so that the release has no need to migrate them.
func useNewestNames(m *mender) bool {
	m.respell(m.Profile.ConfigVersion)
	return m.did("use the release's own names, which need no migration")
}

// useGuessedKeys corrects a misspelt, misplaced or unquoted name, where there is no other likely reading.
func useGuessedKeys(m *mender) bool {
	summary := ""
	for _, write := range m.writes() {
		asked := *write
		if write.Fate == merge.Rejected && write.Reason == "" { // A plugin name that 1.x refuses.
			asked.Fate = merge.UnknownPlugin
		}
		if asked.Fate != merge.UnknownKey && asked.Fate != merge.UnknownPlugin {
			return false
		}
		guess := suggest.Key(m.Settings, &asked)
		if !guess.Sure {
			if isTable(write.Data) {
				continue
			}
			if guess.Kind == suggest.None {
				return false
			}
			return m.decline("it may stand for " + m.spell(write.Span.File, guess.Key).String() + ", but that is not certain; rename it, or delete it")
		}
		to := m.spell(write.Span.File, guess.Key)
		if rivals := m.Lookup(guess.Key).Writes(); len(rivals) == 1 && rivals[0].Span.File == write.Span.File && !tomldoc.Equal(rivals[0].Data, write.Data) {
			return m.decline(rivals[0].Span.String() + " sets " + keys.Short(to) + " already, so there would be two values; keep one of them")
		}
		m.rename(write, to)
		m.intent.revives = m.intent.revives || to[0] == "version" || to[0] == "imports"
		if summary = "write it as " + to.String(); len(m.writes()) > 1 {
			summary = "write the keys under [" + to[:len(to)-1].String() + "]"
		}
	}
	return m.did(summary)
}

// renameListedPlugin spells out a short name in disabled_plugins or required_plugins.
func renameListedPlugin(m *mender) bool {
	for _, write := range m.writes() {
		items, _ := write.Data.([]any)
		at := slices.Index(write.Items, m.finding.Span)
		if at < 0 || len(write.Key) > 1 {
			continue
		}
		name, _ := items[at].(string)
		full := keys.FullName(name)
		for _, renamed := range keys.RenamedPlugins {
			if full == renamed.Old && m.Profile.HasPlugin(renamed.New) {
				full = renamed.New
			}
		}
		isKnown := m.Profile.HasPlugin(full) || strings.HasPrefix(full, keys.SnapshotterPrefix)
		if full == keys.CRI && write.Moved[0] == "disabled_plugins" {
			return m.decline("either delete the entry, if Kubernetes runs on this node, or write the full name to keep CRI off")
		}
		if isKnown && full != name {
			m.setItem(write, at, full)
			return m.did("write " + tomldoc.Format(full))
		}
	}
	return false
}

// winner returns the file whose table discards the finding's writes.
func (m *mender) winner() *source.File { return m.finding.Span.File }

// moveToWinner carries the settings that a later table discards into its file.
func moveToWinner(m *mender) bool {
	for _, write := range m.finding.Writes {
		m.move(write, m.winner(), write.Key)
	}
	return m.did("move the discarded settings into " + m.winner().Name)
}

// copyToWinner does the same where the earlier files have to stay as they are.
func copyToWinner(m *mender) bool {
	for _, write := range m.finding.Writes {
		if slices.Contains(write.Key, "0") { // An array of tables has no key to set.
			return false
		}
		m.set(m.winner(), write.Key, write.Data)
	}
	return m.did("repeat the discarded settings in " + m.winner().Name)
}

// keepOneSpelling gives a key that loses to the default its documented spelling.
func keepOneSpelling(m *mender) bool {
	for _, write := range m.writes() {
		switch {
		case write.Reason == reason.ShortAndFullName:
			m.rename(write, merge.Key{"plugins", keys.FullName(write.Key[1])}.Child(write.Key[2:]...))
		case len(m.Lookup(write.Moved).Writes()) == 0:
			m.rename(write, m.spell(write.Span.File, write.Moved))
		default:
			return m.decline("both spellings are written; delete the one whose value you do not want")
		}
	}
	return m.did("use the documented spelling")
}

// moveToResetter moves a socket's owner to the later file whose address makes migration reset it.
func moveToResetter(m *mender) bool {
	for _, write := range m.finding.Writes {
		if write.Reason == reason.ResetByMigration {
			m.move(write, write.Cause.File, m.spell(write.Cause.File, write.Moved))
		}
	}
	return m.did("move it to the file that sets the address")
}

// joinTCPSettings moves the TLS keys of the TCP listener to the table that has its address.
func joinTCPSettings(m *mender) bool {
	for _, address := range m.Get(keys.GRPCTCP, "address").Writes() {
		version := keys.NewestVersion
		if address.Key[0] != "plugins" {
			version = 2
		}
		for _, write := range m.finding.Writes {
			m.move(write, address.Span.File, keys.In(version, write.Moved))
		}
	}
	return m.did("move the TLS settings to the listener's address")
}

// convertValue gives a value the type that its key needs, where only the spelling is wrong.
func convertValue(m *mender) bool {
	summary := ""
	for _, write := range m.writes() {
		field := m.Profile.Root.At(write.Moved)
		if write.Reason == reason.RuncOption {
			field = m.Profile.RuncOptions.Member(write.Moved.Last())
		}
		if field == nil || write.Fate != merge.Rejected || len(write.Scope) != len(write.Moved) {
			return false
		}
		data := converted(write.Data, field)
		if data == nil {
			return false
		}
		m.set(write.Span.File, write.Key, data)
		m.intent.gains[settingID(write.Moved)], summary = true, "write it as "+field.Kind.String()
		m.intent.revives = m.intent.revives || write.Moved[0] == "version" || write.Moved[0] == "imports"
	}
	return m.did(summary)
}

// converted returns a value in a field's type, or nil if that would take a guess.
func converted(data any, field *profile.Field) any {
	text, isText := data.(string)
	if !isText {
		text = tomldoc.Format(data)
	}
	number, notNumber := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	fraction, notFraction := strconv.ParseFloat(text, 64)
	switch kind := field.Kind; {
	case kind == profile.Bool && (text == "true" || text == "false"):
		return text == "true"
	case kind == profile.Int && notNumber == nil && (text == "0" || text[0] != '0'):
		return number
	case kind == profile.Float && notFraction == nil:
		return fraction
	case kind == profile.String && notNumber == nil && strings.HasSuffix(field.Name, "_port"):
		return strconv.FormatInt(number, 10)
	case kind == profile.Strings && isText && text != "" && !strings.ContainsAny(text, ", ["):
		return []any{text}
	}
	return nil
}
