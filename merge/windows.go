package merge

import (
	"path"
	"slices"
	"strings"
)

// isWindowsPath reports whether a text starts with a drive letter or is the address of a named pipe.
func isWindowsPath(text string) bool {
	hasDrive := len(text) > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/') &&
		'a' <= text[0]|0x20 && text[0]|0x20 <= 'z'
	return hasDrive || strings.HasPrefix(text, `\\.\pipe\`) || strings.HasPrefix(text, "//./pipe/") ||
		strings.HasPrefix(text, "npipe://")
}

// isForWindows reports whether the files read so far are written for Windows. The tables of runtimes and
// platforms say nothing, since a Linux config may have some for Windows images.
func (s *simulation) isForWindows() bool {
	isMarked := false
	for _, file := range s.result.Files {
		for _, write := range file.Writes {
			text, _ := write.Data.(string)
			if items, _ := write.Data.([]any); len(items) > 0 {
				text, _ = items[0].(string)
			}
			switch name := write.Key.Last(); {
			case len(write.Key) == 1 && (name == "root" || name == "state") && isLinuxPath(text):
				return false
			case marksWindows(name, text) && !slices.ContainsFunc(write.Key, isPerPlatform):
				isMarked = true
			}
		}
	}
	return isMarked
}

func isLinuxPath(text string) bool { return path.IsAbs(text) && !strings.Contains(text, "Program") }

func isPerPlatform(table string) bool {
	return table == "runtimes" || table == "runtime_platforms" || table == "unpack_config" || table == "auth"
}

func marksWindows(name, text string) bool {
	return isWindowsPath(text) || name == "snapshotter" && (text == "windows" || text == "windows-lcow") ||
		name == "default_runtime_name" && strings.HasPrefix(text, "runhcs-")
}

// windowsImport returns the node path of an import on Windows, and false if the node has no such place. The
// main config file is taken to lie in the folder that is called containerd, as it does by default.
func windowsImport(home, written string) (string, bool) {
	slashed := strings.ReplaceAll(written, `\`, "/")
	if !isWindowsPath(written) {
		return slashed, true
	}
	const folder = "/containerd/"
	at := strings.LastIndex(slashed, folder)
	if at < 0 {
		return slashed, false
	}
	return path.Join(home, slashed[at+len(folder):]), true
}
