package writer

import "testing"

func TestParseVersion(t *testing.T) {
	for spelled, want := range map[string]string{
		"v1.17.8-ubuntu20.04": "1.17.8", "25.10.0": "25.10.0", "25.x": "25.x.x", "0.4.*": "0.4.x", "~0.4.0": "0.4.x",
		"^0.4.1": "0.4.x", "^25.3.0": "25.x.x", "=3.20.0": "3.20.0", "1.2.3.4": "1.2.3",
		">=0.4.0 <0.7.0": "0.6.x", "<0.7.2": "0.7.1", "<26": "25.x.x", "<=0.7": "0.7.x", "< 1.0.0": "0.x.x",
		"": "", "*": "", ">=1.0.0": "", "latest": "", "99999999999999999999": "",
	} {
		got := ""
		if number, ok := parseVersion(spelled); ok {
			got = spellVersion(number)
		}
		if got != want {
			t.Errorf("parseVersion(%q) = %q, want %q", spelled, got, want)
		}
	}
}

func TestToolkitOf(t *testing.T) {
	for chart, want := range map[string]string{
		"23.9.2": "1.15.0", "24.6.2": "1.16.2", "24.9.0": "1.17.0", "24.9.1": "1.17.3", "24.9.2": "1.17.4",
		"25.3.0": "1.17.5", "25.3.4": "1.17.8", "25.10.0": "1.18.0", "25.10.1": "1.18.1", "26.3.1": "1.19.0",
		"26.3.3": "1.19.1", "26.7.0": "1.20.0",
	} {
		number, _ := parseVersion(chart)
		if got := toolkitOf(number).String(); got != want {
			t.Errorf("chart %s brings toolkit %s, want %s", chart, got, want)
		}
	}
}
