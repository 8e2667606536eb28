package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

// FormatVersion is the version of the settings and baseline formats.
const FormatVersion = 1

// decode reads one of ctrdlint's own files into a struct, and returns the places of its keys.
// A key that the struct lacks is an error.
func decode[T any](file *source.File, into *T) (*tomldoc.Node, error) {
	file.Data = yamldoc.Text(file.Data)
	document, err := tomldoc.ParseOwn(file) // It guards size and nesting, and keeps places.
	if syntax, ok := errors.AsType[*tomldoc.SyntaxError](err); ok {
		return nil, ErrorAt(syntax.Span, "%s", syntax.Message)
	} else if err != nil {
		return nil, err
	}
	if version := document.Root.Entry("version"); version != nil && version.Value.Data() != int64(FormatVersion) {
		return nil, ErrorAt(
			version.Span,
			"this ctrdlint reads format version %d, not %s",
			FormatVersion,
			tomldoc.Format(version.Value.Data()),
		)
	}
	for _, each := range document.Root.Entries {
		if err := checkMember(each, reflect.TypeFor[T]()); err != nil {
			return nil, err
		}
	}
	if _, err := toml.Decode(string(file.Data), into); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return document.Root, nil
}

// ErrorAt returns an error that starts with a place, if there is one.
func ErrorAt(span source.Span, format string, args ...any) error {
	if span.IsZero() {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s: %w", span, fmt.Errorf(format, args...))
}

// list is a list of strings, for which one string may stand.
type list []string

func (l *list) UnmarshalTOML(data any) error {
	items, ok := data.([]any)
	if !ok {
		items = []any{data}
	}
	for _, item := range items {
		*l = append(*l, fmt.Sprint(item))
	}
	return nil
}

// checkMember finds unknown keys and wrong types before the decoder does, to name their lines.
func checkMember(member *tomldoc.Entry, table reflect.Type) error {
	if table.Kind() == reflect.Map {
		return checkValue(member.Name, member.Value, table.Elem())
	}
	var known []string
	for _, field := range reflect.VisibleFields(table) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "-" {
			continue
		}
		if name == member.Name && name != "" {
			return checkValue(name, member.Value, field.Type)
		}
		if name != "" {
			known = append(known, name)
		}
	}
	return ErrorAt(member.NameSpan, "%w", UnknownName("key", member.Name, known))
}

func checkValue(name string, value *tomldoc.Node, want reflect.Type) error {
	if want == reflect.TypeFor[list]() && value.Kind == tomldoc.Scalar {
		want = want.Elem()
	}
	if want.Kind() == reflect.Interface {
		return nil
	}
	if wanted, got := typeName(want), tomldoc.TypeName(value.Data()); got != wanted {
		return ErrorAt(
			value.Span,
			"%s must be %s, not %s%s",
			tomldoc.QuoteName(name),
			wanted,
			got,
			typeHint(name, value, want),
		)
	}
	for _, item := range value.Items {
		if err := checkValue(name, item, want.Elem()); err != nil {
			return err
		}
	}
	for _, member := range value.Entries {
		if err := checkMember(member, want); err != nil {
			return err
		}
	}
	return nil
}

func typeName(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.String:
		return tomldoc.TypeName("")
	case reflect.Bool:
		return tomldoc.TypeName(false)
	case reflect.Int:
		return tomldoc.TypeName(int64(0))
	case reflect.Slice:
		return tomldoc.TypeName([]any{})
	default:
		return tomldoc.TypeName(map[string]any{})
	}
}

func typeHint(name string, value *tomldoc.Node, want reflect.Type) string {
	switch {
	case want.Kind() == reflect.String && value.Kind == tomldoc.Scalar:
		return ": put it in quotes"
	case want.Kind() == reflect.Slice && want.Elem().Kind() == reflect.Struct:
		return ": write [[" + name + "]]"
	default:
		return ""
	}
}

// UnknownName says that a name is none of the known ones, and which was probably meant.
func UnknownName(kind, name string, known []string) error {
	const listed = 20
	switch meant, _ := suggest.Closest(name, known); {
	case meant != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, meant)
	case len(known) <= listed:
		return fmt.Errorf(
			"unknown %s %q; the known ones are %s",
			kind,
			name,
			strings.Join(slices.Sorted(slices.Values(known)), ", "),
		)
	default:
		return fmt.Errorf("unknown %s %q", kind, name)
	}
}
