package yamldoc

import (
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// maxEmbedded bounds the strings that one walk parses. The parser's own limits bound the values of each.
const maxEmbedded = 256

// Visit is a value, with the way by which a walk has come to it.
type Visit struct {
	Node
	// Outer is the list, map or string that holds the value. It is nil for a document at the top.
	Outer *Visit
}

// Walker searches documents at any depth, and also the YAML inside their strings. Many tools embed one
// format in another: a chart's values in a HelmRelease, a patch in a kustomization, user data in a resource.
type Walker struct {
	// Visit is called for each value in the file's order, and reports whether to go on inside it.
	Visit func(Visit) bool
	// Embeds reports whether a string of several lines is worth parsing. One that is not YAML is passed over.
	Embeds func(Node) bool
	// Limit reports whether a count is past a limit, and records that. It takes plan.Machine's method of that name.
	Limit func(count, limit int, what string, at source.Span) bool

	embedded int
}

// Walk visits some documents and all that they hold.
func (w *Walker) Walk(documents ...Node) {
	for _, document := range documents {
		w.walk(Visit{Node: document})
	}
}

func (w *Walker) walk(at Visit) {
	if !w.Visit(at) {
		return
	}
	for _, inner := range slices.Concat(w.embeddedIn(at.Node), at.Items(), at.MembersInOrder()) {
		w.walk(Visit{Node: inner, Outer: &at})
	}
}

func (w *Walker) embeddedIn(value Node) []Node {
	if !strings.Contains(value.Text(), "\n") || !w.Embeds(value) {
		return nil
	}
	w.embedded++
	if w.Limit(w.embedded, maxEmbedded, "embedded documents", value.Span()) {
		return nil
	}
	documents, _ := Rendered(value.Content().File(value.places.file.Name)) // It may well be another language.
	// A text that parses as one string would be parsed again without end.
	return slices.DeleteFunc(documents, func(document Node) bool { return document.Text() != "" })
}

// IsDocument reports whether the value is a whole document, at the top or embedded in a string.
func (v Visit) IsDocument() bool { return v.Outer == nil || v.Outer.Type() == String }

// Top returns the document of the file in which the value lies.
func (v Visit) Top() Node {
	for v.Outer != nil {
		v = *v.Outer
	}
	return v.Node
}

// Label names the value by the resources and the named items that hold it, such as "HelmRelease/gpu pool-a".
// It does not change when lines move.
func (v Visit) Label() string {
	own := ""
	switch {
	case v.IsDocument():
		own = v.Resource()
	case v.Outer.Type() == List:
		own = v.Get("name").Spelling()
	}
	if v.Outer == nil {
		return own
	}
	return strings.TrimSpace(v.Outer.Label() + " " + own)
}

// Resource returns "Kind/name" for a Kubernetes resource, and "" for a document that has no kind.
func (n Node) Resource() string {
	if !n.Get("metadata", "name").Exists() {
		return n.Get("kind").Text()
	}
	return n.Get("kind").Text() + "/" + n.Get("metadata", "name").Spelling()
}

// Spelling returns a scalar's value, with each unknown part as the file spells it.
func (n Node) Spelling() string {
	var spelled strings.Builder
	for _, piece := range n.Content() {
		if piece.Kind == text.Unknown {
			piece.Data = piece.Span.Text()
		}
		spelled.WriteString(piece.Data)
	}
	return spelled.String()
}

// Mentions reports whether a word occurs in any scalar of a value.
func (n Node) Mentions(word string) bool {
	return strings.Contains(n.Text(), word) ||
		slices.ContainsFunc(append(n.Items(), n.MembersInOrder()...), func(inner Node) bool { return inner.Mentions(word) })
}
