package provision

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

const unitDir = "/etc/systemd/system/"

// ignition replays an Ignition config, or the Butane or Container Linux Config that it is made from.
func (m *machine) ignition(config yamldoc.Node) {
	units := m.ignitionFiles(config)
	named := m.flatcarConfig()
	_, hasNamed := m.File(named)
	_, hasConfig := m.File(plan.DefaultConfig)
	switch {
	case hasNamed && named != plan.DefaultConfig:
		m.Config = named
	case named != "":
	case hasConfig && config.Get("variant").Text() == "flatcar" && !config.Get("systemd").Mentions("--config"):
		m.Assume("containerd is assumed to read " + plan.DefaultConfig +
			", although Flatcar's unit reads /usr/share/containerd/config.toml unless CONTAINERD_CONFIG is set")
	}
	for _, unit := range units {
		if unit.Get("enabled").Bool() || unit.Get("enable").Bool() || unit.Get("name").Text() == "containerd.service" {
			m.startUnit(unit.Get("name").Text())
		}
	}
}

// flatcarConfig returns the path that a drop-in gives CONTAINERD_CONFIG, which Flatcar's unit passes as --config.
func (m *machine) flatcarConfig() string {
	named := ""
	for _, nodePath := range m.Below(unitDir + "containerd.service.d") {
		dropIn, _ := m.File(nodePath)
		for line := range strings.Lines(dropIn.Text.String()) {
			_, value, found := strings.Cut(line, "CONTAINERD_CONFIG=")
			if found && strings.HasPrefix(line, "Environment=") {
				named = strings.Trim(value[:strings.IndexAny(value+" ", " \r\n")], `"'`)
			}
		}
	}
	return named
}

// ignitionFiles writes the files and units of a config and of those merged into it, and returns the units.
func (m *machine) ignitionFiles(config yamldoc.Node) []yamldoc.Node {
	for _, tree := range config.Get("storage", "trees").Items() {
		if dir := m.locate(tree.Get("local").Text()); dir != "" {
			plan.Stage(m.Machine, dir, path.Join("/", tree.Get("path").Text()), tree.Span())
		}
	}
	for _, file := range config.Get("storage", "files").Items() {
		if contents := file.Get("contents"); contents.Exists() {
			content, err := m.resource(contents)
			m.put(file.Get("path"), file.Get("append").Bool(), content, err) // Ignition 2 has a flag.
		}
		for _, fragment := range file.Get("append").Items() {
			content, err := m.resource(fragment)
			m.put(file.Get("path"), true, content, err)
		}
	}
	for _, link := range config.Get("storage", "links").Items() {
		from, target := link.Get("path").Text(), link.Get("target").Text()
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(from), target)
		}
		if _, isWritten := m.File(target); isWritten || m.IsDir(target) {
			m.Copy(target, from, link.Span())
		}
	}
	units := config.Get("systemd", "units").Items()
	for _, unit := range units {
		m.writeUnit(unit, unitDir)
		for _, dropIn := range unit.Get("dropins").Items() {
			m.writeUnit(dropIn, unitDir+unit.Get("name").Text()+".d/")
		}
	}
	// A merged config wins over its parent.
	for _, child := range config.Get("ignition", "config", "merge").Items() {
		if content, err := m.resource(child); err == nil {
			for _, document := range m.nest(content) {
				units = append(units, m.ignitionFiles(document)...)
			}
		}
	}
	return units
}

// resource returns a content that is given inline, as a local file or as a URL.
func (m *machine) resource(contents yamldoc.Node) (text.Text, error) {
	url := cmp.Or(contents.Get("source"), contents.Get("remote", "url"))
	switch {
	case contents.Get("local").Exists():
		return m.local(contents.Get("local"))
	case url.Text() == "":
		return contents.Get("inline").Content(), nil
	case !strings.HasPrefix(url.Text(), "data:"):
		return nil, errDownloaded
	}
	content, err := url.Content().DecodeDataURL()
	if err == nil && contents.Get("compression").Text() == "gzip" {
		return content.Gunzip()
	}
	return content, err
}

func (m *machine) local(name yamldoc.Node) (text.Text, error) {
	file := m.Repo.Read(m.locate(name.Text()))
	if file == nil {
		return nil, errors.New("the local file " + name.Text() + " is not in the repository")
	}
	return text.OfFile(file), nil
}

func (m *machine) writeUnit(unit yamldoc.Node, dir string) {
	content := unit.Get("contents").Content()
	if local := unit.Get("contents_local"); local.Exists() {
		content, _ = m.local(local)
	}
	if content != nil {
		m.Write(dir+unit.Get("name").Text(), content, unit.Get("name").Span())
	}
}

// startUnit replays the commands of a unit that may prepare containerd's config. systemd splits a
// command into words much as a shell does.
func (m *machine) startUnit(name string) {
	for _, nodePath := range append([]string{unitDir + name}, m.Below(unitDir+name+".d")...) {
		file, _ := m.File(nodePath)
		joined := replace(file.Text, "\\\n", " ", func(string, string) bool { return true })
		for _, line := range joined.Lines() {
			key, command, _ := strings.Cut(line.String(), "=")
			command = strings.TrimLeft(command, " -+!:")
			isPreparation := key == "ExecStartPre" || key == "ExecStart" && name != "containerd.service"
			if isPreparation && m.bearsOnConfig(command) {
				script := line.Slice(line.Len()-len(command), line.Len())
				m.run(replace(script, "$$", "$", func(string, string) bool { return true }))
			}
		}
	}
}

// bearsOnConfig reports whether a command, or a script that it names, mentions containerd's directory.
func (m *machine) bearsOnConfig(command string) bool {
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		script, _ := m.File(strings.Trim(word, `"'`))
		return strings.Contains(word+script.Text.String(), "/etc/containerd")
	})
}
