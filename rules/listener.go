package rules

import (
	"strings"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var listener = &lint.Rule{
	ID:       "listener",
	Severity: lint.Error,
	Summary:  "The daemon cannot listen on an address",
	Explanation: "The daemon exits, often after it has logged a successful boot: on a TCP address without a valid " +
		"port, on two listeners with one port, on a socket that cannot be created, and up to 2.2 on a TCP " +
		"certificate that does not load. From 2.3 an empty address switches a socket off. Whether the host has an " +
		"address, or another program a port, is not judged.",
	Avoid: `[metrics]
address = "127.0.0.1"`,
	Prefer: `[metrics]
address = "127.0.0.1:1338"`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoListener, symptom.RuntimeNotRunning, symptom.NoSocket},
	Run: func(pass *lint.Pass) {
		reportFailures(pass, boot.Listener)
		grpc, ttrpc := settingsOf(pass).Socket(), settingsOf(pass).Get(keys.TTRPC, "address")
		if strings.Contains(grpc.Text(), "://") {
			pass.Report(about(pass, grpc, "is taken for a path, so no client finds the socket", "write the path alone"))
		}
		if ttrpc.Data() == "" {
			const help = "set the ttrpc address in the same file as its uid and gid"
			pass.Report(about(pass, ttrpc, "leaves shims without a socket for their events", help))
		}
	},
}
