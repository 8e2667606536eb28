package kube

import (
	"slices"
	"strings"
)

// SafeSysctl is a name that a kubelet allows without being told to.
type SafeSysctl struct {
	Name   string
	Since  Minor
	Kernel Kernel
}

var safeSysctls = [...]SafeSysctl{
	{Name: "kernel.shm_rmid_forced"},
	{Name: "net.ipv4.ip_local_port_range"},
	{Name: "net.ipv4.tcp_syncookies"},
	{Name: "net.ipv4.ping_group_range"},
	{Name: "net.ipv4.ip_unprivileged_port_start"},
	{"net.ipv4.ip_local_reserved_ports", 27, Kernel{3, 16}},
	{"net.ipv4.tcp_keepalive_time", 29, Kernel{4, 5}},
	{"net.ipv4.tcp_keepalive_intvl", 29, Kernel{4, 5}},
	{"net.ipv4.tcp_keepalive_probes", 29, Kernel{4, 5}},
	{"net.ipv4.tcp_fin_timeout", 29, Kernel{4, 6}},
	{"net.ipv4.tcp_rmem", 32, Kernel{4, 15}},
	{"net.ipv4.tcp_wmem", 32, Kernel{4, 15}},
	{"net.ipv4.tcp_slow_start_after_idle", 37, Kernel{4, 15}},
	{"net.ipv4.tcp_notsent_lowat", 37, Kernel{4, 6}},
}

// Safe returns the entry of a name that is safe in some minor.
func Safe(name string) (SafeSysctl, bool) {
	for _, safe := range safeSysctls {
		if safe.Name == name {
			return safe, true
		}
	}
	return SafeSysctl{}, false
}

// Dotted returns a sysctl's name with dots as separators. If slashes separate it, the two trade places.
func Dotted(name string) string {
	if at := strings.IndexAny(name, "./"); at < 0 || name[at] == '.' {
		return name
	}
	return strings.Map(func(r rune) rune {
		switch r {
		case '.':
			return '/'
		case '/':
			return '.'
		default:
			return r
		}
	}, name)
}

const maxSysctlName = 253

// IsSysctlName reports whether the API server accepts the name.
func IsSysctlName(name string) bool {
	for segment := range strings.SplitSeq(strings.ReplaceAll(name, "/", "."), ".") {
		if !isLabel(segment, "-_") {
			return false
		}
	}
	return len(name) <= maxSysctlName
}

// IsSysctlPattern reports whether the text is a name, or the start of one followed by a star.
func IsSysctlPattern(pattern string) bool {
	if prefix, starred := strings.CutSuffix(pattern, "*"); starred {
		pattern = prefix + "x"
	}
	return IsSysctlName(pattern)
}

// PatternCovers reports whether an allowlist item covers a dotted name.
func PatternCovers(pattern, name string) bool {
	prefix, starred := strings.CutSuffix(Dotted(pattern), "*")
	return name == prefix || starred && strings.HasPrefix(name, prefix)
}

// IsHandlerName reports whether the text is a lower-case DNS label.
func IsHandlerName(name string) bool { return len(name) <= 63 && isLabel(name, "-") }

// isLabel accepts lower-case letters and digits, and the inner characters anywhere but at the ends.
func isLabel(text, inner string) bool {
	return text != "" && strings.Trim(text, inner) == text && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune(inner, r)
	})
}

// Namespace is the kind of Linux namespace that keeps a sysctl apart from the node's.
type Namespace string

// The namespaces. A NodeLevel sysctl has none.
const (
	NodeLevel Namespace = ""
	Network   Namespace = "network"
	IPC       Namespace = "IPC"
	UTS       Namespace = "UTS"
	User      Namespace = "user"
)

// IsIPCSysctl reports whether the dotted name is one that runc lets a Pod set in its IPC namespace.
func IsIPCSysctl(name string) bool {
	short, found := strings.CutPrefix(name, "kernel.")
	return strings.HasPrefix(name, "fs.mqueue.") || found &&
		slices.Contains([]string{"sem", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msgmax", "msgmnb", "msgmni"}, short)
}

// HasIPCPrefix reports whether the allowlist items kernel.shm* and kernel.msg* cover the dotted name.
func HasIPCPrefix(name string) bool {
	return strings.HasPrefix(name, "kernel.shm") || strings.HasPrefix(name, "kernel.msg")
}

// NamespaceOf returns the namespace to which the minor assigns a dotted name, or the text before a pattern's star.
func (m Minor) NamespaceOf(name string) Namespace {
	switch {
	case strings.HasPrefix(name, "net."):
		return Network
	case IsIPCSysctl(name), name == "kernel.shm", name == "kernel.msg", m < ExactIPCNames && HasIPCPrefix(name):
		return IPC
	case m >= MoreNamespaces && name == "kernel.domainname":
		return UTS
	case m >= MoreNamespaces && strings.HasPrefix(name, "user."):
		return User
	default:
		return NodeLevel
	}
}

// IsGlobalNetSysctl reports whether Linux lets only the node's own network namespace set the dotted name.
// These are the names that tuning guides recommend; there are more.
func IsGlobalNetSysctl(name string) bool {
	return strings.HasPrefix(name, "net.ipv4.neigh.default.") || slices.Contains([]string{
		"net.core.rmem_max", "net.core.wmem_max", "net.core.rmem_default", "net.core.wmem_default",
		"net.core.netdev_max_backlog", "net.core.netdev_budget", "net.core.default_qdisc",
		"net.ipv4.tcp_mem", "net.ipv4.udp_mem", "net.ipv4.tcp_max_orphans", "net.netfilter.nf_conntrack_max",
	}, name)
}
