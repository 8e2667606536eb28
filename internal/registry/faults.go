package registry

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Fault is a reason for which pulls fail. `check`, `pod` and `explain` all take theirs from here.
type Fault struct {
	Kind FaultKind
	Span source.Span
	// Problem completes "the pull fails, because".
	Problem, Help, Subject string
	// Absent is the file whose absence from the tree is the only problem. The node may still get it later.
	Absent string
}

// FaultKind sorts faults.
type FaultKind int

// The kinds of fault. One bad certificate fails the pull, even where an earlier host would do.
const (
	BadCertificate FaultKind = iota
	// NoResolver fails only a pull by tag, and NoPuller any.
	NoResolver
	NoPuller
	NotAFolder
	BadEndpoint
	// BadCredentials fails only the requests to a host that asks for credentials.
	BadCredentials
)

// Stops reports whether the pull fails for certain. complete says that the tree is the whole node.
func (f Fault) Stops(complete bool) bool {
	return f.Kind != BadCredentials && (f.Absent == "" || complete)
}

// IsCertificateName reports whether a folder with no hosts.toml uses a file of this name.
func IsCertificateName(name string) bool {
	return path.Ext(name) == ".crt" || path.Ext(name) == ".cert"
}

func (p *Puller) notAFolder(nodePath string, span source.Span) Fault {
	return Fault{
		Kind: NotAFolder, Span: span, Problem: nodePath + " is a file where containerd expects a folder",
		Help: "config_path names a directory that holds REGISTRY/hosts.toml",
	}
}

// FaultsOf returns what fails the pulls that go by a folder.
func (p *Puller) FaultsOf(folder *Folder) []Fault {
	if !folder.UsesHosts() {
		return p.looseFaults(folder)
	}
	var faults []Fault
	entries := folder.Hosts.Entries()
	for _, entry := range entries {
		faults = append(faults, p.entryFaults(folder, entry)...)
	}
	server := folder.Hosts.Server
	if folder.Hosts.isDirect(server) || slices.ContainsFunc(entries, (*Entry).Resolves) {
		return faults
	}
	fault := Fault{
		Kind: NoResolver, Span: server.Keys["capabilities"].Span, Subject: "resolve",
		Problem: "no host has both the pull and the resolve capability", Help: `write capabilities = ["pull", "resolve"]`,
	}
	if !slices.ContainsFunc(entries, func(entry *Entry) bool { return entry.Can("pull") }) {
		fault.Kind = NoPuller
	}
	return append(faults, fault)
}

// looseFaults covers a folder with no hosts.toml: each *.crt is a CA, and each *.cert a client's certificate,
// whose key is in the *.key of that name or else in the same file.
func (p *Puller) looseFaults(folder *Folder) []Fault {
	var faults []Fault
	check := func(name, help string, kinds ...string) {
		file := path.Join(folder.Path, name)
		if problem := p.files.Open(file, nodefiles.LacksPEM(kinds...)).Problem; problem != "" {
			faults = append(faults, Fault{Span: p.top(file), Problem: name + " " + problem, Help: help})
		}
	}
	const convert = "convert it to PEM"
	for _, name := range folder.Names {
		key := strings.TrimSuffix(name, ".cert") + ".key"
		keyPath := path.Join(folder.Path, key)
		switch {
		case !IsCertificateName(name) || p.files.Tree.IsDir(path.Join(folder.Path, name)):
		case path.Ext(name) == ".crt":
			check(name, convert, nodefiles.Certificate)
		case p.files.Tree.Exists(keyPath) || p.files.Node.Provides(keyPath):
			check(name, convert, nodefiles.Certificate)
			check(key, convert, nodefiles.PrivateKey)
		default:
			before := len(faults)
			check(name, "add "+key+"; if this is a CA, rename it to end in .crt", nodefiles.Certificate, nodefiles.PrivateKey)
			if len(faults) > before && strings.Contains(faults[before].Problem, "key") {
				faults[before].Absent = keyPath
			}
		}
	}
	return faults
}

func (p *Puller) entryFaults(folder *Folder, entry *Entry) []Fault {
	var faults []Fault
	for _, name := range entry.Items("ca") {
		faults = append(faults, p.pathFaults(folder, name, nodefiles.Certificate)...)
	}
	clients := entry.Items("client")
	if len(clients) == 2 && isText(clients[0]) && strings.Contains(path.Base(fmt.Sprint(clients[1].Scalar)), "key") {
		return append(faults, Fault{
			Span: entry.Keys["client"].Span, Subject: entry.URL.Host + " client",
			Problem: "this list names two files that each hold a certificate and its key, not one pair",
			Help:    "put the pair in a second pair of brackets",
		})
	}
	for _, client := range clients {
		if client.Kind == tomldoc.Array {
			faults = append(faults, p.pathFaults(folder, client.Items[0], nodefiles.Certificate)...)
			faults = append(faults, p.pathFaults(folder, client.Items[1], nodefiles.PrivateKey)...)
		} else {
			faults = append(faults, p.pathFaults(folder, client, nodefiles.Certificate, nodefiles.PrivateKey)...)
		}
	}
	return faults
}

// PathOf returns the file that a string of the folder's hosts.toml names. An empty one names the folder.
func (f *Folder) PathOf(name *tomldoc.Node) string {
	written, _ := name.Scalar.(string)
	if path.IsAbs(written) {
		return path.Clean(written)
	}
	return path.Join(f.Path, written)
}

func (p *Puller) pathFaults(folder *Folder, name *tomldoc.Node, kinds ...string) []Fault {
	written, _ := name.Scalar.(string)
	nodePath := folder.PathOf(name)
	file := p.files.Open(nodePath, nodefiles.LacksPEM(kinds...))
	if file.Problem == "" || tomldoc.IsUnknown(name.Span) {
		return nil
	}
	fault := Fault{
		Span: name.Span, Subject: written, Problem: nodePath + " " + file.Problem,
		Help: "name a file in PEM form",
	}
	switch meant := p.pathMeant(folder, written); {
	case written == "":
		fault.Problem, fault.Help = "an empty path names the registry's folder", "leave it out"
	case file.Absent && meant != "":
		fault.Help = fmt.Sprintf("write %q; a relative path starts at the registry's folder", meant)
	case file.Absent:
		fault.Absent = nodePath
	}
	return []Fault{fault}
}

// pathMeant returns the absolute path for which a relative one is clearly a mistake, or "".
func (p *Puller) pathMeant(folder *Folder, written string) string {
	if path.IsAbs(written) {
		return ""
	}
	if strings.HasPrefix(written, "etc/") || strings.HasPrefix(written, "usr/") {
		return "/" + written
	}
	for dir := folder.Path; dir != "/"; {
		dir = path.Dir(dir)
		if meant := path.Join(dir, written); p.files.Tree.Exists(meant) {
			return meant
		}
	}
	return ""
}

// InlineTLSFaults returns what fails the pulls that contact the host of a registry.configs table.
func (p *Puller) InlineTLSFaults(config *merge.Value) []Fault {
	tls := config.Get("tls")
	if tls == nil || !p.has(profile.HasInlineTLS) || len(p.Roots) > 0 {
		return nil
	}
	var faults []Fault
	check := func(name *merge.Value, content func([]byte) string) {
		if name.Text() == "" || name.HasPlaceholder() {
			return
		}
		file := p.files.Open(name.Text(), content)
		fault := Fault{
			Span: name.Span(), Subject: config.Name() + " " + name.Name(),
			Problem: name.Text() + " " + file.Problem, Help: "name a file in PEM form",
		}
		if file.Absent {
			fault.Absent = name.Text()
		}
		if file.Problem != "" {
			faults = append(faults, fault)
		}
	}
	check(tls.Get("ca_file"), nil) // What is not a certificate in it is skipped.
	cert, key := tls.Get("cert_file"), tls.Get("key_file")
	if (cert.Text() == "") == (key.Text() == "") {
		check(cert, nodefiles.LacksPEM(nodefiles.Certificate))
		check(key, nodefiles.LacksPEM(nodefiles.PrivateKey))
	} else if !cert.HasPlaceholder() && !key.HasPlaceholder() {
		faults = append(faults, Fault{
			Span: cmp.Or(cert.Span(), key.Span()), Subject: config.Name() + " pair",
			Problem: "only one of cert_file and key_file is set", Help: "set both, or neither",
		})
	}
	return faults
}
