package writer

import (
	"cmp"
	"fmt"
	"slices"
)

// Override returns a node's installs after the user has named some. One of a program that the repository installs
// takes that install's values.
func Override(placed []Placed, named, all []Install) []Placed {
	for _, wanted := range named {
		chosen := Placed{Install: wanted}
		isSame := func(each Placed) bool { return each.Name == wanted.Name }
		if at := slices.IndexFunc(placed, isSame); at >= 0 {
			chosen.Install = placed[at].Install
		} else if at := slices.IndexFunc(all, func(each Install) bool { return each.Name == wanted.Name }); at >= 0 {
			chosen.Install = all[at]
		}
		chosen.version = cmp.Or(wanted.version, chosen.version)
		placed = append(slices.DeleteFunc(slices.Clone(placed), isSame), chosen)
	}
	return placed
}

// maxSetups bounds the installs that are tried on a node beside those that are taken to reach it.
const maxSetups = 32

// Setups returns the sets of installs that a node may have at one time. The first has those that are taken to
// reach it, and each other one differs from that in one install.
func Setups(placed []Placed) [][]Placed {
	var main, others []Placed
	for _, each := range placed {
		if each.When == "" && !slices.ContainsFunc(main, func(other Placed) bool { return other.Name == each.Name }) {
			main = append(main, each)
		} else {
			others = append(others, each)
		}
	}
	setups := [][]Placed{main}
	for i, each := range others[:min(len(others), maxSetups+1)] {
		if i == maxSetups {
			each.unread = fmt.Sprintf("it is past the limit of %d further installs for one node", maxSetups)
		}
		rest := slices.DeleteFunc(slices.Clone(main), func(other Placed) bool { return other.Name == each.Name })
		setups = append(setups, append(rest, each))
	}
	return setups
}

// OfHostsFiles returns the installs that need nothing of a node's config.
func OfHostsFiles(setup []Placed) []Placed {
	return slices.DeleteFunc(slices.Clone(setup), func(each Placed) bool { return each.Name != spegel })
}
