package provision

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// stores finds the ConfigMaps and Secrets that the recipes of a file refer to.
type stores struct {
	repo      *plan.Repo
	repoPath  string
	documents []yamldoc.Node
	// claimed has the names of those that a recipe puts in their place, so that they are not recipes themselves.
	claimed map[string]bool
}

// store is a ConfigMap or a Secret. The zero store is one that was not found.
type store struct {
	entries []entry
	// repoPath is the file that holds it, if that is another than the recipe's.
	repoPath string
}

type entry struct {
	key   string
	at    source.Span
	value text.Text
}

func isStore(document yamldoc.Node) bool {
	return document.Get("kind").Text() == "ConfigMap" || document.Get("kind").Text() == "Secret"
}

// storeKey identifies a store within one file, where an unknown has one placeholder however it is spelled.
func storeKey(document yamldoc.Node) string {
	return document.Get("kind").Text() + "/" + document.Get("metadata", "name").Text()
}

func entriesOf(document yamldoc.Node) []entry {
	var entries []entry
	for _, field := range []string{"data", "binaryData", "stringData"} {
		isEncoded := field == "binaryData" || field == "data" && document.Get("kind").Text() == "Secret"
		for _, member := range document.Get(field).MembersInOrder() {
			value, err := member.Content(), error(nil)
			if isEncoded {
				value, err = value.DecodeBase64()
			}
			if err == nil {
				entries = append(entries, entry{key: member.Name(), at: member.Span(), value: value})
			}
		}
	}
	return entries
}

// find looks in the recipe's own file, and then in the YAML files around it, the nearest first.
func (s *stores) find(kind string, name yamldoc.Node) store {
	const maxLevels = 4
	wanted := storeName{kind: kind, name: name.Spelling()}
	if wanted.name == "" {
		return store{}
	}
	for _, document := range s.documents {
		if storeKey(document) == kind+"/"+name.Text() {
			return store{entries: entriesOf(document)}
		}
	}
	wanted.dir = path.Dir(s.repoPath)
	for range maxLevels {
		found := plan.Memo(s.repo, wanted, func() store { return wanted.search(s.repo) })
		if found.repoPath != "" {
			return found
		}
		wanted.dir = path.Dir(wanted.dir)
	}
	return store{}
}

// storeName is a store that is looked for below a directory.
type storeName struct{ dir, kind, name string }

func (n storeName) search(repo *plan.Repo) store {
	paths := slices.DeleteFunc(slices.Clone(repo.Below(n.dir)), func(name string) bool { return !isYAMLName(name) })
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	generator := strings.ToLower(n.kind[:1]) + n.kind[1:] + "Generator"
	for _, repoPath := range paths {
		file := repo.Read(repoPath)
		holds := func(word string) bool { return bytes.Contains(file.Data, []byte(word)) }
		if file == nil || !holds(n.name) || !holds("kind: "+n.kind) && !holds(generator) {
			continue
		}
		documents, _ := yamldoc.Rendered(file) // The file's own plan reports an error.
		for _, document := range documents {
			if document.Resource() == n.kind+"/"+n.name {
				return store{entries: entriesOf(document), repoPath: repoPath}
			}
			for _, item := range document.Get(generator).Items() {
				if item.Get("name").Text() == n.name {
					return store{entries: generated(repo, path.Dir(repoPath), item), repoPath: repoPath}
				}
			}
		}
	}
	return store{}
}

// generated returns the entries that an item of Kustomize's configMapGenerator or secretGenerator makes of files.
func generated(repo *plan.Repo, dir string, generator yamldoc.Node) []entry {
	var entries []entry
	for _, item := range generator.Get("files").Items() {
		key, name, hasKey := strings.Cut(item.Text(), "=")
		if !hasKey {
			key, name = path.Base(key), key
		}
		if file := repo.Read(path.Join(dir, name)); file != nil {
			entries = append(entries, entry{key: key, at: item.Span(), value: text.OfFile(file)})
		}
	}
	return entries
}

// get returns the value of a key, and false if the store lacks it.
func (s store) get(key yamldoc.Node) (text.Text, bool) {
	for _, one := range s.entries {
		if one.key == key.Text() {
			return one.value, true
		}
	}
	return nil, false
}

func (s *stores) claim(kind string, name yamldoc.Node) { s.claimed[kind+"/"+name.Text()] = true }

func (s *stores) claimFiles(files []yamldoc.Node) {
	for _, file := range files {
		kind, reference := referenceOf(file)
		s.claim(kind, reference.Get("name"))
	}
}
