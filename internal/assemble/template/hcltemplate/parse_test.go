package hcltemplate

import (
	"strings"
	"testing"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/merge/source"
)

func TestTheLimitOnNestingHoldsInASmallFile(t *testing.T) {
	for depth, isRefused := range map[int]bool{template.MaxDepth: false, template.MaxDepth + 1: true} {
		code := "a = " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth) + "\n"
		_, err := ParseConfig(&source.File{Name: "main.tf", Data: []byte(code)})
		if (err != nil) != isRefused {
			t.Errorf("%d levels: got %v", depth, err)
		}
	}
}
