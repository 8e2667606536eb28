package profile

// How releases start, beyond what their config schema says.
const (
	// RefusesRelativeProxy: a proxy plugin whose address is not an absolute path fails as it loads,
	// and not at its first use.
	RefusesRelativeProxy Range = "1.7"
	// MatchesDifferByPlatform: an unpack_config entry that names no differ needs one for its very architecture.
	MatchesDifferByPlatform Range = "2.1+"
)
