package diff

import (
	"math"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/report"
	"ctrdlint/internal/show"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// jsonSchema rises only if a field changes its meaning. New fields leave it alone.
const jsonSchema = 1

type jsonReport struct {
	Schema    int                  `json:"schema"`
	Changed   bool                 `json:"changed"`
	Verdict   string               `json:"verdict"`
	Targets   []jsonTarget         `json:"targets"`
	Changes   []jsonChange         `json:"changes"`
	Fresh     []report.JSONFinding `json:"new_findings"`
	Resolved  []report.JSONFinding `json:"resolved_findings"`
	Restart   bool                 `json:"restart"`
	NextSteps []string             `json:"next_steps"`
}

type jsonTarget struct {
	Name        string    `json:"name"`
	Label       string    `json:"label"`
	Before      *jsonSide `json:"before"`
	After       *jsonSide `json:"after"`
	Compared    bool      `json:"compared"`
	KeysAdded   int       `json:"keys_added"`
	KeysRemoved int       `json:"keys_removed"`
	Unified     []string  `json:"unified"`
}

type jsonSide struct {
	Release  string   `json:"containerd"`
	Outcome  string   `json:"outcome"`
	Handlers []string `json:"handlers"`
}

type jsonChange struct {
	Kind    string       `json:"kind"`
	Name    string       `json:"name"`
	Key     string       `json:"key,omitempty"`
	Before  any          `json:"before"`
	After   any          `json:"after"`
	Reason  string       `json:"reason,omitempty"`
	Places  []show.Place `json:"places"`
	Blame   []show.Place `json:"blame"`
	Targets []string     `json:"targets"`
}

func (r *Report) json() (string, error) {
	options := report.Options{ShowSecrets: r.showSecrets}
	document := jsonReport{
		Schema: jsonSchema, Changed: !r.IsEmpty(), Verdict: r.verdict(), Targets: []jsonTarget{}, Changes: []jsonChange{},
		Fresh: report.JSONFindings(r.fresh, options), Resolved: report.JSONFindings(r.resolved, options),
		Restart: r.needsRestart(), NextSteps: append([]string{}, r.nextSteps()...),
	}
	for _, c := range r.comparisons {
		document.Targets = append(document.Targets, jsonTarget{
			Name: c.Name, Label: c.label, Before: c.Before.json(), After: c.After.json(), Compared: c.isComparable(),
			KeysAdded: c.keysAdded, KeysRemoved: c.keysRemoved, Unified: append([]string{}, c.unified...),
		})
	}
	for _, i := range r.items {
		if i.kind < findingNew {
			document.Changes = append(document.Changes, jsonChange{
				Kind: i.kind.wording().id, Name: i.name, Key: i.key, Before: jsonValue(i.before.data), After: jsonValue(i.after.data),
				Reason: i.reason, Places: jsonPlaces(i.places), Blame: jsonPlaces(i.blames), Targets: i.targets,
			})
		}
	}
	encoded, err := show.JSON(document)
	return string(encoded), err
}

func (s *Side) json() *jsonSide {
	if s == nil {
		return nil
	}
	side := &jsonSide{Release: s.release(), Outcome: s.Outcome.String(), Handlers: []string{}}
	if s.Outcome == lint.OK {
		side.Handlers = cri.Of(s.Result).Handlers()
	}
	return side
}

func jsonPlaces(all []source.Span) []show.Place {
	places := make([]show.Place, len(all))
	for i, span := range all {
		places[i] = show.PlaceOf(span)
	}
	return places
}

// jsonValue spells as strings the values for which JSON has no type.
func jsonValue(data any) any {
	switch value := data.(type) {
	case lint.Outcome:
		return value.String()
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return tomldoc.Format(value)
		}
	case []any:
		items := make([]any, len(value))
		for i, each := range value {
			items[i] = jsonValue(each)
		}
		return items
	case map[string]any:
		table := make(map[string]any, len(value))
		for name, each := range value {
			table[name] = jsonValue(each)
		}
		return table
	}
	return data
}
