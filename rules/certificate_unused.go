package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

var certificateUnused = &lint.Rule{
	ID:       "certificate-unused",
	Severity: lint.Warning,
	Summary:  "No pull uses a certificate in a registry's folder",
	Explanation: "If the folder has a hosts.toml, only the files that it names are used. Without one, `*.crt` is a CA and " +
		"`*.cert` with `*.key` a client's pair; `ca.pem` and `client.crt` with `client.key` are neither. It is a " +
		"note if no host is verified anyway, if the folder is Docker's, or if the node also adds CAs to the " +
		"system's store.",
	Avoid: `# With ca.crt beside it
[host."https://mirror.example.com"]`,
	Prefer: `[host."https://mirror.example.com"]
ca = "ca.crt"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority},
	Run:      checkCertificateUnused,
}

func checkCertificateUnused(pass *lint.Pass) {
	named, known := namedCertificates(pass)
	if !known {
		return
	}
	for _, folder := range foldersOf(pass) {
		for _, name := range folder.Names {
			file := path.Join(folder.Path, name)
			finding := lint.Finding{Span: topOf(pass, file), Subject: name}
			finding.Message, finding.Help = whyUnused(folder, name)
			if resolved, _, _ := treeOf(pass).Resolve(file); finding.Message == "" || named[resolved] {
				continue
			}
			if !verifiesAny(folder) || strings.HasPrefix(file, "/etc/docker/") || hasSystemCAs(pass) {
				finding.Severity = lint.Note
			}
			pass.Report(finding)
		}
	}
}

// namedCertificates returns the real paths of the files that the config or a hosts.toml names, and whether all
// are known.
func namedCertificates(pass *lint.Pass) (map[string]bool, bool) {
	named, known := map[string]bool{}, true
	add := func(nodePath string) {
		resolved, _, _ := treeOf(pass).Resolve(nodePath)
		named[resolved] = true
	}
	for value := range settingsOf(pass).Registry().Get("configs").Leaves() {
		if strings.HasSuffix(value.Name(), "_file") {
			add(value.Text())
		}
	}
	for _, folder := range foldersOf(pass) {
		if !folder.UsesHosts() {
			continue
		}
		known = known && !pass.Result.IsUnknown(string(folder.Hosts.Source.Data))
		for _, entry := range folder.Hosts.Entries() {
			for _, item := range slices.Concat(entry.Items("ca"), entry.Items("client")) {
				for _, name := range append([]*tomldoc.Node{item}, item.Items...) {
					add(folder.PathOf(name))
				}
			}
		}
	}
	return named, known
}

// whyUnused returns no message for a file that counts, or is not a certificate.
func whyUnused(folder *registry.Folder, name string) (message, help string) {
	stem := strings.TrimSuffix(name, path.Ext(name))
	isPEM := path.Ext(name) == ".pem" && !strings.Contains(name, "key")
	switch {
	case folder.UsesHosts() && (registry.IsCertificateName(name) || isPEM) && !namesAnyFile(folder):
		return "no pull uses " + name + ", because the hosts.toml beside it does not name it",
			fmt.Sprintf("add ca = %q, or client for a client's certificate, to each host that needs it", name)
	case folder.Hosts != nil:
		return "", ""
	case isPEM && !slices.ContainsFunc(folder.Names, registry.IsCertificateName):
		return "no pull uses " + name + ", because a CA must be named *.crt", "rename it to " + stem + ".crt"
	case path.Ext(name) == ".crt" && slices.Contains(folder.Names, stem+".key") &&
		!slices.Contains(folder.Names, stem+".cert") && stem != "ca":
		return name + " counts as a CA, so no pull sends it as the client's certificate", "rename it to " + stem + ".cert"
	default:
		return "", ""
	}
}

// namesAnyFile reports whether a hosts.toml names certificates. If it does, a further file is a spare, or
// another rule reports the path.
func namesAnyFile(folder *registry.Folder) bool {
	return slices.ContainsFunc(folder.Hosts.Entries(), func(entry *registry.Entry) bool {
		return entry.Keys["ca"] != nil || len(entry.Unknown) > 0
	})
}

// verifiesAny reports whether a host that the folder names has its certificate checked.
func verifiesAny(folder *registry.Folder) bool {
	if !folder.UsesHosts() {
		return true
	}
	entries := folder.Hosts.Mirrors
	if len(entries) == 0 {
		entries = folder.Hosts.Entries()
	}
	return slices.ContainsFunc(entries, func(entry *registry.Entry) bool {
		return entry.URL.Scheme != "http" && !entry.Flag("skip_verify")
	})
}

func hasSystemCAs(pass *lint.Pass) bool {
	return slices.ContainsFunc([]string{"/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors"},
		func(dir string) bool {
			return len(filesOf(pass).List(dir)) > 0
		})
}
