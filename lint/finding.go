package lint

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/remedy"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Severity says how much a finding matters. A higher one is worse.
type Severity int

// The severities.
const (
	// Note is harmless today, or cannot be decided from the files.
	Note Severity = iota + 1
	// Warning is very probably not what the author meant.
	Warning
	// Error stops the daemon, CRI, pods or pulls, or leaves the node with a value that nobody wrote.
	Error
)

func (s Severity) String() string {
	switch s {
	case Note:
		return "note"
	case Warning:
		return "warning"
	default:
		return "error"
	}
}

// ParseSeverity reads "error", "warning" or "note".
func ParseSeverity(name string) (Severity, bool) {
	for severity := Note; severity <= Error; severity++ {
		if name == severity.String() {
			return severity, true
		}
	}
	return 0, false
}

// Outcome is how a start of the daemon ends. A higher one is worse.
type Outcome int

// The outcomes.
const (
	OK = Outcome(boot.OK)
	// NoCRI means that the daemon boots, but Kubernetes cannot use it.
	NoCRI = Outcome(boot.NoCRI)
	Exits = Outcome(boot.Exits)
	// Unknown means that the files do not say how the start ends. It ranks above Exits only in that it is never a pass.
	Unknown = Outcome(boot.Unknown)
)

func (o Outcome) String() string {
	switch o {
	case OK:
		return "ok"
	case NoCRI:
		return "no-cri"
	case Unknown:
		return "unknown"
	default:
		return "exits"
	}
}

// Finding is one cause of trouble, however many values it costs.
// Its texts are single lines that hold no secret, unless the target allows them.
type Finding struct {
	// Rule, Releases and Targets are filled in by the driver.
	Rule              string
	Releases, Targets []string
	// Severity is the rule's own unless the rule sets another.
	Severity Severity
	// Message says what is wrong, Help what to do about it.
	Message, Help string
	// Span is the cause, and Label a few words to show beside it.
	Span    source.Span
	Label   string
	Related []Related
	// Subject names what the finding is about, such as a key or a handler. With the rule and the
	// file's name it identifies the finding when lines move or the release changes.
	Subject string
	// When is the condition on a template's or a script's inputs under which the finding holds, if there is one.
	When string
	// Outcome is what the finding alone does to a start of the daemon.
	Outcome Outcome
	// Pod is what the finding does to the start of a Pod.
	Pod PodEffect
	// Writes are the assignments that the finding concerns. They hold secrets as written, and so stay out of JSON.
	Writes []*merge.Write `json:"-"`
	// Fixes are the ways to remove the finding, in the order in which to try them. They are the rule's own unless
	// the rule sets others.
	Fixes []remedy.Fix `json:"-"`

	// Unproven says that the finding rests on something that the files do not show, such as a file that the node
	// may get later. Grade makes it a note.
	Unproven bool
	// NeverUsed says that its line is dead in every variant that has it. Grade makes it at least a warning.
	NeverUsed bool
	// WrongAnywhere says that the text is wrong whatever else the node holds, as a syntax error is.
	WrongAnywhere bool
	// AnyValue says that the finding holds whatever values stand at its places, as that of a misspelt key does.
	// Any other finding is dropped if one of its places holds a value that the files do not give.
	AnyValue bool
	// Lacks is the key whose absence the finding rests on, if there is one. The finding is Unproven if text that was
	// not read may set the key, and dropped if the key's value is unknown.
	Lacks merge.Key
	// Follows are lost assignments, without whose loss there would be no finding. If a warning or an error has
	// one of them among its Writes, that finding stands for this one too.
	Follows []*merge.Write `json:"-"`
	// Consequences are the findings that this one stands for and that stop the daemon or CRI.
	// Whoever silences this finding reports them in its place.
	Consequences []Finding
}

// Related is another place that takes part in a finding.
type Related struct {
	Span source.Span
	// Lost names the key that is lost at this place, if one is. Message then says what the node gets instead.
	Lost    string
	Message string
}
