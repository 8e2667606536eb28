package provision

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/sniff"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

// stores finds the ConfigMaps and Secrets that the recipes of a file refer to.
type stores struct {
	repo      *build.Repo
	repoPath  string
	documents []yamldoc.Node
	// claimed has the names of those that a recipe puts in their place, so that they are not recipes themselves.
	claimed map[string]bool
}

// store is a ConfigMap or a Secret. The zero store is one that was not found.
type store struct {
	document yamldoc.Node
	entries  []entry
	// repoPath is the file that holds it, if that is another than the recipe's.
	repoPath string
}

type entry struct {
	key   yamldoc.Node
	value text.Text
}

func isStore(document yamldoc.Node) bool {
	return document.Get("kind").Text() == "ConfigMap" || document.Get("kind").Text() == "Secret"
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
				entries = append(entries, entry{key: member, value: value})
			}
		}
	}
	return entries
}

// find looks in the recipe's own file, and then in the other YAML files of its directory.
func (s *stores) find(kind string, name yamldoc.Node) store {
	isIt := func(document yamldoc.Node) bool {
		return document.Get("kind").Text() == kind && document.Get("metadata", "name").Text() == name.Text()
	}
	for _, document := range s.documents {
		if isIt(document) {
			return store{document: document, entries: entriesOf(document)}
		}
	}
	for _, found := range storesIn(s.repo, path.Dir(s.repoPath)) {
		if isIt(found.document) && found.repoPath != s.repoPath {
			return found
		}
	}
	return store{}
}

func storesIn(repo *build.Repo, dir string) []store {
	type directory string
	return build.Memo(repo, directory(dir), func() []store {
		var found []store
		for _, repoPath := range repo.Below(dir) {
			if path.Dir(repoPath) != dir || !isYAMLName(repoPath) {
				continue
			}
			file := repo.Read(repoPath)
			if file == nil || !bytes.Contains(file.Data, []byte("ConfigMap")) && !bytes.Contains(file.Data, []byte("Secret")) {
				continue
			}
			documents, _ := yamldoc.Rendered(file) // The file's own plan reports an error.
			for _, document := range documents {
				if isStore(document) {
					found = append(found, store{document: document, entries: entriesOf(document), repoPath: repoPath})
				}
			}
		}
		return found
	})
}

func (s *stores) claim(kind string, name yamldoc.Node) { s.claimed[kind+"/"+spelling(name)] = true }

func (s *stores) claimFiles(files []yamldoc.Node) {
	for _, file := range files {
		kind, reference := referenceOf(file)
		s.claim(kind, reference.Get("name"))
	}
}

// storeRecipes returns the recipes of a ConfigMap or Secret that nothing in its file puts on a node.
// Its scripts and each of its root files are nodes of their own; drop-ins and hosts files join every root file.
func storeRecipes(document yamldoc.Node) []recipe {
	var recipes []recipe
	var roots, others []entry
	for _, one := range entriesOf(document) {
		name := resourceName(document) + " " + one.key.Name()
		content := one.value.String()
		isScript := strings.HasPrefix(content, "#!") || path.Ext(one.key.Name()) == ".sh"
		switch {
		case isScript && strings.Contains(content, "/etc/containerd"):
			recipes = append(recipes, recipe{name: name, run: func(m *machine) { m.runProgram(one.value) }})
		case isScript:
		case (isCloudConfig(one.value) || isMultipart(one.value)) && strings.Contains(content, "containerd"):
			recipes = append(recipes, recipe{name: name, run: func(m *machine) { m.userData(one.value) }})
		case one.nodePath() == build.DefaultConfig:
			roots = append(roots, one)
		case one.nodePath() != "":
			others = append(others, one)
		}
	}
	for _, root := range roots {
		name := resourceName(document) + " " + root.key.Name()
		recipes = append(recipes, recipe{name: name, run: func(m *machine) { m.place(append([]entry{root}, others...)) }})
	}
	if len(roots) == 0 && len(others) > 0 {
		recipes = append(recipes, recipe{name: resourceName(document), run: func(m *machine) { m.place(others) }})
	}
	return recipes
}

// place writes entries where their names and contents suggest.
func (m *machine) place(entries []entry) {
	for _, one := range entries {
		m.Assume("the key " + one.key.Name() + " is assumed to become " + one.nodePath())
		m.Write(one.nodePath(), one.value, one.key.Span())
	}
}

// nodePath guesses where an entry goes. It is "" if the entry is not one of containerd's files.
func (e entry) nodePath() string {
	key, content := e.key.Name(), e.value.String()
	switch extension := path.Ext(key); {
	case extension == ".tmpl" && strings.HasPrefix(key, "config") && strings.Contains(content, "containerd"):
		return "/var/lib/rancher/k3s/agent/etc/containerd/" + key
	case extension != ".toml" && !strings.HasPrefix(strings.TrimSpace(content), "version ="):
		return ""
	case strings.Contains("\n"+content, "\n[host.") || key == "hosts.toml":
		return "/etc/containerd/certs.d/" + registryOf(content) + "/hosts.toml"
	case !sniff.Scan([]byte(content)).IsContainerds(key):
		return ""
	case strings.Contains(key, "config") || strings.Contains(key, "containerd") || extension != ".toml":
		return build.DefaultConfig
	}
	return "/etc/containerd/conf.d/" + key
}

// registryOf returns the directory that a hosts file's server line suggests.
func registryOf(content string) string {
	for line := range strings.Lines(content) {
		key, url, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) != "server" {
			continue
		}
		_, host, _ := strings.Cut(url, "://")
		host = host[:max(strings.IndexAny(host, `/"'`), 0)]
		return cmp.Or(strings.Trim(strings.TrimPrefix(host, "registry-1."), "."), "_default")
	}
	return "_default"
}
