package distro

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

const (
	nodeadmConfigs = "/etc/eks/nodeadm.d"
	// nodeadmSnippets holds the values of spec.containerd.config, to which nodeadm itself gives no path.
	nodeadmSnippets = "/nodeadm/spec.containerd.config"
	// Amazon Linux 2023 had moved to containerd 2 on every Kubernetes from 1.30 by this day.
	eksOnContainerd2 = "20251101"
)

var (
	eksAlias = pattern(`al2023@v(\d{8})`)
	// mimeHeading matches the first headers of a MIME document, up to its boundary.
	mimeHeading = pattern(`(?i)^\s*(?:mime-version|content-type):(?:.*\n){0,4}?.*boundary="?([^"\s;]+)`)
)

func isNodeConfig(document yamldoc.Node) bool {
	return document.Get("kind").Text() == "NodeConfig" &&
		strings.HasPrefix(document.Get("apiVersion").Text(), "node.eks.aws/")
}

// nodeConfig reads a NodeConfig. Those of one MIME document are for one node.
func (f *finder) nodeConfig(document yamldoc.Node) {
	snippet := document.Get("spec", "containerd", "config")
	if snippet.Text() == "" {
		return
	}
	name := f.userData
	if name == "" {
		name = f.unique(nodeadm + " " + f.owner)
	}
	f.add(name, nodeadm, func(node *plan.Machine) { addSnippet(node, snippet) })
}

// AddNodeConfig gives nodeadm one part of a node's user data, which is already decoded.
func AddNodeConfig(node *plan.Machine, part text.Text) {
	documents, err := yamldoc.Rendered(part.File(""))
	if err != nil {
		node.MarkNotChecked(firstLine(part.Origin()), "this NodeConfig is not valid YAML")
	}
	if len(documents) > 0 && isNodeConfig(documents[0]) {
		node.Distribution = nodeadm
		addSnippet(node, documents[0].Get("spec", "containerd", "config"))
	}
}

func addSnippet(node *plan.Machine, snippet yamldoc.Node) {
	earlier, content := filesIn(node, nodeadmSnippets), snippet.Content()
	// A script's heredoc is met as a text, and again as the file that it becomes.
	isSame := func(nodePath string) bool { return contentOf(node, nodePath).Origin() == content.Origin() }
	if len(content) > 0 && !slices.ContainsFunc(earlier, isSame) {
		node.Write(fmt.Sprintf("%s/%03d.toml", nodeadmSnippets, len(earlier)), content, snippet.Span())
	}
}

// nodeadmParts returns the parts of MIME user data that nodeadm reads, and false for any other text.
func nodeadmParts(userData text.Text) ([]text.Text, bool) {
	heading := mimeHeading().FindStringSubmatch(userData.String())
	if heading == nil {
		return nil, false
	}
	boundary := "--" + heading[1]
	var parts []text.Text
	inHeaders, isWanted := false, false
	for _, line := range userData.Lines() {
		switch trimmed := strings.TrimSpace(line.String()); {
		case trimmed == boundary || trimmed == boundary+"--":
			inHeaders, isWanted = true, false
		case inHeaders && trimmed == "":
			inHeaders = false
			parts = append(parts, nil)
		case inHeaders:
			isWanted = isWanted || strings.Contains(trimmed, "application/node.eks.aws")
		case isWanted:
			parts[len(parts)-1] = append(parts[len(parts)-1], line...)
		}
	}
	return slices.DeleteFunc(parts, func(part text.Text) bool { return len(part) == 0 }), true
}

// decoded undoes base64 and then gzip, where a text has them.
func decoded(content text.Text) text.Text {
	if plain, err := content.DecodeBase64(); err == nil {
		content = plain
	}
	if plain, err := content.Gunzip(); err == nil {
		content = plain
	}
	return content
}

func startNodeadm(node *plan.Machine) {
	for _, nodePath := range filesIn(node, nodeadmConfigs, ".yaml", ".yml", ".json") {
		file, _ := node.File(nodePath)
		documents, err := yamldoc.Rendered(file.Text.File(nodePath))
		if err != nil {
			node.MarkNotChecked(placeOf(node, nodePath), "this NodeConfig is not valid YAML")
		}
		if len(documents) > 0 && isNodeConfig(documents[0]) {
			addSnippet(node, documents[0].Get("spec", "containerd", "config"))
		}
	}
	snippets := filesIn(node, nodeadmSnippets)
	if len(snippets) == 0 && node.Base == nil {
		node.Distribution = ""
		return
	}
	content := contentOf(node, snippets...)
	isNew := len(snippets) == 0 && knowsNewNames(node) || choosesNewBase(node, snippets)
	pinEKS(node, placeOf(node, snippets...), isNew)
	if isNew && !knowsNewNames(node) {
		object(node, plan.InputError{
			Kind: plan.Refused, Span: newNameIn(content), Subject: "spec.containerd.config",
			Message: "nodeadm fails, because spec.containerd.config names a plugin of containerd 2 on an AMI with " +
				"containerd 1",
			Help: "use the names under " + keys.CRI + ", which nodeadm migrates on containerd 2",
		})
	}
	if own, _ := node.File(merge.DefaultConfig); !own.By.IsZero() {
		node.MarkNotChecked(own.By, "nodeadm writes this file too, and the files do not say which comes last")
	}
	generate(node, merge.DefaultConfig, nodeadmBase(isNew && knowsNewNames(node), content.String()))
	node.Assume("nodeadm merges spec.containerd.config onto its own base")
	layOver(node, merge.DefaultConfig, nodefs.JoinMethod{Tool: nodeadm, Dialect: tomldoc.V2}, snippets)
}

// choosesNewBase is nodeadm's search for a name of config version 3. A comment counts only in a
// lone snippet, since merging two drops it.
func choosesNewBase(node *plan.Machine, snippets []string) bool {
	if len(snippets) == 1 {
		return hasNewNames(contentOf(node, snippets...))
	}
	return slices.ContainsFunc(snippets, func(snippet string) bool {
		return text.ContainsAny(tomldoc.Format(parse(node, snippet).Data()), keys.Runtime, keys.Images)
	})
}

func newNameIn(content text.Text) source.Span {
	for _, line := range content.Lines() {
		if hasNewNames(line) {
			return firstLine(line.Origin())
		}
	}
	return content.Origin()
}

func pinEKS(node *plan.Machine, place source.Span, isNew bool) {
	if place.IsZero() {
		return
	}
	pin := plan.Pin{Release: "2.2", Span: place, Why: "the newest known EKS AMI ships it"}
	if match := eksAlias().FindSubmatchIndex(place.File.Data); match != nil && !isNew {
		day := source.Span{File: place.File, Start: match[2], End: match[3]}
		if day.Text() < eksOnContainerd2 {
			pin = plan.Pin{Release: "1.7", Span: day, Why: "most EKS AMIs of the date in the alias ship it"}
		}
	}
	node.Pin(pin)
}

// nodeadmBase returns nodeadm's own config. What the host decides is taken to suit the snippets.
func nodeadmBase(isNew bool, snippets string) text.Text {
	handler, binary := "runc", "/usr/sbin/runc"
	if strings.Contains(snippets, "nvidia") && !strings.Contains(snippets, "runtimes.runc") {
		handler, binary = "nvidia", "/usr/bin/nvidia-container-runtime"
	}
	const pause, discard = `"localhost/kubernetes/pause:latest"`, "discard_unpacked_layers = true"
	const registry = `registry.config_path = "` + profile.DefaultCertsPath + `"`
	version, runtime := "version = 2", "[CRI"
	images := builtin("[CRI]", "sandbox_image = "+pause, registry, "containerd."+discard)
	if isNew {
		version, runtime = "version = 3", "[RUNTIME"
		images = builtin("[IMAGES]", "pinned_images.sandbox = "+pause, registry, discard, "[RUNTIME]")
	}
	base := text.Concat(
		builtin(version, `root = "/var/lib/containerd"`, `state = "/run/containerd"`,
			`grpc.address = "/run/containerd/containerd.sock"`),
		images,
		builtin(
			"enable_cdi = true", `cni = { bin_dir = "/opt/cni/bin", conf_dir = "/etc/cni/net.d" }`,
			`containerd.default_runtime_name = "`+handler+`"`,
			runtime+".containerd.runtimes."+handler+"]", `runtime_type = "`+profile.RuncType+`"`,
			`base_runtime_spec = "/etc/containerd/base-runtime-spec.json"`,
			`options = { BinaryName = "`+binary+`", SystemdCgroup = true }`,
		),
	)
	if strings.Contains(snippets, "soci") {
		base = append(base, builtin("[proxy_plugins.soci]", `type = "snapshot"`,
			`address = "/run/soci-snapshotter-grpc/soci-snapshotter-grpc.sock"`,
			`exports.root = "/var/lib/soci-snapshotter-grpc"`)...)
	}
	return base
}
