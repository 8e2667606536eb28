package lsp

import "ctrdlint/internal/editor"

// These are the parts of the Language Server Protocol, version 3.17, that the server uses. The library that
// declares all of it links package net, which slows the start of every command.

// Error codes.
const (
	codeNotInitialized  = -32002
	codeCancelled       = -32800
	codeContentModified = -32801
)

// Members of the protocol's enumerations.
const (
	syncFull = 1

	severityError       = 1
	severityWarning     = 2
	severityInformation = 3
	severityHint        = 4
	tagUnnecessary      = 1

	kindProperty  = 10
	kindValue     = 12
	tagDeprecated = 1

	messageError = 1
)

type folder struct {
	URI string `json:"uri"`
}

type initializeParams struct {
	RootURI      string   `json:"rootUri"`
	Folders      []folder `json:"workspaceFolders"`
	Capabilities struct {
		Workspace struct {
			Watching struct {
				DynamicRegistration bool `json:"dynamicRegistration"`
			} `json:"didChangeWatchedFiles"`
		} `json:"workspace"`
	} `json:"capabilities"`
}

type foldersParams struct {
	Event struct {
		Added   []folder `json:"added"`
		Removed []folder `json:"removed"`
	} `json:"event"`
}

type watchedParams struct {
	Changes []folder `json:"changes"`
}

// documentParams has the members of every message about one document.
type documentParams struct {
	Document struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	Changes []struct {
		Text string `json:"text"`
	} `json:"contentChanges"`
	Position editor.Position `json:"position"`
	Range    editor.Range    `json:"range"`
}

type location struct {
	URI   string       `json:"uri"`
	Range editor.Range `json:"range"`
}

type diagnostic struct {
	Range    editor.Range  `json:"range"`
	Severity int           `json:"severity"`
	Code     string        `json:"code,omitempty"`
	Source   string        `json:"source"`
	Message  string        `json:"message"`
	Tags     []int         `json:"tags,omitempty"`
	Related  []relatedInfo `json:"relatedInformation,omitempty"`
}

type relatedInfo struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

type publishParams struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type hover struct {
	Contents markup `json:"contents"`
}

type textEdit struct {
	Range   editor.Range `json:"range"`
	NewText string       `json:"newText"`
}

type completionItem struct {
	Label         string   `json:"label"`
	Kind          int      `json:"kind"`
	Detail        string   `json:"detail,omitempty"`
	Documentation string   `json:"documentation,omitempty"`
	Tags          []int    `json:"tags,omitempty"`
	Edit          textEdit `json:"textEdit"`
}

type codeAction struct {
	Title       string       `json:"title"`
	Kind        string       `json:"kind"`
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
	IsPreferred bool         `json:"isPreferred"`
	Edit        struct {
		Changes map[string][]textEdit `json:"changes"`
	} `json:"edit"`
}

// object is a part of a message that the server only writes, and only once.
type object = map[string]any

func capabilities() object {
	return object{
		"positionEncoding":   "utf-16",
		"textDocumentSync":   object{"openClose": true, "change": syncFull, "save": true},
		"hoverProvider":      true,
		"definitionProvider": true,
		"completionProvider": object{"triggerCharacters": []string{".", `"`, "'", "["}},
		"codeActionProvider": object{"codeActionKinds": []string{"quickfix"}},
		"workspace":          object{"workspaceFolders": object{"supported": true, "changeNotifications": true}},
	}
}
