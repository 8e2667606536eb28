package reference

import (
	"maps"

	"ctrdlint/internal/profile"
	"ctrdlint/merge/release"
)

// object is a piece of JSON Schema.
type object = map[string]any

// durationPattern matches what Go's time.ParseDuration takes, and the empty string.
const durationPattern = `^([-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+))?$`

// Schema returns a JSON Schema (draft 7, which editors support best) for one kind of file on a release.
//
// It lists the keys of every config version that the release reads, since editors complete only from plain
// `properties`. Conditions on `version` then forbid the names that do not count in a file of that version.
func Schema(file File, rel release.Release) map[string]any {
	all := Tree(file, rel, Accepted(rel, 0)...)
	schema := all.schema(rel, "")
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = string(file) + " of containerd " + rel.String()
	for _, old := range profile.Deprecations {
		// Configs that are older than every known release still carry these, and are none the worse for it.
		if file == Config && old.Deprecated == "" && old.Harmless != nil {
			schema["properties"].(object)[old.Key] = object{"description": "containerd ignores this key.", "deprecated": true}
		}
	}
	var conditions []object
	for _, version := range Accepted(rel, 0) {
		if only := all.limitedTo(Tree(file, rel, Accepted(rel, version)...)); only != nil {
			conditions = append(conditions, object{"if": has("version", version), "then": only})
		}
	}
	if len(conditions) > 0 {
		schema["allOf"] = conditions
	}
	delete(schema, "description")
	return schema
}

// has returns the condition that a table sets a key to a value.
func has(name string, value any) object {
	condition := hasNoOther(name, value)
	condition["required"] = []string{name}
	return condition
}

// hasNoOther is has, but also holds for a table that lacks the key.
func hasNoOther(name string, value any) object {
	return object{"properties": object{name: object{"description": "The value that is tested for.", "const": value}}}
}

func (n *Node) description() string {
	if n.Entry == nil {
		return "A built-in plugin that has no settings."
	}
	return n.Meaning
}

func (n *Node) schema(rel release.Release, name string) object {
	var schema object
	switch n.Type {
	case List:
		schema = object{"type": "array", "items": n.Members[Any].schema(rel, Any)}
	case Table, Map:
		schema = n.tableSchema(rel, name)
	default:
		schema = n.valueSchema(rel)
	}
	schema["description"] = n.description()
	if n.Default != nil {
		schema["default"] = n.Default
	}
	if n.Entry != nil {
		if end := n.Deprecation(); end != nil && end.Deprecated.Has(rel) {
			schema["description"] = n.Meaning + " It is deprecated: " + end.Instead + "."
			schema["deprecated"] = true
		}
	}
	return schema
}

func (n *Node) tableSchema(rel release.Release, name string) object {
	schema, properties := object{"type": "object", "additionalProperties": false}, object{}
	for name, member := range n.Members {
		if name == Any {
			schema["additionalProperties"] = member.schema(rel, name)
		} else {
			properties[name] = member.schema(rel, name)
		}
	}
	if options := n.Members["options"]; options != nil {
		schema["if"], schema["then"] = has("runtime_type", profile.RuncType), onlyRuncOptions(options)
	}
	switch name {
	case "runtimes":
		// The built-in runtime is runc's unless it says otherwise, so a drop-in may give only its options.
		runc := n.Members[Any].schema(rel, Any)
		runc["if"], properties["runc"] = hasNoOther("runtime_type", profile.RuncType), runc
	case "plugins":
		// Distributions build in further snapshotters, and the old shim's table does no harm where that shim is gone.
		schema["patternProperties"] = object{
			`^io\.containerd\.(snapshotter\.v1\.(stargz|fuse-overlayfs|nix)$|runtime\.v1\.)`: object{"type": "object"},
		}
	case "containerd":
		// Many configs carry the old runtime tables of 1.x. Without a type, they count on no release.
		if n.Members["default_runtime"] == nil {
			schema["patternProperties"] = object{"^(default|untrusted_workload)_runtime$": hasNoOther("runtime_type", "")}
		}
	}
	if len(properties) > 0 {
		schema["properties"] = properties
	}
	return schema
}

func onlyRuncOptions(options *Node) object {
	properties := object{}
	for name, option := range options.Members {
		if name != Any {
			properties[name] = object{"description": option.Meaning}
		}
	}
	return object{"properties": object{
		"options": object{"description": options.Meaning, "properties": properties, "additionalProperties": false},
	}}
}

func (n *Node) valueSchema(rel release.Release) object {
	text := object{"type": "string"}
	values, only := n.Values(rel)
	switch {
	case only && n.Default == "":
		text["enum"] = append(values, "")
	case only:
		text["enum"] = values
	case len(values) > 0: // Editors offer the first alternative, and accept the second.
		text["anyOf"] = []object{{"enum": values}, {"type": "string"}}
	}
	list := object{"type": "array", "items": text}
	switch n.Type {
	case Integer, Boolean:
		text["type"] = string(n.Type)
		return text
	case Float:
		return object{"type": "number"}
	case Duration:
		return object{"type": "string", "pattern": durationPattern}
	case Strings:
		return list
	case Texts, Paths:
		return object{"anyOf": []object{text, list}}
	case Pairs:
		pair := maps.Clone(list)
		pair["minItems"], pair["maxItems"] = 2, 2
		return object{"anyOf": []object{text, {"type": "array", "items": object{"anyOf": []object{text, pair}}}}}
	case Free:
		return object{}
	default:
		return text
	}
}

// limitedTo returns a schema that forbids the keys of the tree that another lacks, or nil if there are none.
func (n *Node) limitedTo(allowed *Node) object {
	schema, properties := object{}, object{}
	for _, name := range n.Names() {
		member := n.Members[name]
		if allowed.Members[name] == nil {
			properties[name] = object{"description": "This name belongs to another config version.", "not": object{}}
		} else if only := member.limitedTo(allowed.Members[name]); only != nil && name == Any {
			schema["additionalProperties"] = only
		} else if only != nil {
			only["description"], properties[name] = member.description(), only
		}
	}
	if len(properties) > 0 {
		schema["properties"] = properties
	}
	if len(schema) == 0 {
		return nil
	}
	return schema
}
