package diff

import (
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/merge"
)

// LocalPull is the key that chooses between local pull and the transfer service.
var LocalPull = merge.Key{"plugins", keys.Images, "use_local_image_pull"}

// ChangedDefaults returns, in key order, the values that nobody wrote and that the daemon really
// uses differently afterwards. `diff` and `migrate` both list these.
func ChangedDefaults(before, after *merge.Result) []Change {
	return defaultsAmong(pairValues(before, after), before, after)
}

func defaultsAmong(pairs []Change, before, after *merge.Result) []Change {
	was, is := cri.Of(before), cri.Of(after)
	var changed []Change
	for _, change := range pairs {
		if slices.Equal(change.Key, LocalPull) {
			// A release with no such key pulls locally, and so does one with a value that the transfer service lacks.
			change.Before.Data, change.After.Data = pullsLocally(was), pullsLocally(is)
		}
		isOnBothSides := change.Before.Data != nil && change.After.Data != nil
		if isOnBothSides && !change.isWritten() && !change.isNone() && uses(was, change.Key) && uses(is, change.Key) {
			changed = append(changed, change)
		}
	}
	return changed
}

func pullsLocally(settings *cri.Settings) bool {
	return !registry.PullerOf(settings, merge.Node{}, nil).Transfer
}

// uses reports false for a key of a plugin that is switched off.
func uses(settings *cri.Settings, key merge.Key) bool {
	own := keys.In(profile.Of(settings.Result.Release).ConfigVersion, key)
	if own[0] != "plugins" {
		return true
	}
	_, disabled := settings.Result.Disabled(own[1])
	if key[1] == keys.Runtime || key[1] == keys.Images {
		_, disabled = settings.Disabled()
	}
	return !disabled
}
