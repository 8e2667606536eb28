package reference

import "ctrdlint/internal/profile"

// Type is the kind of TOML value that a key takes.
type Type string

// The types.
const (
	String   Type = "string"
	Integer  Type = "integer"
	Float    Type = "float"
	Boolean  Type = "boolean"
	Strings  Type = "strings"
	Duration Type = "duration"
	// Texts is one string or several, Paths the same for files, and Pairs is Paths that may come in twos.
	Texts Type = "texts"
	Paths Type = "paths"
	Pairs Type = "pairs"
	Free  Type = "free"
	// Table has fixed keys, Map keys of the user's choice, and List is an array of tables.
	Table Type = "table"
	Map   Type = "map"
	List  Type = "list"
)

// IsTable reports whether the key is written as a header.
func (t Type) IsTable() bool { return t == Table || t == Map || t == List }

// Words names the type for people.
func (t Type) Words() string {
	switch t {
	case Strings:
		return "array of strings"
	case Texts:
		return "string, or array of strings"
	case Paths:
		return "path, or array of paths"
	case Pairs:
		return "path, or array of paths and [certificate, key] pairs"
	case Free:
		return "any value"
	case Map:
		return "table"
	case List:
		return "array of tables"
	default:
		return string(t)
	}
}

func typeOf(kind profile.Kind) Type {
	return [...]Type{
		profile.String: String, profile.Int: Integer, profile.Float: Float, profile.Bool: Boolean,
		profile.Strings: Strings, profile.Duration: Duration, profile.Nanoseconds: Duration, profile.Free: Free,
		profile.Struct: Table, profile.Map: Map, profile.List: List,
	}[kind]
}
