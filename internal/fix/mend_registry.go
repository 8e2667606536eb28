package fix

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/merge"
)

// useCertsD turns inline mirrors and TLS settings into hosts.toml files.
func useCertsD(m *mender) bool {
	isTLS := func(write *merge.Write) bool { return slices.Contains(write.Moved, "tls") }
	if m.finding.Rule == "removed-key" && !slices.ContainsFunc(m.writes(), isTLS) {
		return false
	}
	if m.summary, m.rewritesTree = "move the inline mirrors and TLS settings to hosts.toml files", true; m.treeIsRewritten {
		return true
	}
	moved, err := toCertsD(m.run, m.plan, 0)
	if err != nil {
		return m.decline(err.Error())
	}
	return len(moved) > 0
}

// trimEndpointSlash takes the slash off an inline mirror, so that /v2 is added.
func trimEndpointSlash(m *mender) bool {
	for _, write := range m.writes() {
		items, _ := write.Data.([]any)
		for i, item := range items {
			text, _ := item.(string)
			if address, err := parseEndpoint(text); err == nil && address.Path == "" && strings.HasSuffix(text, "/") {
				m.setItem(write, i, strings.TrimRight(text, "/"))
			}
		}
	}
	return m.did("drop the slash, so that /v2 is added")
}

// useContactedHost files a registry's settings under the bare name of the host that is contacted.
func useContactedHost(m *mender) bool {
	written := m.finding.Subject
	address, err := registry.EndpointURL(written)
	if err != nil || address.Host == "" {
		return false
	}
	if isDockerHubAlias(address.Host) {
		address.Host = registry.DockerHubAPI
	}
	for value := range m.Registry().Get("configs", written).Leaves() {
		for _, write := range value.Writes() {
			if at := slices.Index(write.Key, written); at > 0 {
				m.intent.losses[settingID(write.Moved)] = true
				m.rename(write, slices.Concat(write.Key[:at], merge.Key{address.Host}, write.Key[at+1:]))
			}
		}
	}
	return m.did("file the settings under " + address.Host)
}

func isDockerHubAlias(host string) bool {
	return host == registry.DockerHub || host == "index.docker.io" || host == "hub.docker.com"
}

// dockerCertsDir is Docker's own, and no sign that CRI is meant to read it.
const dockerCertsDir = "/etc/docker/certs.d"

// nameCertsDir sets config_path to the one folder that has the node's hosts.toml files.
func nameCertsDir(m *mender) bool {
	key := registryKey("config_path")
	dirs := strings.Split(m.Lookup(key).Text(), ":")
	if dirs[0] == "" { // The finding names the folder that goes unread.
		dirs = []string{m.finding.Subject}
	}
	tree, isAsked := nodefs.New(m.Target.FS), len(m.Lookup(key).Writes()) > 0
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return !path.IsAbs(dir) || !tree.IsDir(dir) || dir == dockerCertsDir && !isAsked
	})
	if len(dirs) != 1 || dirs[0] == m.Lookup(key).Text() || len(m.Lookup(registryKey("mirrors")).Members()) > 0 {
		return false
	}
	m.setEffective(key, dirs[0])
	return m.did("set " + keys.Short(key) + " to " + tomldoc.Format(dirs[0]))
}

// statement returns the line of a hosts.toml that the finding points at.
func (m *mender) statement() (tomldoc.Statement, bool) {
	span := m.finding.Span
	if m.outlines[span.File] == nil {
		document, err := tomldoc.Outline(span.File)
		if err != nil {
			return tomldoc.Statement{}, false
		}
		m.outlines[span.File] = document
	}
	statements := m.outlines[span.File].Statements
	at, _ := slices.BinarySearchFunc(statements, span.Start, func(each tomldoc.Statement, offset int) int { return each.Span.End - 1 - offset })
	if at == len(statements) {
		return tomldoc.Statement{}, false
	}
	return statements[at], true
}

func (m *mender) setInHosts(key merge.Key, data any) {
	m.edit(m.finding.Span.File, func(file *tomledit.File) { file.Set(key, data) })
}

// addHostTable adds the table without which most of 1.x drops a hosts.toml.
func addHostTable(m *mender) bool {
	if _, ok := m.statement(); ok && m.outlines[m.finding.Span.File].Root.Get("host") == nil {
		m.setInHosts(merge.Key{"host"}, map[string]any{})
	}
	return m.did("add an empty [host] table, so that the file counts")
}

// addressOf returns the URL that a line of a hosts.toml names, as `server` or in its header.
func addressOf(statement tomldoc.Statement) *url.URL {
	text, _ := statement.Node.Scalar.(string)
	if len(statement.Key) == 2 && statement.Key[0] == "host" {
		text = statement.Key[1]
	} else if statement.Key.String() != "server" {
		return &url.URL{}
	}
	if address, err := parseEndpoint(text); err == nil {
		return address
	}
	return &url.URL{}
}

// useDockerHubServer names Docker Hub's registry in the place of its website.
func useDockerHubServer(m *mender) bool {
	statement, ok := m.statement()
	if !ok || !isDockerHubAlias(addressOf(statement).Host) {
		return false
	}
	const hub = "https://" + registry.DockerHubAPI
	if len(statement.Key) == 1 {
		m.setInHosts(statement.Key, hub)
	} else {
		m.edit(m.finding.Span.File, func(file *tomledit.File) { file.Move(statement.Key, file, merge.Key{"host", hub}) })
	}
	return m.did("send pulls to " + hub)
}

// overridePath keeps a second /v2 from being added to a path that has one.
func overridePath(m *mender) bool {
	statement, ok := m.statement()
	if !ok || !strings.Contains(addressOf(statement).Path, "/v2/") {
		return false
	}
	table := statement.Key
	if len(table) == 1 {
		table = nil
	}
	m.setInHosts(table.Child("override_path"), true)
	return m.did("set override_path, so that pulls use " + addressOf(statement).Path + " as it is")
}

// anchorFilePath gives a certificate's path the leading slash with which it names a file of the node.
func anchorFilePath(m *mender) bool {
	statement, ok := m.statement()
	if !ok {
		return false
	}
	tree, summary := nodefs.New(m.Target.FS), ""
	var visit func(node *tomldoc.Node, key merge.Key)
	visit = func(node *tomldoc.Node, key merge.Key) {
		for i, item := range node.Items {
			visit(item, key.Child(strconv.Itoa(i)))
		}
		name, _ := node.Scalar.(string)
		if strings.Contains(name, "/") && !path.IsAbs(name) && !tree.Exists(path.Join(path.Dir(m.finding.Span.File.Path), name)) &&
			(tree.Exists("/"+name) || strings.HasPrefix(name, "etc/")) {
			m.setInHosts(key, "/"+name)
			summary = "read the file from /" + name
		}
	}
	visit(statement.Node, statement.Key)
	return m.did(summary)
}
