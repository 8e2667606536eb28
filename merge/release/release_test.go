package release_test

import (
	"testing"

	"ctrdlint/merge/release"
)

func TestParse(t *testing.T) {
	newest := release.Newest().String()
	for text, want := range map[string]string{
		"1.7.27": "1.7.27", "1.6": "1.6.39", "1.6.*": "1.6.39", "2.*": newest, "v2.3.4-k3s1": "2.3.4",
		"1.6.20~ds1-1+deb12u3": "1.6.20", "1:1.7.24-0ubuntu1": "1.7.24", "2.4.0-beta.0": "2.4.0",
	} {
		if got, err := release.Parse(text); err != nil || got.String() != want || got.StandsInFor() != "" {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"1.6.99": "1.6.39", "2.99": newest, "9.0.0": newest} {
		if got, err := release.Parse(text); err != nil || got.String() != want || got.StandsInFor() != text {
			t.Errorf("%s: got %s, %v; want %s in its place", text, got, err, want)
		}
	}
	for _, text := range []string{"", "latest", "1.5.9", "1.8", "1.7.x.1", "1.*.3", "*", "-1.7", "1..7", "1.7.99999999999999999999"} {
		if got, err := release.Parse(text); err == nil {
			t.Errorf("%q: got %s, want an error", text, got)
		}
	}
}

// FuzzParse wants whatever is accepted to be a known release, under a name that reads back.
func FuzzParse(f *testing.F) {
	f.Add("v2.3.4-k3s1")
	f.Add("1:1.7.*")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := release.Parse(text)
		if err != nil {
			return
		}
		if again, err := release.Parse(parsed.String()); err != nil || again.String() != parsed.String() || again.StandsInFor() != "" {
			t.Errorf("%q gives %s, which reads back as %s, %v", text, parsed, again, err)
		}
	})
}
