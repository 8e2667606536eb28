package rules

import (
	"fmt"

	"ctrdlint/internal/registry"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var registryAuthInvalid = &lint.Rule{
	ID:       "registry-auth-invalid",
	Severity: lint.Error,
	Summary:  "containerd cannot use a table of credentials",
	Explanation: "`auth` must be `USER:PASSWORD` in base64; otherwise each pull that is asked for credentials " +
		"fails. A password with no username is never sent, which is a warning.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".auth]
auth = "ci:example"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".auth]
username = "ci"
password = "example"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.Unauthorized, symptom.AccessDenied, symptom.BadAuth},
	Run:      checkRegistryAuthInvalid,
}

func checkRegistryAuthInvalid(pass *lint.Pass) {
	if !usesCRI(pass) {
		return
	}
	for host, auth := range pullerOf(pass).Credentials() {
		for _, fault := range registry.CredentialFaults(auth) {
			pass.Report(lint.Finding{
				Message: fmt.Sprintf("pulls fail when %s asks for credentials, because %s", host, fault.Problem),
				Help:    fault.Help, Span: fault.Span, Subject: host, Pod: atPull,
			})
		}
		password := auth.Get("password")
		isAlone := auth.Get("username").Text()+auth.Get("auth").Text()+auth.Get("identitytoken").Text() == ""
		if password.Text() != "" && isAlone {
			pass.Report(lint.Finding{
				Severity: lint.Warning, Span: password.Span(), Subject: host,
				Message:  fmt.Sprintf("containerd sends %s no credentials, because the password has no username", host),
				Help:     "set username, or write a token as identitytoken",
				AnyValue: true, Lacks: below(auth, "username"), Follows: lostTo(pass, auth.Get("username")),
			})
		}
	}
}
