package playground

import (
	"encoding/json"
	"strings"
	"testing"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/testing/fixture"
)

const (
	oldCRI = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	login  = oldCRI + "registry.configs.a.auth.password = \"hunter2hunter2\"\n"
)

func one(name, text string) Case { return Case{Files: []File{{name, text}}, Release: "1.7.27"} }

func TestAnswers(t *testing.T) {
	misspelt := one("config.toml", oldCRI+"sandbox_imag = \"a\"\n")
	two := Case{Files: []File{{"a/config.toml", oldCRI}, {"b/config.toml", "version = 2\nroot = \"/b\"\n" + oldCRI[12:]}}}
	var session Session
	for _, each := range []struct {
		name    string
		request Request
		// says are parts of the reply, which lacks those that start with "!".
		says []string
	}{
		{"completion before any check", Request{Method: "complete", Case: misspelt, Position: editor.Position{Line: 3}}, []string{"enable_cdi"}},
		{"finding", Request{Method: "check", Case: misspelt}, []string{
			`"file":"config.toml","range":{"start":{"line":2,`, `"rule":"unknown-key"`, `"release":"1.7.27"`,
			`"fate":"unknown key`, `pause:3.8\"  # default`,
		}},
		{"completion", Request{Method: "complete", Case: one("config.toml", oldCRI), Position: editor.Position{Line: 2}}, []string{"enable_cdi"}},
		{"hover", Request{Method: "hover", Case: misspelt, Position: editor.Position{Line: 2}}, []string{"pause container"}},
		{"fix", Request{Method: "propose", Case: misspelt}, []string{`+sandbox_image = `, `"name":"config.toml"`, "!--write"}},
		{"migration", Request{Method: "propose", Case: one("config.toml", oldCRI+"sandbox_image = \"a\"\n"), To: "2.2"}, []string{"+version = 3"}},
		{"migration to no release", Request{Method: "propose", Case: misspelt, To: "x"}, []string{`"error":"unknown containerd release`}},
		{"file that does not load", Request{Method: "check", Case: one("config.toml", oldCRI+"a = \n")}, []string{"invalid-toml", `"config":""`}},
		{"script under a config's name", Request{Method: "check", Case: one("config.toml",
			"#!/bin/sh\ncat >/etc/containerd/config.toml <<EOF\n"+oldCRI+"sandbox_imag = \"a\"\nEOF\n")}, []string{"unknown-key", `"line":4`}},
		{"unknown value", Request{Method: "check", Case: one("config.toml.j2", oldCRI+"sandbox_image = \"{{ a }}\"\n")}, []string{"unknown: a", "!__unknown"}},
		{"first target", Request{Method: "check", Case: two}, []string{`"target":"a/config.toml"`, `!\"/b\"`}},
		{"chosen target", Request{Method: "check", Case: two, Target: "b/config.toml"}, []string{`"targets":["a/config.toml","b/config.toml"]`, `\"/b\"`, "no release is named"}},
		{"no config", Request{Method: "check", Case: Case{Files: []File{{"a", ""}, {"b", ""}}}}, []string{`"target":""`}},
		{"patch of no config", Request{Method: "propose", Case: Case{Files: []File{{"a", ""}, {"b", ""}}}}, []string{"hold no containerd"}},
		{"name that climbs", Request{Method: "check", Case: one("../a", "")}, []string{"cannot be a file's name"}},
		{"name twice", Request{Method: "check", Case: Case{Files: []File{{"a", ""}, {"a", ""}}}}, []string{"cannot be a file's name"}},
		{"secret in the results", Request{Method: "check", Case: one("config.toml", login)}, []string{"redacted", "!hunter2"}},
		{"secret to share", Request{Method: "secrets", Case: one("config.toml", login)}, []string{`["config.toml:3"]`, "!hunter2"}},
		{"secret in a case that fails", Request{Method: "secrets", Case: one("", login)}, []string{`[":3"]`, "!hunter2"}},
		{"secret in a variable", Request{Method: "secrets", Case: Case{Files: []File{
			{"roles/c/tasks/main.yml", "- template: {src: c.j2, dest: /etc/containerd/config.toml}\n"},
			{"roles/c/templates/c.j2", strings.Replace(login, "hunter2hunter2", "{{ word }}", 1)},
			{"roles/c/defaults/main.yml", "word: hunter2hunter2\n"},
		}}}, []string{"main.yml:1", "!hunter2"}},
		{"masked secret", Request{Method: "secrets", Case: one("config.toml", strings.Replace(login, "hunter2hunter2", "<redacted>", 1))}, []string{"!places"}},
		{"no secret", Request{Method: "secrets", Case: misspelt}, []string{"!places"}},
		{"search", Request{Method: "search", Query: "sandbox_image", Case: misspelt}, []string{`.sandbox_image","meaning"`, `"total":1`}},
		{"search on no release", Request{Method: "search", Query: "sandbox_image"}, []string{`.sandbox","meaning"`}},
		{"releases", Request{Method: "releases"}, []string{`"1.6.1","1.6.0"]`}},
		{"unknown method", Request{Method: "x", Case: misspelt}, []string{"no method"}},
		{"fault", Request{Method: "hover", Case: misspelt, File: 7}, []string{`"error"`}},
	} {
		request, err := json.Marshal(each.request)
		fixture.Must(t, err)
		reply := string(session.Answer(request))
		for _, part := range each.says {
			if text, isUnwanted := strings.CutPrefix(part, "!"); strings.Contains(reply, text) == isUnwanted {
				t.Errorf("%s: want %s in %.700s", each.name, part, reply)
			}
		}
	}
}
