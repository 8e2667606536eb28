package rules

import (
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

var hostsFilePath = &lint.Rule{
	ID:       "hosts-file-path",
	Severity: lint.Error,
	Summary:  "A certificate that a registry's folder names cannot be read",
	Explanation: "One unreadable file fails the pull, even where an earlier host would do. A relative path starts at the registry's folder. " +
		"A certificate and its key are a pair only inside a second pair of brackets. A file that is nowhere in the tree is a note without `--complete`.",
	Avoid:    "ca = \"etc/containerd/certs.d/registry.example.com/ca.crt\"\nclient = [\"client.cert\", \"client.key\"]",
	Prefer:   "ca = \"ca.crt\"\nclient = [[\"client.cert\", \"client.key\"]]",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, root := range certsOf(pass) {
			for _, folder := range root.folders {
				if folder.hosts == nil {
					checkLooseAuthorities(pass, folder)
					continue
				}
				for _, entry := range folder.hosts.Entries() {
					checkEntryFiles(pass, folder, entry)
				}
			}
		}
	},
}

// checkLooseAuthorities covers a folder with no hosts.toml, where every *.crt counts as an authority.
func checkLooseAuthorities(pass *lint.Pass, folder hostFolder) {
	for _, name := range folder.names {
		if file := path.Join(folder.path, name); path.Ext(name) == ".crt" && !treeOf(pass).IsDir(file) {
			if problem := openNamed(pass, file, lacksPEM("CERTIFICATE")).problem; problem != "" {
				pass.Report(lint.Finding{Message: "pulls from this registry fail, because " + name + " " + problem, Span: topOf(pass, file), Help: "convert it to PEM"})
			}
		}
	}
}

func checkEntryFiles(pass *lint.Pass, folder hostFolder, entry *registry.Entry) {
	for _, name := range itemsOf(entry.Keys["ca"]) {
		checkCertificatePath(pass, folder, name, "CERTIFICATE")
	}
	clients := itemsOf(entry.Keys["client"])
	if len(clients) == 2 && clients[0].Kind == tomldoc.Scalar && strings.Contains(path.Base(fmt.Sprint(clients[1].Scalar)), "key") {
		pass.Report(lint.Finding{
			Message: "this list names two files that each hold a certificate and its key, not one pair, so pulls fail",
			Span:    entry.Keys["client"].Span, Subject: entry.URL.Host + " client", Help: "put the pair in a second pair of brackets",
		})
		return
	}
	for _, client := range clients {
		if client.Kind == tomldoc.Array {
			checkCertificatePath(pass, folder, client.Items[0], "CERTIFICATE")
			client = client.Items[1]
		}
		checkCertificatePath(pass, folder, client, "PRIVATE KEY")
	}
}

// itemsOf returns the items of a key that takes one value or an array of them.
func itemsOf(key *tomldoc.Entry) []*tomldoc.Node {
	switch {
	case key == nil:
		return nil
	case key.Value.Kind == tomldoc.Array:
		return key.Value.Items
	default:
		return []*tomldoc.Node{key.Value}
	}
}

func checkCertificatePath(pass *lint.Pass, folder hostFolder, name *tomldoc.Node, holds string) {
	written, _ := name.Scalar.(string)
	if written == "" && holds == "PRIVATE KEY" {
		return
	}
	resolved := written
	if !path.IsAbs(written) {
		resolved = path.Join(folder.path, written)
	}
	file := openNamed(pass, resolved, lacksPEM(holds))
	finding := lint.Finding{Span: name.Span, Subject: written, Help: "name a file in PEM form"}
	if meant := pathMeant(pass, folder, written); meant != "" && !treeOf(pass).Exists(resolved) && !pass.Target.Provides(resolved) {
		file, finding.Help = namedFile{problem: "does not exist"}, fmt.Sprintf("write %q; a relative path starts at the registry's folder", meant)
	}
	if file.absent {
		noteAbsent(pass, finding, resolved, "pulls from this registry fail")
	} else if file.problem != "" {
		finding.Message = fmt.Sprintf("pulls from this registry fail, because %s %s", resolved, file.problem)
		pass.Report(finding)
	}
}

// pathMeant returns the absolute path for which a relative one is clearly a slip, or "".
func pathMeant(pass *lint.Pass, folder hostFolder, written string) string {
	if path.IsAbs(written) || written == "" || tomldoc.HasPlaceholder(written) {
		return ""
	}
	for dir := path.Dir(folder.path); ; dir = path.Dir(dir) {
		if meant := path.Join(dir, written); treeOf(pass).Exists(meant) || dir == "/" && (strings.HasPrefix(written, "etc/") || strings.HasPrefix(written, "usr/")) {
			return meant
		}
		if dir == "/" {
			return ""
		}
	}
}
