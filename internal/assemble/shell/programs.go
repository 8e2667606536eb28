package shell

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
)

// This file has the programs that are not modelled, and what they may do to containerd's files.

func isAmong(name, list string) bool {
	if name == "" || !strings.Contains(list, name) {
		return false
	}
	for word := range strings.SplitSeq(list, " ") {
		if word == name {
			return true
		}
	}
	return false
}

// onlyReads reports whether a program leaves the content of the files that it is given as it is.
func onlyReads(program string) bool {
	return isAmong(program, "echo printf cat grep egrep fgrep test [ ls stat head tail less more wc diff cmp "+
		"file du find sha256sum md5sum chmod chown chgrp chcon chattr restorecon mkdir dirname basename "+
		"realpath readlink systemctl service journalctl kubectl helm kind k3d kubeadm crictl ctr dockerd git jq "+
		"cut sort base64 apt apt-get dnf yum cd pushd source ctrdlint") || isLogger(program)
}

// isLogger reports whether a name is one that scripts give to their helpers for messages and checks.
func isLogger(program string) bool {
	program = strings.TrimLeft(strings.ToLower(program), "_")
	starts := []string{
		"log", "info", "warn", "err", "debug", "die", "fatal", "fail", "abort", "print",
		"say", "msg", "success", "assert", "check",
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(program, start) })
}

// isTest reports whether scripts run a program in order to learn something from how it ends.
func isTest(program string, words []string) bool {
	return isAmong(program, "which type hash id getent pgrep pidof cmp diff ls stat mountpoint lspci dpkg-query") ||
		program == "systemctl" && text.ContainsAny(strings.Join(words, " "), "is-active", "is-enabled", "status")
}

// external replays a program that has no handler.
func (s *Shell) external(words []text.Text) outcome {
	result, isScript := s.runScript(words)
	if isScript {
		return result
	}
	name := path.Base(words[0].String())
	if wrapped := wrappedCommand(name, words[1:]); wrapped != nil {
		return s.invoke(wrapped)
	}
	if !isOpaque(words[0]) || strings.Contains(words[0].String(), "/") && !hasStandIn(name) {
		return s.unknownProgram(name, words[1:])
	}
	// A variable in the place of the program is most often sudo, or the path of containerd.
	rest := strings.Join(stringsOf(words[1:min(len(words), 3)]), " ")
	switch {
	case rest == "config default":
		return s.containerd(words[1:])
	case text.ContainsAny(strings.ToLower(name), "sudo", "maybe", "root"):
		return s.withEnvironment(words[1:])
	}
	return s.unknownProgram("a program", words[1:])
}

// wrappedCommand returns the command that a helper such as `retry 3 sed ...` runs, or nil.
func wrappedCommand(program string, args []text.Text) []text.Text {
	const mostOptions = 3
	if !text.ContainsAny(strings.ToLower(program), "retry", "run", "exec", "sudo", "root") {
		return nil
	}
	for i, arg := range args[:min(len(args), mostOptions)] {
		if isAmong(arg.String(), "sudo sed tee cp mv bash sh") {
			return args[i:]
		}
	}
	return nil
}

// unknownProgram makes the files unknown that a program may write.
func (s *Shell) unknownProgram(program string, args []text.Text) outcome {
	s.install(program, args)
	if isAmong(program, "systemctl service") && s.doubt == 0 {
		line := strings.Join(stringsOf(args), " ")
		s.node.Restarts += truth(strings.Contains(line, "containerd") && text.ContainsAny(line, "start", "--now"))
	}
	why := program + " writes it, and ctrdlint does not model that"
	code := s.codeOf(args)
	for _, nodePath := range s.targets(program, args) {
		switch {
		case program == "tar" || program == "unzip":
			if isConfigDir(nodePath) {
				s.skipUnlessInDoubt("it unpacks an archive that ctrdlint does not read")
			}
		case program == "nvidia-ctk" || program == "amd-ctk":
			s.blur(nodePath, toolkitKeys, why)
		case isInterpreter(program) && strings.Contains(code, "("), program == "patch" && strings.Contains(code, "\n+"),
			isAmong(program, "dasel toml crudini yq tomlq") && !hasStandIn(code):
			s.editUnknown(nodePath, code, why)
		default:
			s.writeUnknown(nodePath, why)
		}
	}
	return s.unknownOutput(program, args)
}

func (s *Shell) unknownOutput(program string, args []text.Text) outcome {
	words := stringsOf(args)
	if program == "git" && slices.Contains(words, "--show-toplevel") {
		s.printLine(s.pathText(repoDir))
		return succeeded
	}
	if program == "which" && len(args) == 1 {
		s.printLine(s.join(s.output(program, words[0], ""), s.derive("/"), args[0]))
		return s.undecided()
	}
	given := strings.Join(words, " ")
	if s.in != nil {
		given += s.at.Text()
	}
	s.printLine(s.output(program, given, "its content is the output of "+program+", which ctrdlint does not model"))
	if isTest(program, words) {
		return s.undecided()
	}
	return s.presumed()
}

// targets returns the node paths that a program may write.
func (s *Shell) targets(program string, args []text.Text) []string {
	var names []text.Text
	switch {
	case onlyReads(program):
	case program == "curl" || program == "wget":
		names = s.downloads(program, args)
	case program == "tar" || program == "unzip":
		names = parseArguments(args, "C d directory", false).values("C", "d", "directory")
	case program == "nvidia-ctk" || program == "amd-ctk":
		names = s.configuredByToolkit(parseArguments(args, "runtime config", false))
	case program == "patch":
		names = s.patched(args)
	case isInterpreter(program) && !codeWrites(program, s.codeOf(args)):
	case isAmong(program, "awk gawk yq tomlq"):
		if parseArguments(args, "", false).has("i", "in-place", "inplace") {
			names = args[len(args)-1:]
		}
	default:
		return s.mentioned(program, args)
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = s.resolve(name)
	}
	return slices.DeleteFunc(paths, func(nodePath string) bool { return strings.HasPrefix(nodePath, "/dev/") })
}

func (s *Shell) downloads(program string, args []text.Text) []text.Text {
	valued, output, dir := "o H X u d m output output-dir", []string{"o", "output"}, "output-dir"
	if program == "wget" {
		valued, output, dir = "O P o T t output-document directory-prefix", []string{"O", "output-document"}, "P"
	}
	parsed := parseArguments(args, valued, false)
	names := parsed.values(output...)
	if names != nil || program == "curl" && !parsed.has("O") {
		return slices.DeleteFunc(names, func(name text.Text) bool { return name.String() == "-" })
	}
	for _, url := range parsed.operands {
		name := url.Slice(strings.LastIndexByte(url.String(), '/')+1, url.Len())
		into := parsed.value(dir, "directory-prefix")
		if into != nil {
			name = s.join(into, s.derive("/"), name)
		}
		names = append(names, name)
	}
	return names
}

func (s *Shell) configuredByToolkit(parsed arguments) []text.Text {
	runtime := parsed.value("runtime")
	switch {
	case parsed.has("dry-run") || runtime.IsKnown() && runtime.String() != "containerd":
		return nil
	case parsed.has("config"):
		return parsed.values("config")
	}
	return []text.Text{s.derive(plan.DefaultConfig)}
}

// mentioned returns the files that an unknown program is given, if they are containerd's or the script has
// written them. An interpreter or a wrapper may also be given code that names the root config.
func (s *Shell) mentioned(program string, args []text.Text) []string {
	var paths []string
	for _, arg := range args {
		data := arg.String()
		arg = arg.Slice(strings.IndexByte(data, '=')+1, len(data))
		mayBePath := strings.Contains(data, "/") || !arg.IsKnown() || path.Ext(data) == ".toml"
		if !mayBePath || strings.ContainsAny(data, " \n") {
			continue
		}
		nodePath := s.resolve(arg)
		file, _ := s.node.File(nodePath)
		if isContainerdFile(nodePath) || strings.Contains(file.Text.Slice(0, maxScriptSize).String(), "[plugins") {
			paths = append(paths, nodePath)
		}
		s.budget.Spend(file.Text.Len())
	}
	code := s.codeOf(args)
	mayWrite := isInterpreter(program) || text.ContainsAny(code, "sed -i", "tee ", "> /etc/", ">/etc/")
	if mayWrite && strings.Contains(code, plan.DefaultConfig) && !slices.Contains(paths, plan.DefaultConfig) {
		paths = append(paths, plan.DefaultConfig)
	}
	return paths
}

func isInterpreter(program string) bool {
	return isAmong(strings.TrimRight(program, "0123456789."), "python perl ruby node xargs ed ex")
}

// codeOf returns all that a program is given, in its arguments and on its input.
func (s *Shell) codeOf(args []text.Text) string {
	code := s.joinWith(args, s.derive(" "))
	if s.in != nil {
		code = s.join(code, *s.in)
	}
	return code.String()
}
