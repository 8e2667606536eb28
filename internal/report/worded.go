package report

import "ctrdlint/lint"

// Worded returns a report's findings, worst first, as the text format words them: masked, and with the releases,
// targets and condition in each message. It is for a caller that lays them out itself, as an editor does.
func Worded(r *Report, options Options) []lint.Finding {
	p := newPrinter(r, options)
	worded := make([]lint.Finding, len(p.Findings))
	for i := range p.Findings {
		worded[i] = p.Findings[i].Finding
		worded[i].Message, worded[i].Related = p.headline(&p.Findings[i]), nil
		for _, related := range p.Findings[i].Related {
			related.Message = describe(related)
			worded[i].Related = append(worded[i].Related, related)
		}
	}
	return worded
}
