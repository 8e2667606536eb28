package provision

import (
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

// finder searches the documents of one file for recipes.
type finder struct {
	stores  *stores
	recipes []recipe
	// quoted counts the strings that have been parsed as YAML.
	quoted int
}

func find(repo *plan.Repo, repoPath string, documents []yamldoc.Node) []recipe {
	f := &finder{stores: &stores{repo: repo, repoPath: repoPath, documents: documents, claimed: map[string]bool{}}}
	for _, document := range documents {
		// Any other list at the top is Ansible's, whose reader knows its variables.
		if document.Type() == yamldoc.Map && !isStore(document) || isJSONPatch(document) {
			f.visit(document, resourceName(document))
		}
	}
	for _, document := range documents {
		if isStore(document) && !f.stores.claimed[storeKey(document)] {
			f.recipes = append(f.recipes, storeRecipes(document)...)
		}
	}
	return f.recipes
}

// resourceName returns "Kind/name" for a Kubernetes resource, with placeholders as the file spells them.
func resourceName(document yamldoc.Node) string {
	if !document.Get("metadata", "name").Exists() {
		return document.Get("kind").Text()
	}
	return document.Get("kind").Text() + "/" + spelling(document.Get("metadata", "name"))
}

func spelling(value yamldoc.Node) string {
	var spelled strings.Builder
	for _, piece := range value.Content() {
		if piece.Kind == text.Unknown {
			piece.Data = piece.Span.Text()
		}
		spelled.WriteString(piece.Data)
	}
	return spelled.String()
}

func (f *finder) visit(value yamldoc.Node, name string) {
	if run := f.recognize(value); run != nil {
		f.recipes = append(f.recipes, recipe{name: name, run: run})
		return
	}
	for _, document := range f.quotedDocuments(value) {
		f.visit(document, strings.TrimSpace(name+" "+resourceName(document)))
	}
	for _, item := range value.Items() {
		f.visit(item, strings.TrimSpace(name+" "+spelling(item.Get("name"))))
	}
	for _, member := range value.MembersInOrder() {
		if member.Name() != "machine" { // Talos has rules of its own for machine.files.
			f.visit(member, name)
		}
	}
}

// quotedDocuments returns the YAML in a string, such as a patch of Kustomize or the values of a chart.
func (f *finder) quotedDocuments(value yamldoc.Node) []yamldoc.Node {
	const maxQuoted = 256
	isScript := value.Name() == "run" || strings.HasPrefix(value.Text(), "#!")
	isQuoting := !isScript && strings.Contains(value.Text(), ":\n")
	if !isQuoting || !strings.Contains(value.Text(), "/containerd/") || f.quoted == maxQuoted {
		return nil
	}
	f.quoted++
	documents, _ := yamldoc.Rendered(value.Content().File(f.stores.repoPath)) // It may well be another language.
	return slices.DeleteFunc(documents, func(document yamldoc.Node) bool { return document.Text() != "" })
}

// recognize returns the replay of a value that is a recipe, or nil.
func (f *finder) recognize(value yamldoc.Node) func(*machine) {
	switch {
	case isUserDataKey(value.Name()) && userDataOf(value) != nil:
		return func(m *machine) { m.userData(userDataOf(value)) }
	case isJSONPatch(value):
		return func(m *machine) { m.jsonPatch(value, f.stores) }
	case value.Type() != yamldoc.Map:
		return nil
	case hasList(value, "write_files", "runcmd", "bootcmd"):
		return func(m *machine) { m.cloudInit([]yamldoc.Node{value}, nil) }
	case hasList(value, "late-commands"):
		return func(m *machine) { m.autoinstall(value) }
	case hasList(value.Get("storage"), "files", "trees") || hasList(value.Get("systemd"), "units"):
		return func(m *machine) { m.ignition(value) }
	case hasList(value, "provisioners") && mentions(value.Get("provisioners"), "/etc/containerd"):
		return func(m *machine) { m.packer(value.Get("provisioners")) }
	case isLima(value):
		return func(m *machine) { m.lima(value) }
	case isBootstrap(value):
		f.stores.claimFiles(value.Get("files").Items())
		return func(m *machine) { m.bootstrap(value, f.stores) }
	case f.stores.editsHost(value):
		return func(m *machine) { m.pod(value, f.stores) }
	case value.Name() == "containerd" && value.Get("configOverride").Text() != "":
		// kOps writes this in place of the config that it would generate.
		override := value.Get("configOverride")
		return func(m *machine) { m.Write(plan.DefaultConfig, override.Content(), override.Span()) }
	}
	return nil
}

func hasList(value yamldoc.Node, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return value.Get(name).Type() == yamldoc.List })
}

// mentions reports whether a word occurs in any scalar of a value.
func mentions(value yamldoc.Node, word string) bool {
	return strings.Contains(value.Text(), word) ||
		slices.ContainsFunc(append(value.Items(), value.MembersInOrder()...), func(inner yamldoc.Node) bool {
			return mentions(inner, word)
		})
}
