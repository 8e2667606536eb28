// Package boot says how the start of a containerd daemon ends.
//
// The simulation in package merge stops once the config is decoded. Start goes on from there, through
// the checks that the daemon and its plugins make, in an order in which each comes after those that it
// depends on. Every check that fails leaves a Failure, and the worst one gives the outcome. Unlike the
// daemon, Start continues after a failure, so that one run shows them all.
//
// No check tests for unknown values. A failure that rests on one is dropped as it is recorded, and makes
// the outcome Unknown.
package boot

import (
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Outcome is how a start ends.
type Outcome int

// The outcomes. Up to Exits, a higher one is worse.
const (
	OK Outcome = iota
	// NoCRI means that the daemon runs, but Kubernetes cannot use it.
	NoCRI
	Exits
	// Unknown means that the files do not say how the start ends.
	Unknown
)

// Result is the start of one release on one node.
type Result struct {
	Outcome Outcome
	// Cause is the line that decides an outcome other than OK. It is zero if a default does.
	Cause source.Span
	// Failures are in the order of the checks. They leave out the faults of the simulation.
	Failures []Failure
	// Config is the view through which the checks read the config.
	Config *cri.Settings

	files *nodefiles.Reader
	// complete says that a file which the tree lacks is missing on the node too.
	complete bool
	// failed has the cause for each plugin that does not load.
	failed map[string]source.Span
	// undecided has the places at which a check has met something that the files do not say.
	undecided []source.Span
}

// Start replays the start of the daemon whose config was simulated. complete says that the node's tree is
// its whole file system. An error means that a file which the config names could not be read.
func Start(node merge.Node, simulated *merge.Result, complete bool) (*Result, error) {
	r := &Result{
		Config: cri.Of(simulated),
		files:  nodefiles.New(node), complete: complete,
		failed: map[string]source.Span{},
	}
	r.checkDaemon()
	switch {
	case simulated.Partial:
	case simulated.Windows:
		r.checkOnWindows()
	default:
		r.checkCRIEnabled()
		r.checkCorePlugins()
		r.checkCRI()
		// These depend on which plugins have loaded.
		r.checkListeners()
		r.checkStatsPeriods()
		r.checkRequiredPlugins()
	}
	r.Outcome, r.Cause = r.outcome()
	return r, r.files.Err
}

// checkOnWindows makes the checks that are the same on every system. The others were never compared with a
// daemon on Windows, so that a start which passes these is unknown.
func (r *Result) checkOnWindows() {
	r.undecided = append(r.undecided, r.top())
	r.checkCRIEnabled()
	if r.Config.Enabled() {
		r.checkDefaultRuntime()
		r.checkDurations()
		r.checkRegistry()
	}
}

func (r *Result) outcome() (Outcome, source.Span) {
	faults := r.Config.Result.Faults
	for _, fault := range faults {
		if fault.Kind != merge.FaultTemplate && r.AbsentImport(fault) == "" {
			return Exits, fault.Span
		}
	}
	if len(faults) > 0 {
		return Unknown, faults[0].Span
	}
	var worst Failure
	for _, failure := range r.Failures {
		if failure.Outcome > worst.Outcome {
			worst = failure
		}
	}
	if worst.Outcome == OK && len(r.undecided) > 0 {
		return Unknown, r.undecided[0]
	}
	return worst.Outcome, worst.Span
}

// Loads reports whether a plugin is enabled, and no failure keeps it from loading.
func (r *Result) Loads(plugin string) bool {
	_, disabled := r.Config.Result.Disabled(plugin)
	_, failed := r.failed[plugin]
	return !disabled && !failed
}

// FailuresOf returns the failures of one kind.
func (r *Result) FailuresOf(kind Kind) []Failure {
	return slices.DeleteFunc(slices.Clone(r.Failures), func(failure Failure) bool { return failure.Kind != kind })
}

func (r *Result) has(behaviour profile.Range) bool { return behaviour.Has(r.Config.Result.Release) }

// value returns a value by its name on this release.
func (r *Result) value(names ...string) *merge.Value { return r.Config.Result.Config.Get(names...) }
