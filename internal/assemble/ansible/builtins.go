package ansible

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/inventory"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/assemble/template/jinja"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

const omitTag = "omit"

// builtin returns what Ansible itself defines.
func (v *variables) builtin(name string) (value, bool) {
	const ofTheRun = " ansible_facts inventory_dir inventory_file groups hostvars play_hosts role_path role_name vars " +
		"template_path template_host template_run_date "
	var nowhere source.Span
	switch owner := v.frame.role(); {
	case jinja.IdentifiesHost(name):
		return v.identity(cmp.Or(v.frame.host, v.host), name), true
	case name == "groups" && v.knowsGroups(v.host):
		return groupsOf(v.repo, v.inventory), true
	case name == "playbook_dir":
		return onController(v.frame.play.dir, nowhere), true
	case name == "role_path" && owner != nil:
		return onController(owner.dir, nowhere), true
	case name == "role_name" && owner != nil && owner.dir != ".":
		return template.NewString(path.Base(owner.dir), nowhere), true
	case name == "inventory_dir" && len(v.inventory.Sources) > 0:
		return onController(path.Dir(v.inventory.Sources[0]), nowhere), true
	case name == "ansible_managed":
		return template.NewString("Ansible managed", nowhere), true
	case name == "ansible_check_mode":
		return template.NewBool(false, nowhere), true
	case name == "omit":
		return value{Kind: template.Unknown, Name: name, Tag: omitTag}, true
	case name == "lookup":
		return template.NewFunc(v.lookupPlugin), true
	case name == "query" || name == "q":
		return template.NewFunc(v.query), true
	case strings.Contains(ofTheRun, " "+name+" "):
	case strings.HasPrefix(name, "ansible_"): // Both spellings of a fact are one unknown.
		name = "ansible_facts." + strings.TrimPrefix(name, "ansible_")
	default:
		return value{}, false
	}
	v.survey.doubt()
	return template.NewUnknown(name, nowhere), true
}

func (r *replay) knowsGroups(host *inventory.Host) bool {
	return r.inventory.Lists(host) && len(r.inventory.Unread) == 0
}

// identity returns one of the variables that say which host a task runs on.
func (r *replay) identity(host *inventory.Host, name string) value {
	var nowhere source.Span
	switch {
	case name == "group_names" && r.knowsGroups(host):
		return listOfNames(host.GroupNames())
	case name == "group_names" || host.Name == "":
		r.survey.doubt()
		return template.NewUnknown(name, nowhere)
	case name == "inventory_hostname_short":
		short, _, _ := strings.Cut(host.Name, ".")
		return template.NewString(short, nowhere)
	}
	return template.NewString(host.Name, nowhere)
}

func listOfNames(names []string) value {
	items := make([]value, len(names))
	for i, name := range names {
		items[i] = template.NewString(name, source.Span{})
	}
	return template.NewList(items, source.Span{})
}

// groupsOf returns the variable "groups", which replays share.
func groupsOf(repo *plan.Repo, inv *inventory.Inventory) value {
	type key struct{ inv *inventory.Inventory }
	return plan.Memo(repo, key{inv}, func() value {
		groups, members := template.NewMap(source.Span{}), inv.Members()
		for _, group := range slices.Sorted(maps.Keys(members)) {
			hosts, set := listOfNames(members[group]), jinja.Names{}
			for _, host := range members[group] {
				set[host] = true
			}
			hosts.Host = set
			groups.Set(group, hosts)
		}
		return groups.Frozen()
	})
}

// query is query(), which always gives a list.
func (v *variables) query(_ *template.Eval, args template.Args) value {
	if len(args.List) < 2 {
		return template.NewUnknown("", args.At)
	}
	plugin, terms := lastPart(args.List[0].Text.String()), template.NewList(args.List[1:], args.At)
	if len(args.List) == 2 && plugin != "list" {
		terms = args.List[1]
	}
	if items, isModelled := v.itemsOf(plugin, terms, args.At); isModelled {
		return items
	}
	v.markLookup(plugin, args)
	return template.NewUnknown("", args.At)
}

// lookupPlugin is lookup(), for the plugins that read the repository.
func (v *variables) lookupPlugin(e *template.Eval, args template.Args) value {
	unknown := template.NewUnknown("", args.At)
	if args.Named.Get("wantlist").Bool || len(args.List) < 2 {
		return v.query(e, args)
	}
	plugin, name, given := lastPart(args.List[0].Text.String()), e.Print(args.List[1]).String(), args.Named.Get("template_vars")
	switch hasOptions := len(args.Named.Keys()) > min(1, len(given.Keys())); {
	case len(args.List) > 2 || hasOptions:
	case plugin == "file":
		if file := v.node.Use(v.frame.find(v.repo, "files", name)); file != nil {
			content := text.OfFile(file)
			return template.NewText(content.Slice(0, len(bytes.TrimRight(file.Data, " \t\r\n"))))
		}
	case plugin == "template":
		f := v.frame
		for key, content := range given.All() {
			f = f.withItem(key.Text.String(), content)
		}
		if file := v.node.Use(f.find(v.repo, "templates", name)); file != nil {
			if rendered, err := v.variablesAt(f).renderIn(file, jinja.Syntax{}); err == nil {
				return template.NewText(rendered)
			}
		}
	case plugin == "vars":
		return e.Value(template.Var{Name: name, At: args.At}, v.scope)
	case plugin == "env": // It is like a variable that only the command line can give: a default after it applies.
		v.survey.doubt()
		return template.NewUndefined("env."+name, args.At)
	case plugin == "first_found":
		return v.firstFound(args.List[1], args.At)
	}
	v.markLookup(plugin, args)
	return unknown
}
