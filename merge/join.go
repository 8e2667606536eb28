package merge

import (
	"math"
	"slices"
	"strconv"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
)

// joiner lays parts over a file, as a distribution does before containerd sees any of them.
type joiner struct {
	*simulation
	nodefs.JoinMethod
}

// join returns the cells of a file with its parts laid over them, or nil if a part does not parse.
func (j joiner) join(written *cell, parts []*File) (*cell, error) {
	isWhole := true
	for _, part := range parts {
		later, err := j.read(part, j.Dialect)
		if err != nil {
			return nil, err
		}
		part.Forgiven = Fault{} // The tool writes the text anew.
		version, current := later.get("version"), written.get("version")
		switch {
		case later == nil:
			isWhole = false
		case j.SkipsOtherVersions && isOtherVersion(version, current):
			later.lose(nil, loss{LostInJoining, version.span, ReasonPartSkipped})
		default:
			j.lay(written, later, nil)
		}
	}
	if !isWhole {
		return nil, nil
	}
	if j.ViaJSON {
		dropFractions(written)
	}
	return written, nil
}

func isOtherVersion(version, current *cell) bool {
	stated, _ := version.value().(int64)
	return stated != 0 && stated != current.value()
}

func (j joiner) lay(earlier, later *cell, key Key) {
	items, isArray := earlier.value().([]any)
	switch {
	case earlier.isTable() && later.isTable():
		earlier.span, earlier.writes = later.span, append(earlier.writes, later.writes...)
		for _, member := range later.members {
			if same := earlier.get(member.name); same != nil {
				j.lay(same, member, key.Child(member.name))
			} else {
				earlier.put(member)
			}
		}
	case earlier.isUntyped() || later.isUntyped():
		mergeCell(earlier, later, key, Overridden)
	case j.KeepsTypes && tomldoc.TypeName(earlier.value()) != tomldoc.TypeName(later.value()):
		j.refuseType(earlier, later, key)
	case j.IgnoresEmpty && isEmpty(later) && !isEmpty(earlier):
		later.lose(key, loss{LostInJoining, earlier.span, ReasonEmptyInPart})
	case j.AppendsArrays && isArray && earlier.kind == later.kind:
		for _, item := range later.members {
			earlier.put(item.renamed(strconv.Itoa(len(earlier.members))))
		}
		if added, ok := later.data.([]any); ok {
			earlier.data = slices.Concat(items, added)
		}
		earlier.span, earlier.writes = later.span, append(earlier.writes, later.writes...)
	default:
		mergeCell(earlier, later, key, Overridden)
	}
}

// isEmpty reports whether a cell is "", 0 or [].
func isEmpty(c *cell) bool { return c.kind == leafValue && c.data != false && tomldoc.IsZero(c.data) }

func (j joiner) refuseType(earlier, later *cell, key Key) {
	fault := j.fault(FaultType, later.span, "%s cannot merge the config, because %s is %s here and %s in an earlier "+
		"part",
		j.Tool, keys.Short(key), tomldoc.TypeName(later.value()), tomldoc.TypeName(earlier.value()))
	fault.Key, fault.Other = key, earlier.span
	later.lose(key, loss{Rejected, later.span, ReasonWrongType})
}

func dropFractions(c *cell) {
	number, isFloat := c.data.(float64)
	if isFloat && number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		c.data = int64(number)
	}
	for _, member := range c.members {
		dropFractions(member)
	}
}
