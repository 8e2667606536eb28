package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/internal/syntax/yamldoc"
)

// K3sEndpoint is the socket of the containerd that k3s starts.
const K3sEndpoint = "unix:///run/k3s/containerd/containerd.sock"

// readK3s reads the kubelet that k3s embeds, and reports whether the tree has one.
func (l *loader) readK3s() bool {
	service := systemd.Load(l.files, "k3s.service")
	if service.First == nil {
		service = systemd.Load(l.files, "k3s-agent.service")
	}
	options := l.k3sOptions(service)
	l.readDropIns(k3sDropIns)
	if service.First == nil && len(l.Files) == 0 {
		return false
	}
	l.Layout, l.Service, l.ConfigKnown = K3s, service, len(l.Files) > 0
	if !l.ConfigKnown && !slices.ContainsFunc(options["disable"],
		func(value systemd.Word) bool { return strings.Contains(value.Text, "servicelb") }) {
		l.Allowlist = []Setting{{Text: "net.ipv4.ip_forward"}, {Text: "net.ipv6.conf.all.forwarding"}}
	}
	for _, label := range options["node-label"] {
		l.arguments = append(l.arguments, systemd.Word{Text: "--node-labels=" + label.Text, Span: label.Span})
	}
	for _, argument := range options["kubelet-arg"] {
		argument.Text = "--" + strings.TrimLeft(argument.Text, "-")
		l.arguments = append(l.arguments, argument)
	}
	l.readNamedFile(l.flag("--config"), false)
	if dir := l.flag("--config-dir"); dir.Text != "" {
		l.readNamedDir(dir, false)
	}
	return true
}

// k3sOptions gathers the repeatable options from k3s's config files, then from its command line.
func (l *loader) k3sOptions(service *systemd.Service) map[string][]systemd.Word {
	const config = "/etc/rancher/k3s/config.yaml"
	names := []string{config}
	for _, entry := range l.files.List(config + ".d") {
		if extension := path.Ext(entry.Name()); extension == ".yaml" || extension == ".yml" {
			names = append(names, path.Join(config+".d", entry.Name()))
		}
	}
	options := map[string][]systemd.Word{}
	for _, name := range names {
		if file := l.files.Read(name); file != nil {
			service.First = cmp.Or(service.First, file)
			document, _ := l.parse(file)
			addK3sOptions(options, document)
		}
	}
	arguments, _ := service.Arguments("k3s")
	for _, name := range []string{"disable", "node-label", "kubelet-arg"} {
		options[name] = append(options[name], systemd.Flags(arguments, "--"+name)...)
	}
	return options
}

// addK3sOptions lets a key replace the values of earlier files, or add to them if it ends in a plus.
func addK3sOptions(options map[string][]systemd.Word, document yamldoc.Node) {
	for _, member := range document.Members() {
		name, adds := strings.CutSuffix(member.Name(), "+")
		if !adds {
			delete(options, name)
		}
		for _, value := range append(member.Items(), member) {
			if value.Text() != "" {
				options[name] = append(options[name], systemd.Word{Text: value.Text(), Span: value.Span()})
			}
		}
	}
}
