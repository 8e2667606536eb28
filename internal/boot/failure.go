package boot

import (
	"cmp"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Kind sorts failures by the part of the config that causes them.
type Kind int

// The kinds of failure.
const (
	DaemonValue Kind = iota + 1
	CRIDisabled
	CorePlugin
	DefaultRuntime
	LegacyRuntimeKey
	CRIValue
	BaseSpec
	RegistryConflict
	Snapshotter
	StreamTLS
	Listener
	StatsPeriod
	RequiredPlugin
)

// Effect is what a failure stops.
type Effect int

// The effects.
const (
	// StopsPlugin is for a plugin that CRI can do without.
	StopsPlugin Effect = iota + 1
	StopsCRI
	StopsDaemon
)

// Failure is one check of the start that does not pass.
type Failure struct {
	Kind   Kind
	Effect Effect
	// Outcome is what the failure alone does to the start. It is OK if the daemon does not get as far as
	// the check, and if the failure is not certain.
	Outcome Outcome
	// Plugin is the one that does not load, unless the daemon exits.
	Plugin string

	// Value is the value at fault, if there is one. Problem then continues a sentence that starts with it.
	Value         *merge.Value
	Problem, Help string
	// Subject names what the failure is about.
	Subject string
	Span    source.Span
	Related []Place

	// AbsentFile is the node path of a file that the tree lacks. The check fails unless the node gets it later.
	AbsentFile string
	// Lacks is the key whose absence is the failure, if that is so.
	Lacks merge.Key
	// DependsOnHost says that the check passes on some machines, though not on the linux/amd64 one that is assumed.
	DependsOnHost bool
	// AnyValue says that the check fails whatever the unknown values at its places are.
	AnyValue bool
}

// Place is another line that takes part in a failure.
type Place struct {
	Span source.Span
	Role string
}

// see returns a related place, or none for a default, which has no place.
func see(span source.Span, role string) []Place {
	if span.IsZero() {
		return nil
	}
	return []Place{{span, role}}
}

// about describes a failure that one value causes.
func about(kind Kind, value *merge.Value, problem, help string) Failure {
	return Failure{
		Kind: kind, Value: value, Problem: problem, Help: help,
		Span: value.Span(), Subject: keys.Newest(value.Key()).String(),
	}
}

// record keeps a failure unless it rests on something unknown, and reports whether it is certain.
func (r *Result) record(failure Failure) bool {
	places := []source.Span{failure.Span}
	for _, related := range failure.Related {
		places = append(places, related.Span)
	}
	if failure.AnyValue {
		places = nil
	}
	doubt := r.Config.DoubtOf(places, failure.Lacks)
	// Only a whole tree tells which files the node has, and what machine it is.
	isPossible := failure.AbsentFile != "" || failure.DependsOnHost && !r.complete
	if doubt != cri.NoDoubt && failure.Outcome != OK && !isPossible {
		r.undecided = append(r.undecided, failure.Span)
	}
	if doubt == cri.RestsOnUnknown {
		return false
	}
	certain := doubt == cri.NoDoubt && !isPossible
	if !certain {
		failure.Outcome = OK
	}
	r.Failures = append(r.Failures, failure)
	return certain
}

// exit records a failure that ends the daemon.
func (r *Result) exit(failure Failure) { r.exitAfter("", failure) }

// exitAfter records a failure that ends the daemon once a plugin has loaded.
func (r *Result) exitAfter(plugin string, failure Failure) {
	failure.Effect = StopsDaemon
	if r.Loads(plugin) {
		failure.Outcome = Exits
	}
	r.record(failure)
}

// failPlugin records why a plugin does not load, and fails the plugins that depend on it.
func (r *Result) failPlugin(plugin string, failure Failure) {
	failure.Plugin, failure.Effect = plugin, StopsPlugin
	if r.Config.Profile.CRINeeds(plugin) {
		failure.Effect, failure.Outcome = StopsCRI, NoCRI
	}
	if !r.record(failure) {
		return
	}
	cause := cmp.Or(failure.Span, r.top())
	r.failed[plugin] = cause
	if failure.Effect != StopsCRI {
		return
	}
	r.failed[keys.CRI] = cause
	if !slices.Contains([]string{keys.CRI, keys.Runtime, keys.GRPC}, plugin) {
		r.failed[keys.Images] = cause
	}
}

// top returns the first line of the main config file, which stands for the defaults.
func (r *Result) top() source.Span {
	files := r.Config.Result.Files
	if len(files) == 0 {
		return source.Span{}
	}
	return files[0].Source.Line(1)
}

// criPart returns the plugin that does a part of CRI's work on this release.
func (r *Result) criPart(plugin string) string {
	if r.Config.Profile.HasPlugin(plugin) {
		return plugin
	}
	return keys.CRI
}
