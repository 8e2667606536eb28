package fix

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/fix/rewrite"
	"ctrdlint/merge/source"
)

const whyGenerated = "the distribution writes this file anew at each start; change its template or a drop-in"

// refusal is a reason not to make a patch, in words for the user.
type refusal = rewrite.RefusalError

// whyNotEditable says why a file of a run's node must be left as it is, or returns "".
func (g *fleet) whyNotEditable(r *run, file *source.File) string {
	t := g.targets[r.index]
	switch {
	case file == nil:
		return "the node has no main config file"
	case t.IsImage:
		return "the files lie in a built image; change what builds it"
	case distro.IsGenerated(file.Path) && (file.Assembly == nil || path.Base(file.Name) == path.Base(file.Path)):
		return whyGenerated
	case !r.unread().IsZero():
		return r.unread().String() + whyUnread
	case file.Assumed || r.hasAssumedRoot() && !isHostsFile(file.Path) && !g.options.trustsDropIns:
		return whyAssumedRoot
	case file.Assembly != nil, file.Data == nil && r.built.Base == nil:
		return "" // Its origins are judged once it is known which of them change.
	}
	return g.whyNotWritable(t, file)
}

// whyNotWritable says why a file of the repository must be left as it is, or returns "".
func (g *fleet) whyNotWritable(t *discover.Target, file *source.File) string {
	_, onDisk := t.DiskPath(file.Path)
	switch owner := t.Owner(file); {
	case !onDisk && file.Data == nil && file.Path != "":
		return "there is no folder for " + file.Path
	case g.options.others[file.Name]:
		return file.Name + " would have to change too; name the folder that has both files"
	case owner != "" && !slices.Contains(g.options.Owners, owner):
		return fmt.Sprintf("%s belongs to %s (if that is you, pass --owner %s)", file.Name, owner, owner)
	case g.set.Borrows(file.Name):
		return file.Name + " is not part of the tree"
	}
	return ""
}

const whyUnread = " was not checked, so no patch can be proved"

// unread returns a step that was not understood and may change the run's config, if there is one.
func (r *run) unread() source.Span {
	if len(r.built.NotChecked) > 0 {
		return cmp.Or(r.built.NotChecked[0].Span, r.built.Place())
	}
	for _, nodePath := range r.built.ConfigFiles() {
		if file, _ := r.built.File(nodePath); file.Unknown != "" && !isHostsFile(nodePath) {
			return cmp.Or(file.By, r.built.Place())
		}
	}
	return source.Span{}
}

// hasAssumedRoot reports whether the run's main config file is a guess, or starts from one.
func (r *run) hasAssumedRoot() bool {
	if r.root() == nil || r.root().Assumed {
		return r.root() != nil
	}
	if r.built.IsStored() {
		return false
	}
	file, _ := r.built.File(r.root().Path)
	return file.Assumed
}
