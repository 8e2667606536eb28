package shell

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
)

// A path keeps the stand-ins of its unknown parts as names, so that `$tmp/a` is one file wherever it is used.
const (
	// repoDir is where the repository is checked out on the node.
	repoDir = "/__unknown_repository__"
	// unknownDir is a working directory that the files do not give.
	unknownDir = "/__unknown_directory__"
)

func hasStandIn(data string) bool { return strings.Contains(data, "__unknown_") }

// pathText returns a path as a value.
func (s *Shell) pathText(nodePath string) text.Text {
	var value text.Text
	for name := range strings.SplitSeq(nodePath[1:], "/") {
		part := s.derive(name)
		if hasStandIn(name) {
			part[0].Kind = text.Unknown
		}
		value = append(append(value, s.derive("/")...), part...)
	}
	return value
}

// resolve returns the node path that a word names.
func (s *Shell) resolve(word text.Text) string {
	const maxPath = 1024
	name := word.Slice(0, maxPath).String()
	s.budget.Spend(wordCost + len(name))
	if !strings.HasPrefix(name, "/") && (name == "" || word[0].Kind != text.Unknown) {
		name = s.dir + "/" + name
	}
	name = path.Clean("/" + name[:min(len(name), maxPath)])
	if s.isHostRoot(name) {
		_, below, _ := strings.Cut(name, "/etc/containerd")
		return "/etc/containerd" + below
	}
	if !namesConfig(name) || !hasStandIn(name) {
		return name
	}
	s.node.Assume("`" + spell(word) + "` is assumed to be " + plan.DefaultConfig)
	return plan.DefaultConfig
}

// isHostRoot reports whether a path leads to /etc/containerd through a directory where a node's root is mounted.
func (s *Shell) isHostRoot(name string) bool {
	prefix, _, found := strings.Cut(name, "/etc/containerd")
	if !found || prefix == "" || strings.HasPrefix(prefix, repoDir) || prefix == unknownDir {
		return false
	}
	if hasStandIn(path.Base(prefix)) {
		_, inRepo := s.repoPath(name)
		return !inRepo
	}
	return isAmong(prefix, "/host /hostfs /rootfs /sysroot /target /node /mnt /mnt/host /mnt/node-root")
}

// namesConfig reports whether a variable's name, or a path that starts with its stand-in, means the root config.
func namesConfig(name string) bool {
	if len(name) < len("containerdconf") {
		return false
	}
	name = strings.ToLower(strings.TrimPrefix(name, "/"))
	variable, rest, _ := strings.Cut(name, "/")
	if !strings.Contains(variable, "containerd") {
		return false
	}
	if rest != "" {
		return rest == "config.toml"
	}
	words := strings.Join(strings.FieldsFunc(variable, func(r rune) bool { return r == '_' }), " ")
	return slices.ContainsFunc([]string{"conf", "config", "config file", "config path", "config toml", "toml"},
		func(ending string) bool { return strings.HasSuffix(words, "containerd "+ending) })
}

// isContainerdFile reports whether containerd, its unit or its distribution reads a node path.
func isContainerdFile(nodePath string) bool {
	if strings.HasPrefix(nodePath, "/__unknown_") || strings.HasPrefix(nodePath, "/tmp/") {
		return false
	}
	return text.ContainsAny(nodePath, "/containerd/", "/containerd.", "/cri/conf.d/") &&
		(text.ContainsAny(path.Ext(nodePath)+"$", ".toml$", ".service$", ".part$") ||
			text.ContainsAny(nodePath, "/agent/etc/containerd/", "/containerd.service.d/"))
}

func isBackup(name string) bool {
	return text.ContainsAny(strings.ToLower(name), ".bak", "-bak", "_bak", "backup", ".orig", ".old", ".save")
}

// repoPath returns the file or directory of the repository that a node path stands for. Below
// repoDir that is certain. Elsewhere it is the nearest one whose path ends in the same way.
func (s *Shell) repoPath(nodePath string) (string, bool) {
	inside, found := strings.CutPrefix(nodePath+"/", repoDir+"/")
	if found {
		return path.Clean(inside), s.inRepo(path.Clean(inside))
	}
	top, rest, _ := strings.Cut(nodePath[1:], "/")
	system := []string{"etc", "usr", "var", "run", "proc", "sys", "dev", "lib", "bin", "sbin", "boot"}
	if s.home == "" || slices.Contains(system, top) || strings.HasPrefix(top, "__unknown_mktemp") {
		return "", false
	}
	if !hasStandIn(top) {
		rest = nodePath[1:]
	}
	for ; rest != "" && s.budget.Spend(statementCost); _, rest, _ = strings.Cut(rest, "/") {
		for dir := s.home; s.budget.Spend(wordCost); dir = path.Dir(dir) {
			candidate := path.Join(dir, rest)
			if s.inRepo(candidate) {
				return candidate, true
			}
			if dir == "." {
				break
			}
		}
		if strings.HasPrefix(rest, "etc/") {
			break
		}
	}
	return "", false
}

func (s *Shell) inRepo(repoPath string) bool {
	_, found := slices.BinarySearch(s.node.Repo.Paths(), repoPath)
	return found || len(s.node.Repo.Below(repoPath)) > 0
}

func (s *Shell) isDir(nodePath string) bool {
	if s.node.IsDir(nodePath) {
		return true
	}
	if !hasStandIn(nodePath) {
		return false
	}
	repoPath, found := s.repoPath(nodePath)
	return found && len(s.node.Repo.Below(repoPath)) > 0
}

// below returns the files in a directory and its subdirectories, by their paths from there.
func (s *Shell) below(dir string) []string {
	var names []string
	for _, nodePath := range s.node.Below(dir) {
		names = append(names, strings.TrimPrefix(nodePath[len(dir):], "/"))
	}
	repoPath, found := s.repoPath(dir)
	if found {
		for _, each := range s.node.Repo.Below(repoPath) {
			names = append(names, strings.TrimPrefix(each, repoPath+"/"))
		}
	}
	s.budget.Spend(wordCost * (len(names) + s.writes))
	slices.Sort(names)
	return slices.Compact(names)
}

// glob expands a * in the last part of a path, over the files that are known.
func (s *Shell) glob(word text.Text) []text.Text {
	dir, pattern := path.Split(word.String())
	if !strings.Contains(pattern, "*") || len(pattern) > 255 || dir == "" && s.dir == unknownDir {
		return []text.Text{word}
	}
	prefix := word.Slice(0, len(dir))
	var found []text.Text
	last := ""
	for _, below := range s.below(s.resolve(prefix)) {
		name, _, _ := strings.Cut(below, "/")
		matches, _ := path.Match(pattern, name)
		if matches && name != last && name[0] != '.' {
			found, last = append(found, s.join(prefix, s.derive(name))), name
		}
	}
	if found == nil {
		return []text.Text{word}
	}
	return found
}
