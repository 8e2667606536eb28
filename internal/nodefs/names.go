package nodefs

import (
	"path"
	"slices"
	"strings"
)

// templateSuffixes are what template engines and their users put after a file's real name.
var templateSuffixes = []string{
	".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".gtpl", ".gotmpl", ".tftpl", ".template", ".in", ".erb", ".epp",
	".hbs",
}

// CutTemplateSuffix returns the name of the file that a template makes, and whether the name is a template's.
func CutTemplateSuffix(name string) (string, bool) {
	suffix := path.Ext(name)
	if !slices.Contains(templateSuffixes, suffix) {
		return name, false
	}
	return strings.TrimSuffix(name, suffix), true
}

// IsDropInDir reports whether a directory is named as those of drop-ins are by convention.
func IsDropInDir(dir string) bool { return strings.HasSuffix(dir, ".d") }

// MayHoldDropIns is a looser IsDropInDir, for a directory that is known to lie beside containerd's config.
func MayHoldDropIns(name string) bool {
	name = strings.ToLower(name)
	return name != "certs.d" && (IsDropInDir(name) || strings.HasPrefix(name, "conf") ||
		strings.HasPrefix(name, "drop"))
}

// IsSetAside reports whether a file's name says that its owner knows that containerd does not read it.
func IsSetAside(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") {
		return true
	}
	unread := []string{"bak", "backup", "old", "orig", "off", "disabled", "example", "sample", "dist", "part", "md"}
	return slices.ContainsFunc(strings.Split(name, ".")[1:], func(part string) bool {
		isPackageManagers := strings.HasPrefix(part, "dpkg-") || strings.HasPrefix(part, "rpm")
		return isPackageManagers || slices.Contains(unread, part) || slices.Contains(templateSuffixes, "."+part)
	})
}
