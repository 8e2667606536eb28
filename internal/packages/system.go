package packages

import (
	"slices"
	"strings"
)

// System is an operating system, such as {"debian", "12"}. The version may be empty.
type System struct{ Name, Version string }

func (s System) covers(other System) bool {
	return (s.Name == "" || s.Name == other.Name) && (s.Version == "" || s.Version == other.Version)
}

// systems are the words by which the names of images give their system away.
var systems = map[string]System{
	"debian": {Name: "debian"}, "debian12": {"debian", "12"}, "debian13": {"debian", "13"},
	"bookworm": {"debian", "12"}, "bookworm64": {"debian", "12"}, "trixie": {"debian", "13"}, "trixie64": {"debian", "13"},
	"ubuntu": {Name: "ubuntu"}, "ubuntu2204": {"ubuntu", "22"}, "ubuntu2404": {"ubuntu", "24"},
	"jammy": {"ubuntu", "22"}, "jammy64": {"ubuntu", "22"}, "noble": {"ubuntu", "24"},
	"amazonlinux": {Name: "amazon"}, "al2023": {Name: "amazon"}, "amzn": {Name: "amazon"},
	"rockylinux": {Name: "redhat"}, "rocky": {Name: "redhat"}, "almalinux": {Name: "redhat"}, "centos": {Name: "redhat"},
	"rhel": {Name: "redhat"}, "ubi9": {Name: "redhat"}, "fedora": {Name: "fedora"}, "alpine": {Name: "alpine"},
}

// SystemOf returns the system that the name of an image or a box tells of, or the zero one.
func SystemOf(image string) System {
	words := strings.FieldsFunc(strings.ToLower(image), func(r rune) bool { return strings.ContainsRune("/:-_.@* ", r) })
	var found System
	for i, word := range words {
		system, isKnown := systems[word]
		if !isKnown || found.Version != "" {
			continue
		}
		if system.Version == "" && i+1 < len(words) && strings.Trim(words[i+1], "0123456789") == "" {
			system.Version = words[i+1]
		}
		found = system
	}
	return found
}

// HasDash reports whether the system's /bin/sh is dash, whose echo expands backslashes and has no -e.
func (s System) HasDash() bool { return slices.Contains([]string{"debian", "ubuntu"}, s.Name) }
