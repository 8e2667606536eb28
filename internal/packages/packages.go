// Package packages knows which containerd, and which config, a system's package gives when no version is named.
package packages

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// When the offers were last looked up, in words and as a date.
const (
	AsOf      = "January 2027"
	AsOfMonth = "2027-01"
)

// Offer is what one package installs on some systems.
type Offer struct {
	// Package is its name, and Vendor who builds it.
	Package, Vendor string
	// On is the system that it is for. An empty name or version stands for any.
	On      System
	Release string
	// Config is its /etc/containerd/config.toml, or empty if it has none or that is not known.
	Config string
	// Source says where the row comes from.
	Source string
}

const (
	// Scripts uncomment these lines.
	dockerConfig = `disabled_plugins = ["cri"]

#root = "/var/lib/containerd"
#state = "/run/containerd"
#subreaper = true
#oom_score = 0

#[grpc]
#  address = "/run/containerd/containerd.sock"
#  uid = 0
#  gid = 0

#[debug]
#  address = "/run/containerd/debug.sock"
#  uid = 0
#  gid = 0
#  level = "info"
`
	debianConfig = `version = 2

[plugins]
  [plugins."io.containerd.grpc.v1.cri"]
    [plugins."io.containerd.grpc.v1.cri".cni]
      bin_dir = "/usr/lib/cni"
      conf_dir = "/etc/cni/net.d"
  [plugins."io.containerd.internal.v1.opt"]
    path = "/var/lib/containerd/opt"
`
)

// Offers are tried in order.
var Offers = []Offer{
	{
		Package: "containerd.io", Vendor: "Docker", Release: "2.4.2", Config: dockerConfig,
		Source: "public install logs; common/containerd.toml in docker/containerd-packaging",
	},
	{
		Package: "containerd", Vendor: "Debian 12", On: System{"debian", "12"}, Release: "1.6.20", Config: debianConfig,
		Source: "the package",
	},
	{Package: "containerd", Vendor: "Debian 13", On: System{Name: "debian"}, Release: "1.7.24", Source: "public install logs"},
	{
		Package: "containerd", Vendor: "Amazon Linux 2023", On: System{Name: "amazon"}, Release: "2.3.7",
		Source: "public node listings of EKS",
	},
	{Package: "containerd", Vendor: "Ubuntu", Release: "2.2.1", Source: "public install logs of 22.04 and 24.04"},
}

// bringers are the packages that depend on one of the offers.
var bringers = map[string]string{"docker-ce": "containerd.io", "docker.io": "containerd"}

var requestPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(containerd\.io|containerd|docker-ce|docker\.io)(?:\.x86_64|:amd64)?(?:$|(?:=|-)(?:\d+:)?(?:v?(\d+\.\d+(?:\.\d+)?)|\*|latest|__))`)
})

// Find returns the offer that a request to a package manager leads to, and the version that the request names.
func Find(request string, on System) (offer Offer, version string, found bool) {
	if !strings.HasPrefix(request, "containerd") && !strings.HasPrefix(request, "docker") {
		return Offer{}, "", false
	}
	match := requestPattern().FindStringSubmatch(request)
	if match == nil {
		return Offer{}, "", false
	}
	name, version := match[1], match[2]
	if dependency, isBringer := bringers[name]; isBringer {
		name, version = dependency, ""
	}
	at := slices.IndexFunc(Offers, func(offer Offer) bool { return offer.Package == name && offer.On.covers(on) })
	return Offers[at], version, true
}

// Why completes "containerd 2.2.1, since ..." for an install with no version.
func (o Offer) Why(on System) string {
	why := o.Vendor + "'s " + o.Package + " package gives it as of " + AsOf + ", and no version is named"
	if o.Vendor == "Ubuntu" && on.Name != "ubuntu" {
		why += " (the system is taken to be Ubuntu)"
	}
	return why
}
