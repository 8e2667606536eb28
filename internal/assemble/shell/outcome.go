package shell

import (
	"strings"

	"ctrdlint/internal/text"
)

// outcome is how a command ends, or the question that would decide that.
type outcome struct {
	Status
	// code is the exit code of a Failure, where 0 stands for 1.
	code int
	// excused says that set -e ignores the failure.
	excused bool

	// presumed marks a program that is not a test. It succeeds unless the script asks.
	presumed bool
	// question is the condition, which holds on success unless negated is set.
	question string
	negated  bool
	// lean is the Status if every default stands, and stated says that the files state that default.
	lean   Status
	stated bool
	// defaulted says that the lean comes from a value in the files, and not from a variable's being unset.
	defaulted bool
	// If the question holds, subject has the value fact.
	subject subject
	fact    text.Text
}

var succeeded, failed = outcome{Status: Success}, outcome{Status: Failure}

func decided(holds bool) outcome {
	if holds {
		return succeeded
	}
	return failed
}

// undecided asks whether the current statement succeeds.
func (s *Shell) undecided() outcome {
	return outcome{question: oneLine(strings.TrimSuffix(s.at.Text(), "; then"))}
}

func (s *Shell) presumed() outcome {
	result := s.undecided()
	result.presumed = true
	return result
}

func (o outcome) isQuestion() bool { return o.Status == Undecided && !o.presumed }

func (s Status) not() Status {
	return [...]Status{Undecided: Undecided, Success: Failure, Failure: Success}[s]
}

func (o outcome) not() outcome {
	o.Status, o.lean, o.negated, o.presumed, o.code = o.Status.not(), o.lean.not(), !o.negated, false, 0
	return o
}

// condition spells what holds on success.
func (o outcome) condition() string {
	if o.negated {
		return "! " + o.question
	}
	return o.question
}

// and is the outcome of two tests that must both hold.
func and(a, b outcome) outcome {
	switch {
	case a.Status == Failure || b.Status == Success:
		return a
	case a.Status == Success || b.Status == Failure:
		return b
	}
	both := outcome{question: oneLine(a.condition() + " && " + b.condition())}
	switch {
	case a.lean == Failure:
		both.lean, both.stated = Failure, a.stated
	case b.lean == Failure:
		both.lean, both.stated = Failure, b.stated
	case a.lean == Success && b.lean == Success:
		both.lean, both.stated = Success, a.stated && b.stated
	}
	both.defaulted = both.stated && (a.defaulted || b.defaulted)
	return both
}

// or is the outcome of two tests of which one must hold.
func or(a, b outcome) outcome {
	either := and(a.not(), b.not()).not()
	if a.Status == Undecided && b.Status == Undecided {
		either.question, either.negated = oneLine(a.condition()+" || "+b.condition()), false
	}
	return either
}
