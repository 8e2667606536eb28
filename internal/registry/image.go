package registry

import (
	_ "crypto/sha256" // Digests are refused unless their hash is linked in.
	_ "crypto/sha512"
	"net/netip"
	"strings"

	"github.com/distribution/reference"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
)

// Image is a parsed image reference.
type Image struct {
	Written string
	// Name is the full repository name, and Domain its registry.
	Name, Domain string
	// Tag and Digest are as written, and may both be empty.
	Tag, Digest string

	normal string
}

// ParseImage reads a reference as CRI does.
func ParseImage(text string) (Image, error) {
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return Image{}, err
	}
	normal, err := reference.ParseDockerRef(text)
	if err != nil {
		return Image{}, err
	}
	image := Image{Written: text, Name: named.Name(), Domain: reference.Domain(named), normal: normal.String()}
	if tagged, ok := named.(reference.Tagged); ok {
		image.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

// Normal returns the name under which the image is pulled and stored: a digest drops the tag, and no tag is "latest".
func (i Image) Normal() string { return i.normal }

// IsPinned reports whether a release keeps this sandbox image from the kubelet's garbage collection.
func (i Image) IsPinned(rel release.Release) bool {
	return profile.PinsNormalForm.Has(rel) || profile.PinsAsWritten.Has(rel) && i.Written == i.Normal()
}

// DockerHub is the registry of a name without one, and DockerHubAPI the host that serves it.
const (
	DockerHub    = "docker.io"
	DockerHubAPI = "registry-1.docker.io"
)

// IsHubAlias reports whether a host is one of the names that people give Docker Hub, other than its API's.
func IsHubAlias(host string) bool {
	return host == DockerHub || host == "index.docker.io" || host == "hub.docker.com"
}

func apiHost(domain string) string {
	if domain == DockerHub {
		return DockerHubAPI
	}
	return domain
}

// SplitPort cuts the port, if there is one, off a host.
func SplitPort(host string) (name, port string) {
	if at := strings.LastIndexByte(host, ':'); at > strings.LastIndexByte(host, ']') {
		return host[:at], host[at+1:]
	}
	return host, ""
}

func isLocal(host string) bool {
	name, _ := SplitPort(host)
	address, _ := netip.ParseAddr(strings.Trim(name, "[]"))
	return name == "localhost" || address.IsLoopback()
}

// IsBareWord reports whether no image can have a registry of this name. The first part of an image's name is a
// registry only if it has a dot, a port or a capital letter, or is localhost.
func IsBareWord(name string) bool {
	return !strings.ContainsAny(name, ".:") && name != "localhost" && name == strings.ToLower(name)
}
