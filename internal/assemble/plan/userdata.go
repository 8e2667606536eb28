package plan

import (
	"strings"

	"ctrdlint/internal/text"
)

// IsMultipart reports whether a text starts as a MIME message of several parts, as user data often does.
func IsMultipart(data text.Text) bool {
	head := strings.ToLower(strings.TrimLeft(data.Slice(0, 256).String(), "\uFEFF \t\r\n"))
	hasHeader := strings.HasPrefix(head, "content-type:") || strings.HasPrefix(head, "mime-version:")
	return hasHeader && strings.Contains(head, "multipart/")
}
