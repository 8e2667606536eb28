package secret

import (
	"testing"

	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func TestSetFollowsValues(t *testing.T) {
	var set Set
	set.Collect(&source.File{Data: []byte(authTable + `password = "p&ss \"w0rd"
auth = "Y2k6RW5jMGRlZCE="
identitytoken = "containerd"
pin = "x9z"
word = "sunrise"
endpoint = "https://r.example.com"
ca_file = "/etc/ca.crt"
[host.a.header]
Host = "front-end1"
Authorization = "Bearer t0ken-t0ken"
`)})
	set.Add(text.Concat(text.Text{{Data: "fr0m-vault"}}, text.Placeholder("tail", source.Span{}), text.Text{{Data: "1.7.27"}}))
	for _, each := range []string{
		`login = "«p&ss \"w0rd»"`,
		`twice quoted: «p&ss \\\"w0rd»`,
		"in a URL: «p%26ss+%22w0rd»",
		"the inside of an auth: «Enc0ded!», of a header: «t0ken-t0ken»",
		"base64 at each offset: «ZnIwbS12YXVsdA==» «YWZyMG0tdmF1bHQ=» «YWJmcjBtLXZhdWx0IQ==»",
		"cut short: «fr0m-va»..., but not fr0m-value or fr0...",
		`a short one only in quotes: "«x9z»" x9z {"x9z": 1}`,
		"a word only alone: «sunrise», sunrises",
		"containerd 1.7.27 reads /etc/ca.crt for https://r.example.com and front-end1",
	} {
		input, want := marked(each)
		if got := set.Known(input); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := set.Value(tomldoc.Key{"other"}, "x9z"); got != Mask {
		t.Errorf("a short value under another key gave %v", got)
	}
}

func TestEncodedLoginLeadsToThePassword(t *testing.T) {
	vars := &source.File{Name: "vars.yml", Data: []byte("builder:S3cr3t")}
	login := text.OfFile(vars).EncodeBase64()
	config := text.Concat(text.Default(authTable+`auth = "`, source.Span{}), login, text.Default(`"`, source.Span{}))
	file := config.File("config.toml")
	if got := string(new(Set).Find(vars, Origins(file)).Apply(vars.Data)); got != "builder:"+Mask {
		t.Errorf("got %q", got)
	}
}
