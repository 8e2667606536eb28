package rules

import (
	"strings"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

// versionBlame says which line is to blame for a name that does not suit the config version.
type versionBlame int

const (
	// blameName: the file's own version line rules the name out.
	blameName versionBlame = iota
	blameNoVersion
	// blameOtherVersion: the name suits its file, and another line sets the version that counts.
	blameOtherVersion
)

type versionLosses map[versionBlame][]loss

// lostToVersion returns the writes whose names do not suit the version on which the daemon acts.
func lostToVersion(pass *lint.Pass) versionLosses {
	return lint.Shared(pass, func(pass *lint.Pass) versionLosses {
		all := versionLosses{}
		for _, lost := range lossesWhere(pass, func(write *merge.Write) bool {
			return write.Code == merge.ReasonNotMigrated || write.Code == merge.ReasonFullNameInVersion1
		}) {
			blame := blameFor(pass, lost)
			all[blame] = append(all[blame], lost)
		}
		return all
	})
}

func blameFor(pass *lint.Pass, lost loss) versionBlame {
	file := fileOf(pass, lost.Span.File)
	isShort := lost.Key[0] == "plugins" && !strings.Contains(lost.Key[1], ".")
	switch {
	case lost.Code == merge.ReasonFullNameInVersion1 && !lost.Cause.IsZero():
		return blameOtherVersion
	case file.Version == 0:
		return blameNoVersion
	case file.Version > 2 || file.Version == 2 && isShort:
		return blameName
	default:
		return blameOtherVersion
	}
}

// refusesVersion reports whether the daemon exits over a version line, which makes all else in its file moot.
func refusesVersion(pass *lint.Pass) bool {
	for range faults(pass, merge.FaultVersion) {
		return true
	}
	return false
}
