// Package policy holds a node to the rules that an organisation writes as [[policy]] in its settings.
package policy

import (
	"fmt"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// Rule is the reference entry. Judge makes its findings.
var Rule = &lint.Rule{
	ID:       "policy",
	Severity: lint.Error,
	Summary:  "A node breaks a [[policy]] of .ctrdlint.toml",
	Explanation: "A policy holds for every variant of the targets that it names, in the config and in the hosts files. " +
		"No comment, severity or baseline silences a breach: only an [[ignore]] in the settings does. " +
		"Where the files do not give the value, a note says that ctrdlint cannot tell.",
	Avoid:    "# With secure_pulls = true, in certs.d/docker.io/hosts.toml\n[host.\"http://mirror.example.com\"]",
	Prefer:   "[host.\"https://mirror.example.com\"]",
	Releases: "all",
	Run:      func(*lint.Pass) {},
}

// Policy is one of the settings, with its keys parsed.
type Policy struct {
	*settings.Policy
	Forbidden []merge.Key
	Expected  []lint.ExpectedValue
	Handlers  []lint.RequiredHandler
}

// judge holds one node to one policy.
type judge struct {
	*Policy
	node     *lint.Target
	settings *cri.Settings
	puller   *registry.Puller
	findings []lint.Finding
}

// Judge returns a node's breaches of some policies, and a note for what the files leave open.
// Unread is a step of the node that was not understood, or no place.
func Judge(policies []*Policy, node *lint.Target, result *merge.Result, unread source.Span) ([]lint.Finding, error) {
	var findings []lint.Finding
	for _, each := range policies {
		j := &judge{Policy: each, node: node, settings: cri.Of(result)}
		j.puller = registry.PullerOf(j.settings, node.Node, nodefs.New(node.FS))
		if !unread.IsZero() {
			j.cannotTell(unread, "it holds, as this step was not checked")
		} else if result.Partial {
			j.cannotTell(j.At(), "it holds, as the node's config does not load, or one of its files is unknown")
		}
		j.checkPulls()
		j.checkForbidden()
		if err := j.checkAssertions(); err != nil {
			return nil, err
		}
		findings = append(findings, j.findings...)
	}
	return findings, nil
}

func (j *judge) add(finding lint.Finding) {
	finding.Rule, finding.Subject = Rule.ID, j.Name+": "+finding.Subject
	finding.Releases, finding.Targets = []string{j.settings.Result.Release.String()}, []string{j.node.Name}
	finding.Message = fmt.Sprintf("policy %q: %s", j.Name, finding.Message)
	j.findings = append(j.findings, finding)
}

// breach reports a place that breaks the policy's key of a name. With no place, the key itself is blamed.
func (j *judge) breach(at source.Span, name, subject, message, help string) {
	finding := lint.Finding{Severity: lint.Error, Span: j.At(name), Subject: name + " " + subject, Message: message, Help: help}
	if !at.IsZero() {
		finding.Span, finding.Related = at, []lint.Related{{Span: j.At(name), Message: "the policy asks for it here"}}
	}
	j.add(finding)
}

func (j *judge) cannotTell(at source.Span, whether string) {
	j.add(lint.Finding{
		Severity: lint.Note, Span: at, Subject: whether, Message: "ctrdlint cannot tell whether " + whether,
		Help: "define the value in the repository, or give it with `vars` in " + settings.FileName,
	})
}

// checkAssertions has the rules that judge a target's own `expect` and `require_handlers` judge the policy's.
func (j *judge) checkAssertions() error {
	if len(j.Expected)+len(j.Handlers) == 0 {
		return nil
	}
	node := *j.node
	node.Expected, node.RequiredHandlers = j.Expected, j.Handlers
	isOther := func(rule *lint.Rule) bool {
		return rule.ID != "expected-value-differs" && rule.ID != "required-handler-missing"
	}
	verdict, err := lint.Check(&node, j.settings.Result, slices.DeleteFunc(slices.Clone(rules.All()), isOther))
	for _, finding := range verdict.Findings {
		if finding.Severity == lint.Note {
			j.cannotTell(finding.Span, finding.Subject+" is as it asks")
		} else {
			j.add(finding)
		}
	}
	return err
}

func (j *judge) checkForbidden() {
	for _, pattern := range j.Forbidden {
		j.forbidIn(j.settings.Result.Config, pattern)
		if unseen, may := j.settings.Result.MayHoldMore(nil); may {
			j.cannotTell(unseen, "this text sets "+pattern.String())
		}
		for _, file := range j.hostsFiles() {
			for _, entry := range file.Entries() {
				if member := entry.Keys[pattern.String()]; member != nil {
					j.forbid(member.Span, pattern.String(), member.Value.Data(), tomldoc.IsUnknown(member.Value.Span))
				}
			}
		}
	}
}

func (j *judge) forbidIn(table *merge.Value, pattern merge.Key) {
	for _, value := range table.Members() {
		if _, matches := profile.Match(value.Key(), pattern); !matches {
			j.forbidIn(value, pattern)
			continue
		}
		at, data := value.Span(), value.Data()
		if value.IsTable() { // A table is empty unless something in it is written.
			data = ""
			for leaf := range value.Leaves() {
				if len(leaf.Writes()) > 0 && !tomldoc.IsZero(leaf.Data()) {
					at, data = leaf.Span(), leaf.Data()
					break
				}
			}
		}
		j.forbid(at, keys.Short(value.Key()), data, value.HasPlaceholder())
	}
}

func (j *judge) forbid(at source.Span, name string, data any, isUnknown bool) {
	switch {
	case isUnknown:
		j.cannotTell(at, name+" is empty or false")
	case tomldoc.IsZero(data):
	case at.IsZero():
		j.breach(at, "forbid", name, name+" is forbidden, and this release sets it by default", "set it to false, or to an empty value")
	default:
		j.breach(at, "forbid", name, name+" is forbidden", "remove it")
	}
}
