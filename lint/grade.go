package lint

// Grade returns a finding with the severity that its evidence supports. It is the only place where evidence
// changes a severity, and grading a finding again changes nothing.
//
// A finding that holds only under a condition, or rests on something that the files do not show, is a note and
// stops nothing. One on a line that is dead in every variant is at least a warning.
func Grade(finding Finding) Finding {
	if finding.When != "" || finding.Unproven {
		finding.Severity, finding.Outcome = Note, OK
		finding.Pod.Stops, finding.Consequences = false, nil
	}
	if finding.When != "" {
		finding.Pod = PodEffect{}
	}
	if finding.NeverUsed {
		finding.Severity = max(finding.Severity, Warning)
	}
	return finding
}
