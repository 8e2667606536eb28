package secret

import (
	"slices"
	"strings"

	"ctrdlint/internal/text"
)

// scope is what the enclosing tables say about the values in them.
type scope int

const (
	plain scope = iota
	// runtimes is a table whose members are named by the user, so "auth" means nothing in it.
	runtimes
	// headers holds HTTP headers. Any of them may be an API key.
	headers
	// credentials holds nothing but a login, so a misspelt key in it is a secret too.
	credentials
	// hidden is the inside of a secret value.
	hidden
)

// enter returns the scope of a table that lies in s.
func (s scope) enter(name string) scope {
	switch {
	case s == runtimes:
		return plain
	case s != plain:
		return s
	}
	switch strings.ToLower(name) {
	case "auth", "auths", "credentials":
		return credentials
	case "header", "headers":
		return headers
	case "runtimes":
		return runtimes
	default:
		return plain
	}
}

// hides reports whether the value of a key in s is a secret.
func (s scope) hides(name string) bool {
	switch s {
	case hidden, headers:
		return true
	case credentials:
		return !slices.Contains([]string{"username", "user", "serveraddress"}, letters(name))
	default:
		return IsName(name)
	}
}

// IsName reports whether a key, a variable or a flag holds a secret, by its name alone.
func IsName(name string) bool {
	joined := letters(name)
	if !text.ContainsAny(joined, "pas", "secret", "token", "credential", "auth", "cookie", "key", "pw", "sig",
		"bearer") {
		return false
	}
	// These name the place of a secret, or how one is used.
	for suffix := range strings.FieldsSeq("path file dir name url ref type mode timeout ttl pullsecrets") {
		if strings.HasSuffix(joined, suffix) {
			return false
		}
	}
	return name != "PWD" && slices.Contains([]string{"auth", "pass", "pwd", "pw", "sig", "bearer"}, lastWord(name)) ||
		strings.HasSuffix(name, "_KEY") ||
		text.ContainsAny(joined, "passw", "pasw", "passphrase", "secret", "token", "credential", "authorization",
			"cookie", "apikey", "accesskey", "privatekey", "accountkey", "licensekey", "dockerconfigjson",
			"amzsignature", "googsignature")
}

func lastWord(name string) string {
	return strings.ToLower(name[strings.LastIndexAny(name, "_-./")+1:])
}

// letters drops case and separators, in which spellings of one name differ.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// isSecretFlag reports whether an argument is a flag whose value, the next argument, is a secret.
// A switch such as --password-stdin has no value.
func isSecretFlag(argument string) bool {
	if !strings.HasPrefix(argument, "-") || strings.ContainsAny(argument, "= ") {
		return false
	}
	word := lastWord(argument)
	return word == "creds" || word != "secrets" && word != "stdin" && word != "webhook" && IsName(argument)
}
