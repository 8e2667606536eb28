package writer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Command replays a call of a program that a script makes in a directory, and reports whether it is a writer.
// The first word is the program.
func Command(node *plan.Machine, words []text.Text, dir string, at source.Span) bool {
	switch path.Base(words[0].String()) {
	case ctk:
	case "amd-ctk": // It writes only Docker's daemon.json.
		return true
	default:
		return false
	}
	flags, operands := parseFlags(words[1:], at.Origin())
	if !slices.Equal(operands, []string{"runtime", "configure"}) && !slices.ContainsFunc(operands, text.HasPlaceholder) {
		return true
	}
	r := start(node, Install{Name: ctk, At: at.Origin(), version: installedToolkit(node), values: flags})
	r.edit = func(r *run) { configureByFlags(r, dir) }
	if slices.ContainsFunc(operands, text.HasPlaceholder) {
		r.unread = "it calls nvidia-ctk with arguments that the repository does not give"
	}
	r.perform()
	return true
}

// flagNames gives the main name of a flag, and whether it takes a value.
func flagNames(spelled string) (name string, takesValue bool) {
	switch spelled {
	case "nvidia-set-as-default", "set-as-default":
		return "set-as-default", false
	case "cdi.enabled", "cdi.enable", "enable-cdi":
		return "cdi.enabled", false
	case "nvidia-runtime-path", "runtime-path":
		return "runtime-path", true
	case "dry-run", "debug", "d", "quiet", "help", "h":
		return spelled, false
	default:
		return spelled, true
	}
}

func parseFlags(words []text.Text, at source.Span) (flags *value, operands []string) {
	flags = &value{members: map[string]*value{}}
	for ; len(words) > 0; words = words[1:] {
		word := words[0].String()
		if !strings.HasPrefix(word, "-") {
			operands = append(operands, word)
			continue
		}
		spelled, data, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		name, takesValue := flagNames(spelled)
		switch {
		case hasValue:
		case takesValue && len(words) > 1:
			words = words[1:]
			data = words[0].String()
		default:
			data = "true"
		}
		flags.members[name] = scalar(data, cmp.Or(words[0].Origin(), at))
	}
	return flags, operands
}

// installedToolkit returns the version that the node's steps ask the package manager for, or nil.
func installedToolkit(node *plan.Machine) *value {
	for _, request := range slices.Backward(node.Packages) {
		rest, isToolkit := strings.CutPrefix(request.String(), "nvidia-container-toolkit")
		version := strings.TrimLeft(strings.TrimPrefix(rest, "-base"), "=-")
		if _, isPinned := parseVersion(version); isToolkit && isPinned {
			return scalar(version, request.Origin())
		}
	}
	return nil
}

// editAsCommand runs nvidia-ctk with no other flag than the runtime's, unless the node's own steps have run it.
func editAsCommand(r *run) {
	if !slices.ContainsFunc(runsOf(r.node), func(other *run) bool { return other.name == ctk }) {
		r.values = r.values.with("runtime", r.fixed("containerd"))
		configureByFlags(r, "/")
	}
}

func configureByFlags(r *run, dir string) {
	engine := r.values.get("runtime")
	isOff := r.values.get("dry-run").isTrue() || cmp.Or(r.values.get("help"), r.values.get("h")) != nil ||
		strings.HasSuffix(r.values.get("config-mode").text(), "hook")
	if isOff || engine == nil || engine.data != "containerd" && !engine.isUnknown {
		return
	}
	if engine.isUnknown && !r.node.Suppose("nvidia-ctk is given --runtime=containerd", true, r.At) {
		return
	}
	t := &toolkit{
		run: r, release: r.number, file: r.setting(plan.DefaultConfig, "config"),
		dropIn:  cmp.Or(r.get("drop-in-config"), pick(r.is(replacesImports), r.fixed(firstDropIn)), r.fixed(defaultDropIn)),
		sources: []string{r.setting("file", "config-source").data},
		cdi:     pick(r.get("cdi.enabled").isTrue(), r.get("cdi.enabled")),
		useDump: "pass --config-source=command", useFile: "leave out --config-source",
		keepDefault: "pass --set-as-default",
	}
	t.file = &value{data: nodefs.Absolute(dir, t.file.data), at: t.file.at}
	r.redirect = "pass --config=%s"
	if t.sources[0] == "file" && r.is(needsConfigFlag) && r.get("config") == nil {
		t.sources = []string{""}
	}
	name := r.setting("nvidia", "nvidia-runtime-name")
	t.runtimes = []runtime{{name, r.setting("/usr/bin/nvidia-container-runtime", "runtime-path")}}
	if asDefault := r.get("set-as-default"); asDefault.isTrue() {
		t.asDefault = &value{data: name.data, at: asDefault.at}
	}
	if r.failure = refusedFlag(t); r.failure == nil {
		t.configure()
	}
}

// refusedFlag returns why nvidia-ctk exits on its flags, or nil.
func refusedFlag(t *toolkit) *failure {
	lacks := func(flag, since string) *failure {
		return &failure{
			why: "version " + spellVersion(t.release) + " has no flag --" + flag, at: t.get(flag).at,
			help: "install toolkit " + since + " or later",
		}
	}
	binary := t.runtimes[0].binary
	if binary.data == "nvidia-container-runtime" {
		binary = &value{data: "/usr/bin/" + binary.data, at: binary.at}
		t.runtimes[0].binary = binary
	}
	for _, file := range []*value{binary, t.dropIn} {
		if file.data != "" && !path.IsAbs(file.data) {
			return &failure{why: file.data + " is not an absolute path", at: file.at, help: "give the whole path"}
		}
	}
	switch {
	case t.get("drop-in-config") != nil && !t.has(writesDropIn):
		return lacks("drop-in-config", "1.18.1")
	case t.get("config-source") != nil && !t.has(readsDump):
		return lacks("config-source", "1.17.4")
	default:
		return nil
	}
}
