package registry

import (
	"bytes"
	"encoding/base64"
	"iter"
	"net/url"

	"ctrdlint/merge"
)

// Credentials yields each table of credentials with the host for which containerd uses it. The later wins.
func (p *Puller) Credentials() iter.Seq2[string, *merge.Value] {
	return func(yield func(string, *merge.Value) bool) {
		for _, config := range p.settings.Registry().Get("configs").Members() {
			if auth := config.Get("auth"); auth != nil && !yield(config.Name(), auth) {
				return
			}
		}
		for _, auth := range p.settings.Registry().Get("auths").Members() {
			host := auth.Name()
			if parsed, err := url.Parse(host); err == nil && parsed.Scheme != "" {
				host = parsed.Host
			}
			if !yield(host, auth) {
				return
			}
		}
	}
}

func (p *Puller) credentialsOf(host string) (found *merge.Value) {
	for name, auth := range p.Credentials() {
		if name == host {
			found = auth
		}
	}
	return found
}

// IsUsable reports whether containerd makes credentials of a table. A password needs a username.
func IsUsable(auth *merge.Value) bool {
	hasPair := auth.Get("username").Text() != "" && auth.Get("password").Text() != ""
	return hasPair || auth.Get("identitytoken").Text() != "" || usesEncoded(auth) && len(CredentialFaults(auth)) == 0
}

func usesEncoded(auth *merge.Value) bool {
	return auth.Get("auth").Text() != "" && auth.Get("username").Text() == "" && auth.Get("identitytoken").Text() == ""
}

func (p *Puller) credentialFaults(host string) []Fault {
	return CredentialFaults(p.credentialsOf(host))
}

// CredentialFaults returns why containerd cannot decode a table of credentials.
func CredentialFaults(auth *merge.Value) []Fault {
	encoded := auth.Get("auth")
	if !usesEncoded(auth) || encoded.HasPlaceholder() {
		return nil
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded.Text())
	if err == nil && bytes.ContainsRune(decoded, ':') {
		return nil
	}
	return []Fault{{
		Kind: BadCredentials, Span: encoded.Span(), Problem: "auth is not USER:PASSWORD in base64",
		Help: "set username and password instead, or encode the pair with `printf %s USER:PASSWORD | base64`",
	}}
}
