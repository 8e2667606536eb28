package plan

import (
	"fmt"
	"strings"
	"testing"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

func TestAnEditJoinsThePiecesThatItHasNotChanged(t *testing.T) {
	stored := text.OfFile(&source.File{Name: "f", Data: []byte("a\nb\nc\n")})
	for _, start := range []text.Text{stored, text.Default("a\nb\nc\n", source.Span{})} {
		got := DryRun(&Repo{}, func(node *Machine) text.Text {
			node.Write(DefaultConfig, start, source.Span{})
			node.Change(DefaultConfig, source.Span{}, func(old text.Text) text.Text {
				lines := old.Lines()
				return text.Concat(lines[0], lines[1], text.Derive("x\n", source.Span{}), lines[2])
			})
			file, _ := node.File(DefaultConfig)
			return file.Text
		})
		if len(got) != 3 || got[0].Data != "a\nb\n" || got.String() != "a\nb\nx\nc\n" {
			t.Errorf("got %d pieces: %q", len(got), got)
		}
	}
}

func TestAppendingToAFileThatNoStepWrote(t *testing.T) {
	for _, test := range []struct {
		nodePath, added string
		isKnown         bool
	}{
		{"/var/lib/kubelet/config.yaml", "maxPods: 1\n", false},
		{"/var/lib/kubelet/config.yaml", "kind: KubeletConfiguration\n", true},
		{"/etc/containerd/conf.d/a.toml", "a = 1\n", true},
	} {
		file := DryRun(&Repo{}, func(node *Machine) File {
			node.Append(test.nodePath, text.Derive(test.added, source.Span{}), source.Span{})
			file, _ := node.File(test.nodePath)
			return file
		})
		if (file.Unknown == "") != test.isKnown {
			t.Errorf("%q after %s gives %+v", test.added, test.nodePath, file)
		}
	}
}

func TestLimitsOnRecordsSpeak(t *testing.T) {
	node := DryRun(&Repo{}, func(node *Machine) *Machine {
		for i := range maxRecords + 1 {
			node.Record(Edit{Path: DefaultConfig})
			node.Link("/opt/a.toml", fmt.Sprintf("/etc/%d", i), source.Span{})
		}
		return node
	})
	got := fmt.Sprint(node.NotChecked)
	if len(node.Edits) != maxRecords || !strings.Contains(got, "100 links") || !strings.Contains(got, "1000 edits") {
		t.Errorf("got %d edits and %s", len(node.Edits), got)
	}
}
