package kube

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/syntax/systemd"
)

// flag returns the last value given to a flag.
func (l *loader) flag(name string) Setting {
	values := systemd.Flags(l.arguments, name)
	if len(values) == 0 {
		return Setting{}
	}
	return Setting(values[len(values)-1])
}

// listFlag returns the items of a flag that splits at commas and may be repeated.
func (l *loader) listFlag(name string) []Setting {
	var items []Setting
	for _, value := range systemd.Flags(l.arguments, name) {
		if value.Text == "" {
			continue
		}
		for item := range strings.SplitSeq(value.Text, ",") {
			items = append(items, Setting{Text: strings.Trim(item, `"`), Span: value.Span})
		}
	}
	return items
}

func (l *loader) applyFlags() {
	if l.Minor < EndpointField {
		l.ignoreEndpointField()
	}
	l.CgroupDriver = cmp.Or(l.flag("--cgroup-driver"), l.CgroupDriver)
	l.Endpoint = cmp.Or(l.flag("--container-runtime-endpoint"), l.Endpoint)
	l.ImageEndpoint = cmp.Or(l.flag("--image-service-endpoint"), l.ImageEndpoint)
	l.PauseImage = l.flag("--pod-infra-container-image")
	if flag := l.flag("--fail-cgroupv1"); flag.IsSet() {
		l.FailCgroupV1 = Switch{On: flag.Text != "false", Span: flag.Span}
	}
	if flag := l.flag("--allowed-unsafe-sysctls"); flag.IsSet() {
		l.setAllowlist(flag.Span, l.listFlag("--allowed-unsafe-sysctls"))
	}
	for _, item := range l.listFlag("--feature-gates") {
		name, value, _ := strings.Cut(item.Text, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil && item.Text != "" && !item.IsPlaceholder() {
			l.problems = append(l.problems, Problem{item.Span, name, "the gate " + name + " must be set to true or false"})
		}
		l.Gates[strings.TrimSpace(name)] = Switch{On: on, Span: item.Span}
	}
	for _, item := range l.listFlag("--node-labels") {
		name, value, _ := strings.Cut(item.Text, "=")
		l.Labels[name] = value
	}
}

func (l *loader) ignoreEndpointField() {
	if flag := l.flag("--container-runtime-endpoint"); l.Endpoint.Text != "" {
		l.Ignored = append(l.Ignored, Ignored{
			Span: l.Endpoint.Span, Name: "containerRuntimeEndpoint",
			Message:  fmt.Sprintf("the kubelet ignores containerRuntimeEndpoint before Kubernetes %s", EndpointField),
			Help:     "pass --container-runtime-endpoint instead",
			Doubtful: flag.Text == l.Endpoint.Text || !flag.IsSet() && !l.FlagsKnown && l.Endpoint.Text == DefaultEndpoint,
		})
	}
	l.Endpoint = Setting{}
}

// removedFlags are the flags about the runtime that later kubelets refuse.
var removedFlags = []struct {
	since Minor
	names []string
}{
	{DockershimRemoved, []string{
		"--network-plugin", "--network-plugin-mtu", "--cni-bin-dir", "--cni-cache-dir", "--cni-conf-dir",
		"--docker-endpoint", "--experimental-dockershim-root-directory", "--image-pull-progress-deadline",
	}},
	{RuntimeFlagRemoved, []string{"--container-runtime"}},
	{PauseFlagRemoved, []string{"--pod-infra-container-image"}},
}

// checkFlags finds what the kubelet refuses on its command line, and the gates that it no longer lets be off.
func (l *loader) checkFlags() {
	for _, removed := range removedFlags {
		for _, name := range removed.names {
			if flag := l.flag(name); flag.IsSet() && l.Minor >= removed.since {
				message := fmt.Sprintf("%s was removed in Kubernetes %s", name, removed.since)
				l.Removed = append(l.Removed, Problem{flag.Span, name, message})
			}
		}
	}
	if gate := DriverFromCRI; l.Gates[gate.Name].IsOff() && l.Minor >= gate.locked {
		message := fmt.Sprintf("the gate %s cannot be off from Kubernetes %s", gate.Name, gate.locked)
		l.Removed = append(l.Removed, Problem{l.Gates[gate.Name].Span, gate.Name, message})
	}
	if !l.FlagsKnown {
		return
	}
	takesValue := false
	for _, word := range l.arguments {
		isFlag := strings.HasPrefix(word.Text, "-")
		if !isFlag && !takesValue && !Setting(word).IsPlaceholder() {
			const message = "this word is not a flag; in a unit, a comment must have a line of its own"
			l.problems = append(l.problems, Problem{word.Span, "argument", message})
			return
		}
		takesValue = isFlag && !strings.Contains(word.Text, "=")
	}
}
