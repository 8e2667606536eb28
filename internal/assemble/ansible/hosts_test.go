package ansible

import (
	"testing"

	"ctrdlint/internal/assemble/plan"
)

func TestInventoryVariables(t *testing.T) {
	const role = installTask + itsTemplate + "{{ root }} {{ score + 1 }} {{ state }}\n" +
		itsDefaults + "root: default\nscore: 0\nstate: default\n-- group_vars/all.yml --\nstate: group\n"
	for name, inventory := range map[string]string{
		"INI":  "-- hosts --\n[all:vars]\nroot = \"/data\"\n#score=9\nscore=1\nstate=hosts\n[web:vars]\nroot=web\n",
		"YAML": "-- inventory.yml --\nall:\n  vars:\n    root: /data\n    score: 1\n    state: hosts\n",
	} {
		got := contentOf(replayOf(t, repoOf(role+inventory), entry, "2.1"), plan.DefaultConfig)
		if want := "/data 2 group\n"; got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}
