package discover

import "ctrdlint/internal/assemble"

// Replayed is Patched without the search for the target's plan, which in a large repository costs more than a
// replay. It keeps the plan that it has, unless that was read from the edited file. What a reader has worked out
// beforehand may be out of date, so the result is a first look and no proof.
func (t *Target) Replayed(edited string, contents map[string][]byte) (*Target, error) {
	if t.found == nil || t.found.Plan.File.Name == edited || t.repo.Name(t.found.Entry) == edited {
		return t.Patched(contents)
	}
	copied := t.clone()
	copied.repo = t.repo.patched(contents)
	copied.setSource(assemble.NewSource(copied.repo.Repo, t.found.Plan, t.found.Vars, t.found.Entry))
	return copied, nil
}
