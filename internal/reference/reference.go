// Package reference says what each key of config.toml and hosts.toml means, and in which releases it exists.
//
// The sentences lie in two data files here, and all that differs by release comes from package profile. `explain`,
// the JSON Schema, the language server, the playground and docs/keys.md are all made from these entries.
package reference

import (
	_ "embed" // For the data files.
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge/keypath"
)

var (
	//go:embed config.toml
	configData string
	//go:embed hosts.toml
	hostsData string
)

// File is a kind of file that has keys.
type File string

// The kinds of file.
const (
	Config File = "config.toml"
	Hosts  File = "hosts.toml"
)

// Any stands in a key for a name of the user's choice, or for an item of an array of tables.
const Any = "*"

// Entry is one key or table, in all releases.
type Entry struct {
	File File
	// Key is the entry's name in the newest config version.
	Key     keypath.Key
	Meaning string

	// isShared marks a copy of another table's entry.
	isShared bool
	facts    facts
}

// facts are what a data file says of a key.
type facts struct {
	Is      string   `toml:"is"`
	OneOf   []string `toml:"one_of"`
	SuchAs  []string `toml:"such_as"`
	From    string   `toml:"from"`
	Type    Type     `toml:"type"`
	Default any      `toml:"default"`
}

// index holds the entries in the order of their keys, and by file and key.
type index struct {
	all    []*Entry
	byName map[string]*Entry
}

var entries = sync.OnceValue(func() index {
	loaded := index{all: slices.Concat(load(Config, configData), load(Hosts, hostsData)), byName: map[string]*Entry{}}
	for _, entry := range loaded.all {
		loaded.byName[nameOf(entry.File, entry.Key)] = entry
	}
	return loaded
})

func nameOf(file File, key keypath.Key) string { return string(file) + "/" + strings.Join(key, "/") }

// Entries returns every entry, those of config.toml first. Callers must not change them.
func Entries() []*Entry { return entries().all }

// lookup returns the entry of a key of config version 2 or later, in which Any stands for each free name, or nil.
func lookup(file File, key keypath.Key) *Entry {
	if entry := entries().byName[nameOf(file, key)]; entry != nil {
		return entry
	}
	return entries().byName[nameOf(file, keys.Newest(key))]
}

// load reads a data file. That is part of the program, so a fault in it is a bug.
func load(file File, data string) []*Entry {
	var sections map[string]map[string]any
	if err := toml.Unmarshal([]byte(data), &sections); err != nil {
		panic(fmt.Sprintf("reference: %s: %v", file, err))
	}
	var loaded []*Entry
	add := func(path string, written any, isShared bool) {
		key, said := strings.Split(strings.TrimPrefix(path, "/"), "/"), factsOf(written)
		if len(key) > 1 && key[0] == "plugins" {
			key[1] = profile.PluginPrefix + key[1]
		}
		loaded = append(loaded, &Entry{file, key, said.Is, isShared, said})
	}
	for path, section := range sections {
		eachKey(path, section, func(path string, written any) { add(path, written, false) })
		like, shares := section["_like"].(string)
		for other := range sections {
			below, isBelow := strings.CutPrefix(other+"/", like+"/")
			if !shares || !isBelow {
				continue
			}
			eachKey(strings.TrimSuffix(path+"/"+below, "/"), sections[other], func(copied string, written any) {
				if copied != path {
					add(copied, written, true)
				}
			})
		}
	}
	slices.SortFunc(loaded, func(a, b *Entry) int { return slices.Compare(a.Key, b.Key) })
	return loaded
}

// eachKey visits a section's own table and its keys, each with its path.
func eachKey(path string, section map[string]any, visit func(path string, written any)) {
	for name, written := range section {
		switch name {
		case "_like":
		case "_":
			visit(path, written)
		default:
			visit(path+"/"+name, written)
		}
	}
}

func factsOf(written any) facts {
	if sentence, isPlain := written.(string); isPlain {
		return facts{Is: sentence}
	}
	var said facts
	text, err := toml.Marshal(written)
	if err == nil {
		err = toml.NewDecoder(strings.NewReader(string(text))).DisallowUnknownFields().Decode(&said)
	}
	if err != nil {
		panic(fmt.Sprintf("reference: %v: %v", written, err))
	}
	return said
}

// In returns the entry's name in a config version.
func (e *Entry) In(version int) keypath.Key {
	switch {
	case e.File == Hosts:
		return e.Key
	case slices.Equal(e.Key, keypath.Key{"plugins", keys.CRI}): // Most of its keys move away, and the table stays.
		return keys.In(min(version, 2), e.Key)
	default:
		return keys.In(version, e.Key)
	}
}
