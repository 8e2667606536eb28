package tomldoc

import (
	"errors"

	"ctrdlint/merge/source"
)

// Outline reads a file in order to edit it. It takes whatever has exact spans, including a byte
// order mark and repeated tables or keys, so it does not say that the file is valid.
func Outline(file *source.File) (*Document, error) {
	if document, err := Parse(file, V1); err == nil && document.Approximate {
		return nil, errors.New(file.Name + ": only the parser of containerd 1.x reads the file like this, so it " +
			"cannot be edited safely")
	} else if _, ok := errors.AsType[*LimitError](err); ok {
		return nil, err
	}
	built, err := build(file, forgiven(file.Data), maxItems)
	if err != nil {
		return nil, errors.New(file.Name + ": is not valid TOML")
	}
	for _, statement := range built.document.Statements {
		if statement.IsHeader && statement.Node.Inline { // The table has lost its span to the header.
			return nil, errors.New(statement.Span.String() + ": this header repeats an inline table")
		}
	}
	return built.document, nil
}
