package provision

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

const unitDir = "/etc/systemd/system/"

// ignition replays an Ignition config, or the Butane or Container Linux Config that it is made from.
func (m *machine) ignition(config yamldoc.Node) {
	units, isWhole := m.ignitionFiles(config)
	for _, unit := range units {
		if unit.Get("enabled").Bool() || unit.Get("enable").Bool() || unit.Get("name").Text() == "containerd.service" {
			m.startUnit(unit.Get("name").Text())
		}
	}
	m.startFlatcar(m.variant, isWhole)
}

// ignitionFiles writes the files and units of a config and of those merged into it, and returns the units.
// The config is not whole if it merges one that the repository lacks.
func (m *machine) ignitionFiles(config yamldoc.Node) (units []yamldoc.Node, isWhole bool) {
	m.variant = cmp.Or(m.variant, config.Get("variant"))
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
	units = config.Get("systemd", "units").Items()
	for _, unit := range units {
		m.writeUnit(unit, unitDir)
		for _, dropIn := range unit.Get("dropins").Items() {
			m.writeUnit(dropIn, unitDir+unit.Get("name").Text()+".d/")
		}
	}
	other := config.Get("ignition", "config", "replace")
	if cmp.Or(other.Get("source"), other.Get("inline"), other.Get("local")).Text() != "" && m.HasConfig() {
		m.MarkNotChecked(other.Span(), "another config replaces this one at boot")
	}
	isWhole = true
	// A merged config wins over its parent.
	for _, child := range config.Get("ignition", "config", "merge").Items() {
		content, err := m.resource(child)
		isWhole = isWhole && err == nil && content.Slice(0, 1).IsKnown()
		for _, document := range m.nest(content) {
			more, isChildWhole := m.ignitionFiles(document)
			units, isWhole = append(units, more...), isWhole && isChildWhole
		}
	}
	return units, isWhole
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

// unitLines returns the lines of a unit and of its drop-ins, with continued lines joined.
func (m *machine) unitLines(name string) []text.Text {
	var lines []text.Text
	for _, nodePath := range append([]string{unitDir + name}, m.Below(unitDir+name+".d")...) {
		if nodePath != unitDir+name && path.Ext(nodePath) != ".conf" { // systemd reads no other drop-in.
			continue
		}
		file, _ := m.File(nodePath)
		lines = append(lines, replace(file.Text, "\\\n", " ", anywhere).Lines()...)
	}
	return lines
}

func anywhere(_, _ string) bool { return true }

// startUnit replays the commands of a unit that may prepare containerd's config. systemd splits a
// command into words much as a shell does.
func (m *machine) startUnit(name string) {
	for _, line := range m.unitLines(name) {
		key, command, _ := strings.Cut(line.String(), "=")
		command = strings.TrimLeft(command, " -+!:")
		isPreparation := key == "ExecStartPre" || key == "ExecStart" && name != "containerd.service"
		if isPreparation && m.namesConfig(command) {
			m.run(replace(line.Slice(line.Len()-len(command), line.Len()), "$$", "$", anywhere))
		}
	}
}
