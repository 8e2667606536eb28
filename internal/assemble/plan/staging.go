package plan

import (
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// maxHelpers bounds the files of one directory that are copied only because a later step may use them.
const maxHelpers = 200

// IsConfigPath reports whether a node path lies where containerd or a distribution keeps its config.
func IsConfigPath(nodePath string) bool {
	dirs := []string{"/etc/containerd/", "/etc/k0s/", "/etc/cri/", "/etc/rancher/", "/var/lib/rancher/", "/etc/eks/"}
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(nodePath+"/", dir) })
}

// Stage copies a file to a node path, or what a directory holds into that directory. It reports false
// if the repository has neither.
//
// A build may copy the whole repository, so only files that can affect containerd are read. A file counts as used,
// which keeps it from being checked on its own, only once UseStaged finds its text in the config.
func Stage(node *Machine, repoPath, nodePath string, by source.Span) bool {
	paths := node.Repo.Below(repoPath)
	if len(paths) == 0 {
		return copyFile(node, repoPath, nodePath, by)
	}
	node.MakeDir(nodePath)
	helpers := 0
	for _, below := range paths {
		relative := strings.TrimPrefix(below, repoPath+"/")
		target := path.Join(nodePath, relative)
		switch {
		case IsConfigPath(target), strings.HasPrefix(target, "/etc/") && isNamedAfterNode(target):
			copyFile(node, below, target, by)
		case helpers < maxHelpers && isHelper(relative):
			helpers++
			copyFile(node, below, target, by)
		}
	}
	return true
}

func isNamedAfterNode(name string) bool {
	return strings.Contains(name, "containerd") || strings.Contains(name, "kubelet")
}

func isHelper(relative string) bool {
	switch path.Ext(relative) {
	case ".sh", ".bash", ".toml", ".env", ".crt", ".pem":
		return !strings.Contains("/"+relative, "/vendor/")
	case ".go", ".md":
		return false
	}
	return isNamedAfterNode(path.Base(path.Dir(relative)) + "/" + path.Base(relative))
}

func copyFile(node *Machine, repoPath, nodePath string, by source.Span) bool {
	file := node.Repo.Read(repoPath)
	if file == nil {
		return false
	}
	content := text.OfFile(file)
	// Something fills the markers in before containerd starts. k3s renders its own templates.
	if strings.HasPrefix(nodePath, "/etc/containerd/") && path.Ext(nodePath) == ".toml" && node.Repo.Fill != nil {
		content = node.Repo.Fill(node, file)
	}
	node.Write(nodePath, content, by)
	return true
}

// UseStaged marks as used the repository's files that have made the node's config.
func UseStaged(node *Machine) {
	seen := map[*source.File]bool{nil: true}
	for _, nodePath := range node.Written() {
		if !IsConfigPath(nodePath) || !strings.Contains(nodePath, ".toml") {
			continue
		}
		file, _ := node.File(nodePath)
		for _, piece := range append(slices.Clip(file.Text), text.Piece{Span: file.By}) {
			for _, origin := range []*source.File{piece.Span.File, piece.Via.File} {
				if !seen[origin] {
					seen[origin] = true
					node.Use(node.Repo.PathOf(origin))
				}
			}
		}
	}
}
