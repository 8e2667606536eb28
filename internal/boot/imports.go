package boot

import (
	"path"
	"slices"

	"ctrdlint/internal/suggest"
	"ctrdlint/merge"
)

// AbsentImport returns the path of a missing import that another program may well write on the node, or "". Such
// a file lies outside the config's own folder, in one of which the files that were checked show nothing.
func (r *Result) AbsentImport(fault merge.Fault) string {
	simulated := r.Config.Result
	at := slices.IndexFunc(simulated.Imports, func(entry merge.Import) bool { return entry.Span == fault.Span })
	if r.complete || fault.Kind != merge.FaultImport || at < 0 || len(simulated.Imports[at].Matches) != 1 {
		return ""
	}
	name, own := simulated.Imports[at].Matches[0], path.Dir(simulated.Files[0].Path)
	if r.Tree().Exists(path.Dir(name)) {
		return ""
	}
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, isOwnOrTypo := suggest.Closest(dir, []string{own}); isOwnOrTypo || dir == own {
			return ""
		}
	}
	return name
}
