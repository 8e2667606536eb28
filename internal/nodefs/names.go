package nodefs

import (
	"strings"
)

// IsDropInDir reports whether a directory is named as those of drop-ins are by convention.
func IsDropInDir(dir string) bool { return strings.HasSuffix(dir, ".d") }

// MayHoldDropIns is a looser IsDropInDir, for a directory that is known to lie beside containerd's config.
func MayHoldDropIns(name string) bool {
	name = strings.ToLower(name)
	return name != "certs.d" && (IsDropInDir(name) || strings.HasPrefix(name, "conf") ||
		strings.HasPrefix(name, "drop"))
}
