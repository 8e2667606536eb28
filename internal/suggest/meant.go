package suggest

import (
	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/merge"
)

// Meant returns the key that a write was meant for, under the release's own names and with typos corrected.
func Meant(settings *cri.Settings, write *merge.Write) merge.Key {
	if write.Fate == merge.InEffect {
		return write.Moved
	}
	if write.Fate == merge.UnknownKey || write.Fate == merge.UnknownPlugin {
		guess := Key(settings, write)
		if guess.Kind != None && guess.Kind != Opposite {
			return guess.Key
		}
	}
	return keys.In(settings.Profile.ConfigVersion, write.Moved)
}
