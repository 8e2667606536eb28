package provision

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/shell"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

var errDownloaded = errors.New("the content is downloaded at boot")

// cloudInit replays the cloud-configs and scripts of one user data in cloud-init's order, which is fixed.
func (m *machine) cloudInit(configs []yamldoc.Node, scripts []text.Text) {
	files := m.merged(configs, "write_files")
	writeFiles := func(isDeferred bool) {
		for _, file := range files {
			if file.Get("defer").Bool() == isDeferred {
				m.writeFile(file)
			}
		}
	}
	m.run(scriptOf(m.merged(configs, "bootcmd")))
	writeFiles(false)
	m.install(m.merged(configs, "packages"))
	writeFiles(true)
	// These run in the order of their file names, and "part-001" comes before "runcmd".
	for _, script := range scripts {
		m.runProgram(script)
	}
	m.run(scriptOf(m.merged(configs, "runcmd")))
}

// merged returns a list of several cloud-configs. By default a later list replaces an earlier one,
// but the header that changes that may be set outside the file.
func (m *machine) merged(configs []yamldoc.Node, name string) []yamldoc.Node {
	var items []yamldoc.Node
	for _, config := range configs {
		if len(items) > 0 && hasList(config, name) && name != "packages" {
			m.Assume("the " + name + " lists of several cloud-configs are assumed to be appended")
		}
		items = append(items, config.Get(name).Items()...)
	}
	return items
}

// install hands packages to the shell, which knows which of them pin a release.
func (m *machine) install(packages []yamldoc.Node) {
	for _, item := range packages {
		name := item.Content()
		if pair := item.Items(); len(pair) == 2 {
			name = text.Concat(pair[0].Content(), text.Derive("=", item.Span()), pair[1].Content())
		}
		if strings.Contains(name.String(), "containerd") {
			words := []text.Text{text.Derive("apt-get", item.Span()), text.Derive("install", item.Span()), name}
			shell.New(m.Machine, shell.Options{}).Exec(words)
		}
	}
}

// writeFile replays an item of write_files.
func (m *machine) writeFile(file yamldoc.Node) {
	content, err := decode(file.Get("content").Content(), file.Get("encoding").Text())
	if file.Get("source", "uri").Exists() {
		err = errDownloaded
	}
	m.put(file.Get("path"), file.Get("append").Bool(), content, err)
}

// decode undoes one of cloud-init's encodings. It takes any other for plain text, as cloud-init does.
func decode(content text.Text, encoding string) (text.Text, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "b64", "base64":
		return content.DecodeBase64()
	case "gz", "gzip":
		return content.Gunzip()
	case "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		compressed, err := content.DecodeBase64()
		if err != nil {
			return nil, err
		}
		return compressed.Gunzip()
	}
	return content, nil
}

// autoinstall replays Ubuntu's installer, which has the new system in /target, and then the first boot.
func (m *machine) autoinstall(config yamldoc.Node) {
	m.install(config.Get("packages").Items())
	for _, command := range config.Get("late-commands").Items() {
		m.run(mount{inner: "/target", host: "/"}.resolve(scriptOf([]yamldoc.Node{command})))
	}
	m.cloudInit([]yamldoc.Node{config.Get("user-data")}, nil)
}

func isCloudConfig(data text.Text) bool {
	head := strings.TrimLeft(data.Slice(0, 64).String(), "\uFEFF \r\n")
	return strings.HasPrefix(head, "#cloud-config") || strings.HasPrefix(head, "## template:")
}

func isUserDataKey(key string) bool {
	key = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "-", ""), "_", "")
	return strings.Contains(key, "userdata") ||
		strings.HasSuffix(key, "cloudinit") || strings.HasSuffix(key, "cloudconfig")
}

// userDataOf returns the user data in a value if that mentions containerd, or nil.
func userDataOf(value yamldoc.Node) text.Text {
	// CloudFormation wraps it in functions.
	for _, function := range []string{"Fn::Base64", "Fn::Sub"} {
		value = cmp.Or(value.Get(function), value)
	}
	if value.Tag() == "!Sub" && len(value.Items()) > 0 {
		value = value.Items()[0]
	}
	data := unwrap(value.Content())
	isUserData := isCloudConfig(data) || isMultipart(data) || strings.HasPrefix(data.String(), "#!")
	if !isUserData || !strings.Contains(data.String(), "containerd") {
		return nil
	}
	return data
}

// unwrap undoes the base64 and then the gzip that user data may come in.
func unwrap(data text.Text) text.Text {
	for _, undo := range []func(text.Text) (text.Text, error){text.Text.DecodeBase64, text.Text.Gunzip} {
		plain, err := undo(data)
		if err == nil {
			data = plain
		}
	}
	return data
}

// userData replays a cloud-config, a script, or a MIME message of those.
func (m *machine) userData(data text.Text) {
	parts := []text.Text{data}
	if isMultipart(data) {
		parts = mimeParts(data)
	}
	var configs []yamldoc.Node
	var scripts []text.Text
	for _, part := range parts {
		part = unwrap(part)
		if strings.HasPrefix(part.String(), "#!") {
			scripts = append(scripts, part)
		} else {
			configs = append(configs, m.nest(part)...)
		}
	}
	m.cloudInit(configs, scripts)
}

func isMultipart(data text.Text) bool {
	head := strings.ToLower(strings.TrimSpace(data.Slice(0, 256).String()))
	hasHeader := strings.HasPrefix(head, "content-type:") || strings.HasPrefix(head, "mime-version:")
	return hasHeader && strings.Contains(head, "multipart/")
}

// mimeParts returns the bodies of a multipart message. mime/multipart would lose their origins, and links net.
func mimeParts(message text.Text) []text.Text {
	_, boundary, _ := strings.Cut(message.String(), "boundary=")
	boundary, _, _ = strings.Cut(boundary, "\n")
	boundary, _, _ = strings.Cut(boundary, ";")
	boundary = "--" + strings.Trim(boundary, "\"\r ")
	var parts []text.Text
	inBody := false
	for _, line := range message.Lines() {
		switch trimmed := strings.TrimSpace(line.String()); {
		case trimmed == boundary || trimmed == boundary+"--":
			parts, inBody = append(parts, nil), false
		case len(parts) == 0:
		case trimmed == "" && len(parts[len(parts)-1]) == 0:
			inBody = true
		case inBody:
			parts[len(parts)-1] = append(parts[len(parts)-1], line...)
		}
	}
	return slices.DeleteFunc(parts, func(part text.Text) bool { return len(part) == 0 })
}
