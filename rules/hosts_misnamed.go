package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

var hostsMisnamed = &lint.Rule{
	ID:       "hosts-misnamed",
	Severity: lint.Warning,
	Summary:  "A file or folder in certs.d has a name that no pull looks for",
	Explanation: "A pull looks for `HOST_PORT_`, `HOST:PORT` and `_default`, in that order, and reads `hosts.toml` " +
		"in the first that exists. The host is spelled as in the image's name, so Docker Hub is `docker.io`, and a " +
		"folder without the port does not serve a registry with one. A file in the place of a registry's folder " +
		"fails its pulls, which is an error.",
	Avoid:    "certs.d/registry-1.docker.io/host.toml",
	Prefer:   "certs.d/docker.io/hosts.toml",
	Syntax:   "text",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority, symptom.PlainHTTP},
	Run: func(pass *lint.Pass) {
		for _, root := range certsOf(pass) {
			for _, name := range root.Files {
				file := path.Join(root.Path, name)
				if path.Ext(name) != ".toml" && isHostsText(pass, file) {
					reportPods(pass, atPull, lint.Finding{
						Severity: lint.Error, Span: topOf(pass, file), Help: "move it to " + name + "/hosts.toml",
						Message: "pulls from this registry fail, because " + name + " is a file where containerd expects a folder",
					})
				} else if path.Ext(name) == ".toml" {
					pass.Report(lint.Finding{
						Message: "no pull reads a file that lies in " + root.Path + " itself", Span: topOf(pass, file),
						Help: "move it to REGISTRY/hosts.toml; config_path names the directory above the registries' folders",
					})
				}
			}
			folders := map[string]bool{}
			for _, folder := range root.Folders {
				folders[folder.Name()] = true
			}
			for _, folder := range root.Folders {
				if folder.Hosts == nil {
					checkFileNames(pass, folder)
				} else {
					checkFolderName(pass, folder, folders)
				}
			}
		}
	},
}

// isHostsText tells a hosts file that is named after its registry from a note, a backup or a certificate.
func isHostsText(pass *lint.Pass, nodePath string) bool {
	file := filesOf(pass).Read(nodePath)
	if file == nil || strings.Contains(path.Base(nodePath), ".toml") {
		return false
	}
	hosts, err := registry.ParseHosts(file, pass.Result.Release)
	return err == nil && hosts.Server != nil && (hosts.Server.Written != "" || len(hosts.Mirrors) > 0)
}

func checkFileNames(pass *lint.Pass, folder *registry.Folder) {
	for _, name := range folder.Names {
		lower, below := strings.ToLower(name), path.Join(folder.Path, name)
		switch {
		case name == "hosts.toml":
		case treeOf(pass).Exists(below + "/hosts.toml"):
			pass.Report(lint.Finding{
				Message: "no pull reads a hosts.toml this deep: a registry's folder has no scheme and no repository path",
				Span:    topOf(pass, below+"/hosts.toml"), Help: "move it to REGISTRY/hosts.toml",
			})
		case path.Ext(lower) == ".toml" || slices.Contains([]string{
			"hosts", "hosts.tml", "hosts.yaml", "hosts.yml",
			"hosts.conf", "hosts.toml.txt",
		}, lower):
			pass.Report(lint.Finding{
				Message: "no pull reads a file named " + name, Span: topOf(pass, below), Help: "rename it to hosts.toml",
			})
		}
	}
}

func checkFolderName(pass *lint.Pass, folder *registry.Folder, folders map[string]bool) {
	name, span := folder.Name(), folder.Hosts.Source.Line(1)
	report := func(severity lint.Severity, span source.Span, problem, meant string) {
		pass.Report(lint.Finding{
			Severity: severity, Message: fmt.Sprintf("the folder %q %s", name, problem), Span: span, Help: "name it " + meant,
			AnyValue: true,
		})
	}
	host, port := registry.SplitPort(name)
	at := strings.LastIndexByte(name, '_')
	switch {
	case pass.Result.IsUnknown(name):
	case name == "_default" && !has(pass, profile.ReadsDefaultHostDir):
		report(lint.Warning, span, "is read only from 1.6.17", "after a registry")
	case name == "default" || name == "_default_" || strings.Contains(name, "*"):
		report(lint.Warning, span, "matches no registry", "_default to serve all that have no folder")
	case (name == registry.DockerHubAPI || registry.IsHubAlias(name)) && !folders[registry.DockerHub]:
		report(lint.Warning, span, "does not serve the images of Docker Hub", registry.DockerHub)
	case strings.Contains(name, "__"): // Packages that cannot hold a colon spell it so.
		report(lint.Note, span, "matches no registry unless it is renamed on the node", strings.Replace(name, "__", ":", 1))
	case at > 0 && at < len(name)-1 && strings.Trim(name[at+1:], "0123456789") == "":
		report(lint.Warning, span, "lacks the last underscore of HOST_PORT_", name+"_")
	case registry.IsBareWord(name) && at < 0:
		report(lint.Warning, span, "matches no registry, since an image that starts with it comes from Docker Hub",
			"as its images name the registry, with a dot or a port")
	case port != "" && folders[host+"_"+port+"_"]:
		report(lint.Warning, span, "is hidden by "+host+"_"+port+"_", "one way only")
	case folder.Hosts.Server != nil && port == "":
		server := folder.Hosts.Server
		if serverHost, serverPort := registry.SplitPort(server.URL.Host); serverHost == name && serverPort != "" &&
			serverPort != "443" &&
			serverPort != "80" && !folders[server.URL.Host] && !folders[name+"_"+serverPort+"_"] {
			report(lint.Note, server.Span, "does not serve images that are named with the port "+serverPort,
				server.URL.Host+" if they are")
		}
	}
}
