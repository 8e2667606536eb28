package kube

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/merge/source"
)

const (
	configVersion = "kubelet.config.k8s.io/v1beta1"
	configKind    = "KubeletConfiguration"
)

// parse returns a file's first document. One that does not parse is a problem, unless it is a template.
func (l *loader) parse(file *source.File) (yamldoc.Node, bool) {
	document, err := yamldoc.One(file)
	if syntax, ok := errors.AsType[*yamldoc.SyntaxError](err); !ok {
		l.files.Err = cmp.Or(l.files.Err, err)
	} else if !nodefiles.IsTemplate(file) {
		l.problems = append(l.problems, Problem{Span: syntax.Span, Message: syntax.Message})
	}
	return document, err == nil
}

// readConfig lays a config file over those read before: maps merge, lists are replaced, null deletes.
// The letter case of a field matters only in the main file.
func (l *loader) readConfig(file *source.File, isDropIn bool) {
	l.Files = append(l.Files, file)
	document, ok := l.parse(file)
	if ok && strings.HasPrefix(document.Get("apiVersion").Text(), "kubeadm.k8s.io/") {
		document, ok = l.fromKubeadm(file)
	}
	if !ok {
		l.ConfigKnown = false
		return
	}
	l.checkHeader(file, document)
	for _, field := range document.Members() {
		name := field.Name()
		if isDropIn {
			name = fieldLike(name)
		}
		want, known := kubeletFields()[name]
		if !known {
			l.unknownField(field)
			continue
		}
		problems := shapeProblems(field, want)
		switch {
		case !isDropIn:
			l.problems = append(l.problems, problems...)
		case field.Type() == yamldoc.Map && want.inner != "":
			l.mistyped[name] = append(l.mistyped[name], problems...)
		default:
			l.mistyped[name] = problems
		}
		if len(problems) == 0 && (field.Type() == want.outer || field.Type() == yamldoc.Null) {
			l.applyField(name, field)
		}
	}
}

// fromKubeadm returns the document of a kubeadm file from which kubeadm writes the kubelet's config.
// Unless it says otherwise, kubeadm chooses the systemd driver.
func (l *loader) fromKubeadm(file *source.File) (found yamldoc.Node, ok bool) {
	_ = yamldoc.Each(file, func(document yamldoc.Node) { // parse has reported any error.
		if document.Get("kind").Text() == configKind {
			found = document
		}
	})
	l.Layout, l.CgroupDriver = Kubeadm, Setting{Text: Systemd, Span: cmp.Or(found.Get("kind").Span(), file.Line(1))}
	return found, found.Exists()
}

// fieldLike returns the field that differs from a name in letter case at most, or else the name.
func fieldLike(name string) string {
	for field := range kubeletFields() {
		if strings.EqualFold(field, name) {
			return field
		}
	}
	return name
}

func (l *loader) checkHeader(file *source.File, document yamldoc.Node) {
	for _, want := range [][2]string{{"apiVersion", configVersion}, {"kind", configKind}} {
		if field := document.Get(want[0]); field.Text() != want[1] {
			span := field.Span()
			if span.IsZero() {
				span = file.Line(max(document.Span().Line(), 1))
			}
			l.problems = append(l.problems, Problem{
				span, want[0], fmt.Sprintf("every config file needs `%s: %s`", want[0], want[1]),
			})
			return
		}
	}
}

func shapeProblems(field yamldoc.Node, want shape) []Problem {
	var d decoder
	field = d.expect(field, want.outer)
	if want.inner != "" {
		for _, inner := range append(field.Items(), field.Members()...) {
			d.expect(inner, want.inner)
		}
	}
	return d.problems
}

func (l *loader) unknownField(field yamldoc.Node) {
	if (Setting{Text: field.Name()}).IsPlaceholder() {
		l.ConfigKnown = false
		return
	}
	ignored := Ignored{
		Span: field.Span(), Name: field.Name(), Doubtful: true,
		Message: fmt.Sprintf("the kubelet ignores %q, which is not a field of its configuration", field.Name()),
		Help:    "remove it, unless your Kubernetes version has this field",
	}
	if meant, sure := suggest.Closest(field.Name(), slices.Sorted(maps.Keys(kubeletFields()))); meant != "" {
		ignored.Help, ignored.Doubtful = fmt.Sprintf("did you mean %s?", meant), !sure
		if meant == allowlistField {
			l.drop(l.items(field), source.Span{})
		}
	}
	l.Ignored = append(l.Ignored, ignored)
}

const allowlistField = "allowedUnsafeSysctls"

func (l *loader) applyField(name string, field yamldoc.Node) {
	switch name {
	case "cgroupDriver":
		l.CgroupDriver = l.setting(field)
	case "containerRuntimeEndpoint":
		l.Endpoint = l.setting(field)
	case "imageServiceEndpoint":
		l.ImageEndpoint = l.setting(field)
	case "failCgroupV1":
		l.FailCgroupV1 = l.toggle(field)
	case allowlistField:
		l.setAllowlist(field.Span(), l.items(field))
	case "featureGates":
		patch(l.Gates, field, l.toggle)
	case "defaultPodSysctls":
		patch(l.DefaultSysctls, field, l.setting)
	}
}

func patch[T any](values map[string]T, field yamldoc.Node, decode func(yamldoc.Node) T) {
	if field.Type() == yamldoc.Null {
		clear(values)
	}
	for _, member := range field.Members() {
		values[member.Name()] = decode(member)
		if member.Type() == yamldoc.Null {
			delete(values, member.Name())
		}
	}
}

func (l *loader) items(list yamldoc.Node) []Setting {
	var items []Setting
	for _, item := range list.Items() {
		items = append(items, l.pair(item).Setting)
	}
	return items
}

func (l *loader) setAllowlist(key source.Span, items []Setting) {
	l.drop(l.Allowlist, key)
	l.AllowlistSpan, l.Allowlist = key, items
}

func (l *loader) drop(items []Setting, by source.Span) {
	for _, item := range items {
		l.Dropped = append(l.Dropped, Dropped{Item: item, By: by})
	}
}

// walk visits the files below a directory in lexical order. Like the kubelet it enters no linked directory.
func (l *loader) walk(dir string, visit func(nodePath string)) {
	for _, entry := range l.files.List(dir) {
		if name := path.Join(dir, entry.Name()); entry.IsDir() {
			l.walk(name, visit)
		} else {
			visit(name)
		}
	}
}

func (l *loader) readDropIns(dir string) {
	l.walk(dir, func(nodePath string) {
		switch path.Ext(nodePath) {
		case ".conf":
			if file := l.files.Read(nodePath); file != nil {
				l.readConfig(file, true)
			}
		case ".yaml", ".yml", ".json":
			l.unread(nodePath, "--config-dir takes only files named *.conf", "rename the file to end in .conf")
		}
	})
}

// unread notes a file that the kubelet does not read, if it looks meant for the kubelet.
func (l *loader) unread(nodePath, reason, help string) {
	file := l.files.Read(nodePath)
	if file == nil || len(l.Files) > 0 && l.Files[0].Path == file.Path ||
		!strings.Contains(string(file.Data), configKind) {
		return
	}
	document, _ := yamldoc.One(file) // What the kubelet never reads cannot stop it.
	l.drop(l.items(document.Get(allowlistField)), source.Span{})
	l.Ignored = append(l.Ignored, Ignored{
		Span: file.Line(1), Name: path.Base(nodePath), Message: "the kubelet never reads this file: " + reason, Help: help,
	})
}
