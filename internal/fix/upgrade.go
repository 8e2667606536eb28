package fix

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/fix/rewrite"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// maxSearches bounds the patterns that one attempt tries to word anew.
const maxSearches = 200

// attempt is one way to migrate some targets that share their text. Each pass starts from the patch so far.
type attempt struct {
	*fleet
	Goal

	members []*member
	// raises says that the files get the new release's own config version and names. Otherwise they keep theirs,
	// and only what that release would lose changes.
	raises bool
	// movesRegistries turns inline mirrors and TLS keys into hosts files.
	movesRegistries bool
	// isDraftOnly is set for a patch that cannot be proved, and only serves as advice.
	isDraftOnly bool

	files   map[string]edited
	splices []source.Span
	nodes   []Node
}

func (a *attempt) moves() []*move {
	var all []*move
	for _, each := range a.members {
		all = append(all, each.moves...)
	}
	return all
}

// versionFor returns the config version in which a variant's files are to be written.
func (a *attempt) versionFor(m *move) int {
	switch {
	case !a.raises, len(testsOfVersion3(m.unpatched)) > 0: // It is the test that has to change.
		return max(min(m.before.result().Version, m.before.Profile.ConfigVersion), 2)
	case m.unpatched.own.hasGeneratedRoot():
		return max(ownVersion(m.unpatched.own.result().Files[0]), 2)
	}
	return profile.Of(a.To).ConfigVersion
}

// run drafts the patch, and proves it.
func (a *attempt) run() error {
	a.files = map[string]edited{}
	for _, pass := range []func() error{
		a.translate, a.mendSearches, a.guardAppended, a.mendSearches, a.dropSearches,
		a.pinValues, a.fixNewFindings,
	} {
		if err := pass(); err != nil {
			return err
		}
	}
	if err := a.prove(); err != nil {
		return fmt.Errorf("cannot be migrated to %s: %w", a.To, err)
	}
	return nil
}

// write carries out a draft for each variant.
func (a *attempt) write(drafts []*draft) (*rewrite.Editor, error) {
	var originals []*source.File
	for _, each := range drafts {
		if each.run.switched != nil {
			name := each.run.switched.Line.File.Name
			originals = append(originals, &source.File{Name: name, Data: a.contentOf(each.run.switched.Line.File, a.files)})
		}
		if len(each.transfers) > 0 {
			made, err := each.apply()
			if err = cmp.Or(err, a.keepsSecrets(each, made)); err != nil {
				return nil, err
			}
		}
	}
	editor := rewrite.NewEditor(originals...)
	if version := a.versionFor(a.members[0].moves[0]); a.raises && len(a.files) == 0 {
		editor.Usual = func(table merge.Key) merge.Key {
			key := keys.In(version, keys.Newest(table.Child("any")))
			return key[:len(key)-1]
		}
	}
	files, err := writeBack(editor, drafts)
	if err != nil {
		return nil, err
	}
	return editor, a.take(files)
}

// take adds some files to the patch, and assembles every variant again.
func (a *attempt) take(files map[string]edited) error {
	for _, each := range a.members {
		if err := a.admit(each.index, files); err != nil && !a.isDraftOnly {
			return err
		}
	}
	addEdits(a.files, files)
	for _, each := range a.members {
		runs, err := each.runsOn(a.fleet, a.To, a.files)
		if err != nil {
			return err
		}
		for i, m := range each.moves {
			m.after = runs[i]
		}
	}
	return nil
}

// translate gives the keys their new form.
func (a *attempt) translate() error {
	var drafts []*draft
	for _, each := range a.members {
		each.unedited = nil
	}
	for _, m := range a.moves() {
		planned, err := m.draft(a)
		if err != nil {
			return err
		}
		if m.loads() {
			drafts = append(drafts, planned)
		}
	}
	editor, err := a.write(drafts)
	if err == nil && len(a.files) > 0 && a.raises {
		a.splices = editor.Splices()
	}
	return err
}

// servesOld reports whether a variant's steps must go on working on the old release's text.
func (a *attempt) servesOld(m *move) bool { return a.Both || m.before.hasAssumedRoot() }

// distance says how far a variant is from keeping its values, with some files edited. It may stop at a limit.
func (a *attempt) distance(m *move, files map[string]edited, limit int) int {
	total := 0
	for _, rel := range []release.Release{a.To, m.from} {
		after, err := a.counterpart(m.before, rel, files)
		if err != nil {
			return limit
		}
		if total += distance(m.before, after, m.changes(after)); total >= limit || !a.servesOld(m) {
			break
		}
	}
	return total
}

// mendSearches words anew each pattern that no longer does its job.
func (a *attempt) mendSearches() error {
	lineOf := func(search rewrite.Search) string {
		return search.Pattern + search.At.File.Line(search.At.Line()).Text()
	}
	hopeless := map[string]bool{}
	for _, m := range a.moves() {
		for len(hopeless) < maxSearches && m.loads() && len(m.before.built.Edits)+len(m.before.built.Tests) > 0 &&
			distance(m.before, m.after, m.changes(m.after)) > 0 {
			searches := searchesToMend(m.before, m.after)
			at := slices.IndexFunc(searches, func(each rewrite.Search) bool { return !each.At.IsZero() && !hopeless[lineOf(each)] })
			if at < 0 {
				break
			}
			// Of the wordings, it takes the first that leaves the fewest values wrong.
			best := a.closest(m, rewrite.Rewordings(searches[at], a.servesOld(m)), a.distance(m, a.files, math.MaxInt))
			if best == nil {
				hopeless[lineOf(searches[at])] = true
			} else if err := a.take(best); err != nil {
				return err
			}
		}
	}
	return nil
}

// closest returns the files with those of some edits that bring a variant closest, or nil if none gets below a distance.
func (a *attempt) closest(m *move, ways [][]rewrite.Edit, below int) map[string]edited {
	var best map[string]edited
	for _, edits := range ways {
		for i, edit := range edits {
			edits[i].Span.File = &source.File{Name: edit.Span.File.Name, Data: a.currentOf(m, edit.Span.File)}
		}
		changed, err := joinEdits(edits)
		if err != nil || below == 0 {
			continue
		}
		files := maps.Clone(a.files)
		addEdits(files, changed)
		if total := a.distance(m, files, below); total < below {
			best, below = changed, total
		}
	}
	return best
}

// dropSearches removes the steps that edit only a key which the new release no longer has.
func (a *attempt) dropSearches() error {
	for _, m := range a.moves() {
		for m.loads() && !a.servesOld(m) {
			var ways [][]rewrite.Edit
			for _, search := range searchesToMend(m.before, m.after) {
				if len(search.Worked.Matches) > 0 && !hasMatched(search.Edit) && m.isGone(search.Worked.Matches[0].Before) {
					ways = append(ways, rewrite.Removals(search.Edit)...)
				}
			}
			if len(ways) == 0 {
				break
			}
			best := a.closest(m, ways, a.distance(m, a.files, math.MaxInt)+1)
			if best == nil {
				break
			}
			if err := a.take(best); err != nil {
				return err
			}
		}
	}
	return nil
}

// currentOf returns what a file of a variant holds with the patch so far, and no branch switched on.
func (a *attempt) currentOf(m *move, file *source.File) []byte {
	if switched := m.before.switched; switched != nil && switched.Line.File.Name == file.Name {
		return a.contentOf(switched.Line.File, a.files)
	}
	return file.Data
}

// guardAppended serves both releases where tables with old names are added to containerd's default text, whose
// config version is the node's own. A step renames them unless that version is the old one.
func (a *attempt) guardAppended() error {
	var edits []rewrite.Edit
	for _, m := range a.moves() {
		if !a.servesOld(m) || !m.loads() || !m.after.hasGeneratedRoot() || m.after.built.Distribution != "" ||
			m.after.switched != nil || m.after.result().Files[0].Version <= m.before.Profile.ConfigVersion {
			continue
		}
		var last *merge.Write
		var scripts []string
		for _, write := range m.after.result().Files[0].Writes {
			if isOwnLine(write) && write.Fate != merge.InEffect && pluginOf(write.Key) == keys.CRI && len(write.Key) > 3 {
				plugin := strings.TrimPrefix(pluginOf(keys.Newest(write.Key)), profile.PluginPrefix)
				last, scripts = write, appendNew(scripts, `s/grpc.v1.cri\(..`+write.Key[2]+`\)/`+plugin+`\1/`)
			}
		}
		if last == nil {
			continue
		}
		config := m.after.root().Path
		edit, err := rewrite.Command(last.Header, m.after.lastStep(m.after.root()), "Use the table names of containerd 2 where that is installed",
			fmt.Sprintf("grep -q '^version = 2' %s || sed -i '%s' %[1]s", config, strings.Join(scripts, "; ")))
		if err != nil {
			return err
		}
		edits = append(edits, edit)
	}
	if len(edits) == 0 {
		return nil
	}
	files, err := joinEdits(edits)
	if err != nil {
		return err
	}
	return a.take(files)
}

// pinValues writes down the values that the new release would not arrive at by itself.
func (a *attempt) pinValues() error {
	var drafts []*draft
	for _, each := range a.members {
		for _, m := range each.moves {
			breaksPulls := m.loads() && slices.ContainsFunc(m.changedDefaults(), isLocalPull) &&
				slices.ContainsFunc(m.after.findingsBy(a.pullRules()), func(finding lint.Finding) bool {
					return finding.Severity > lint.Note &&
						(finding.Rule != "config-path-list" || m.before.Registry().Get("config_path").Text() != "")
				})
			drafts = append(drafts, m.pinValues(a, breaksPulls))
		}
	}
	if !slices.ContainsFunc(drafts, func(each *draft) bool { return len(each.steps) > 0 }) {
		return nil
	}
	_, err := a.write(drafts)
	return err
}

func isLocalPull(change diff.Change) bool { return slices.Equal(change.Key, diff.LocalPull) }

// pullRules returns the rules that say that transfer pull fails where local pull did not.
func (a *attempt) pullRules() []*lint.Rule {
	return slices.DeleteFunc(slices.Clone(a.options.Rules), func(rule *lint.Rule) bool {
		return rule.ID != "unpack-config-missing" && rule.ID != "config-path-list"
	})
}

// keepsValue reports whether the fix of a finding only saves a value that the old release has too.
func keepsValue(finding lint.Finding) bool {
	kinds := []remedy.Kind{
		remedy.AddRuntimesTable, remedy.MoveToAddress, remedy.JoinTCPSettings, remedy.AddUnpackEntries, remedy.NameCertsDir,
	}
	return len(finding.Fixes) > 0 && (slices.Contains(kinds, finding.Fixes[0].Kind) || finding.Rule == "writer-erases")
}

// fixNewFindings fixes, as `fix` would, the losses that only the new release has.
func (a *attempt) fixNewFindings() error {
	for _, each := range a.members {
		found, err := each.newFindings(a.fleet, a.files, a.To)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(finding lint.Finding) bool { return !keepsValue(finding) })
		if len(found) == 0 {
			continue
		}
		g := *a.fleet
		g.targets, g.accepted = slices.Clone(g.targets), maps.Clone(g.accepted)
		addEdits(g.accepted, a.files)
		g.options.only = func(finding lint.Finding) bool {
			return slices.ContainsFunc(found, func(other lint.Finding) bool { return other.Rule == finding.Rule })
		}
		for _, other := range a.members {
			g.targets[other.index] = g.targets[other.index].On(a.releasesOf(other)...)
		}
		fixed, err := g.search(each.index, new(maxRechecks*len(g.targets)), map[lint.Identity]error{})
		if err == nil && len(fixed.at.files) > 0 {
			err = a.take(fixed.at.files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// releasesOf returns those that are to run a target's files.
func (a *attempt) releasesOf(each *member) []release.Release {
	releases := []release.Release{a.To}
	if a.Both && each.from != a.To {
		releases = []release.Release{each.from, a.To}
	}
	for _, later := range each.target.Releases {
		if each.target.Pinned && later.Compare(a.To) > 0 && len(each.target.Releases) > 1 {
			releases = append(releases, later)
		}
	}
	return releases
}

// prove compares every variant on the old release with itself on each that is to run the patch, and writes the account.
func (a *attempt) prove() error {
	a.nodes = nil
	for _, each := range a.members {
		node := Node{Target: each.target, From: each.from, Version: each.moves[0].after.statedVersion(), Splices: a.splices}
		for _, m := range each.moves {
			if err := m.account(&node); err != nil {
				return err
			}
		}
		if err := cmp.Or(a.proveOnOthers(each, &node), a.keepsHosts(each.index, a.files)); err != nil {
			return err
		}
		node.Unedited = each.unedited
		a.nodes = append(a.nodes, node)
	}
	for _, index := range a.otherReaders(-1, a.files) {
		if slices.ContainsFunc(a.members, func(each *member) bool { return each.index == index }) {
			continue
		}
		if err := a.harmTo(index, nil, a.files, nil, nil); err != nil {
			return fmt.Errorf("the files are shared, and %w; migrate the targets together", err)
		}
	}
	return nil
}

// proveOnOthers covers the old release of a patch for both, and the later ones that a target names.
func (a *attempt) proveOnOthers(each *member, node *Node) error {
	for _, rel := range a.releasesOf(each) {
		found, err := each.newFindings(a.fleet, a.files, rel)
		if err != nil {
			return err
		}
		node.Findings = append(node.Findings, unseen(node.Findings, found)...)
		if rel == a.To {
			continue
		}
		runs, err := each.runsOn(a.fleet, rel, a.files)
		if err != nil {
			return err
		}
		for i, m := range each.moves {
			if err := m.keepsValues(runs[i], rel == each.from); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepsValues fails if a run on another release than the goal starts worse or, if it must not, has other values.
func (m *move) keepsValues(other *run, isExact bool) error {
	if !m.loads() {
		return nil
	}
	if err := m.startsAsBefore(other); err != nil || !isExact {
		return err
	}
	for _, change := range m.changes(other) {
		if wasAsked(change) || isStray(m.before, change) && !m.isRevived(change) {
			return fmt.Errorf("on %s, %s would change", other, keys.Short(change.Key))
		}
	}
	return keepsRegistries(m.before, other)
}

// troubles counts what an attempt that is proved leaves for a person to do.
func (a *attempt) troubles() int {
	count := 0
	for _, node := range a.nodes {
		count += node.troubles()
	}
	return count
}

// migrate tries the ways to migrate some targets, and returns the first that leaves nothing to do, or else the
// one that leaves least. If none is proved, it returns the first with its error.
func (g *fleet) migrate(members []*member, goal Goal) (*attempt, error) {
	var best, first, last *attempt
	var refused error
	whyKept := whyNotRaised(members)
	for _, a := range g.attempts(members, goal, whyKept == "") {
		err := a.run()
		last = a
		if a.raises && err != nil {
			whyKept = cmp.Or(whyKept, strings.TrimPrefix(err.Error(), "cannot be migrated to "+goal.To.String()+": "))
		} else if a.raises && a.troubles() > 0 {
			whyKept = cmp.Or(whyKept, "the new release would find more in files with the new names")
		}
		if first == nil {
			first, refused = a, err
		}
		if err == nil && (best == nil || a.troubles() < best.troubles()) {
			best = a
		}
		if best != nil && best.troubles() == 0 {
			break
		}
		if a.movesRegistries && err != nil && len(a.members) > 0 {
			a.members[0].whyInline = err.Error()
		}
	}
	if best == nil {
		return first, refused
	}
	if best != last { // The variants have the runs of the last attempt.
		if err := best.run(); err != nil {
			return best, err
		}
	}
	for i, each := range members {
		if node := &best.nodes[i]; !best.raises && !goal.Both && node.Version < profile.Of(goal.To).ConfigVersion &&
			(!each.moves[0].unpatched.own.hasGeneratedRoot() || best.troubles() > 0) {
			node.WhyKept = whyKept
		}
		if !best.movesRegistries {
			best.nodes[i].WhyInline = members[0].whyInline
		}
	}
	return best, nil
}

// attempts returns the ways to migrate some targets, the best first.
func (g *fleet) attempts(members []*member, goal Goal, mayRaise bool) []*attempt {
	raising, moving := []bool{false}, []bool{goal.CertsD}
	if mayRaise && !goal.Both {
		raising = []bool{true, false}
	}
	isDropped := func(m *move) bool {
		return m.loads() && slices.ContainsFunc(inlineWrites(m.before), isTLSKey) && !profile.HasInlineTLS.Has(goal.To)
	}
	isRefused := func(m *move) bool {
		return m.loads() && len(inlineWrites(m.before)) > 0 && profile.DefaultPathWithMirrors.Affected.Has(goal.To)
	}
	if !goal.CertsD && slices.ContainsFunc(members, func(each *member) bool {
		return slices.ContainsFunc(each.moves, isDropped) || slices.ContainsFunc(each.moves, isRefused)
	}) {
		moving = []bool{true, false}
	}
	var all []*attempt
	for _, moves := range moving {
		for _, raises := range raising {
			all = append(all, &attempt{fleet: g, Goal: goal, members: members, raises: raises, movesRegistries: moves})
		}
	}
	return all
}

// whyNotRaised says why some targets must keep their config version, or returns "".
func whyNotRaised(members []*member) string {
	versions := map[string]source.Span{}
	for _, each := range members {
		if len(each.unreached) > 0 {
			return "no variant reaches the old names at " + each.unreached[0].String()
		}
		for _, m := range each.moves {
			if m.before.hasAssumedRoot() && (len(m.before.result().Files) > 1 || !m.before.built.IsStored()) {
				return "the main config file is not among the files"
			}
			for _, r := range []*run{m.before.own, m.unpatched.own} {
				if r.hasGeneratedRoot() || r.root() == nil || r.result().Files[0].VersionSpan.IsZero() {
					continue
				}
				pieces := text.Of(r.result().Files[0].VersionSpan)
				own := pieces[len(pieces)-1].Span
				if known := versions[own.File.Name]; !known.IsZero() && known.Start != own.Start &&
					known.Text() != own.Text() {
					return own.File.Name + " chooses its config version itself"
				}
				versions[own.File.Name] = own
			}
		}
	}
	return ""
}
