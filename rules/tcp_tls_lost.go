package rules

import (
	"cmp"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var tcpTLSLost = &lint.Rule{
	ID:       "tcp-tls-lost",
	Severity: lint.Error,
	Summary:  "The TCP listener starts without the TLS that was written for it",
	Explanation: "From 2.3, `[grpc] tcp_tls_*` is migrated only if the same file sets `tcp_address`, and not at " +
		"all under version 4. The listener then serves without encryption, or without checking clients. A key or a " +
		"CA with no certificate does nothing on any release.",
	Avoid: `# A drop-in; tcp_address is in config.toml
[grpc]
tcp_tls_cert = "/etc/containerd/tls.crt"
tcp_tls_key = "/etc/containerd/tls.key"`,
	Prefer: `[grpc]
tcp_address = "0.0.0.0:10010"
tcp_tls_cert = "/etc/containerd/tls.crt"
tcp_tls_key = "/etc/containerd/tls.key"`,
	Releases: "all",
	Fixes:    remedy.By(remedy.JoinTCPSettings),
	Run: func(pass *lint.Pass) {
		tcp := func(name string) *merge.Value { return settingsOf(pass).Get(keys.GRPCTCP, name) }
		address, cert := tcp("address"), tcp("tls_cert")
		if address.Text() == "" {
			return
		}
		var losses []loss
		for _, write := range pass.Result.Writes {
			if exposesTCP(pass, write) {
				losses = append(losses, lossOf(pass, write, write.Moved, write.Data))
			}
		}
		finding := lint.Finding{
			Message: "the TCP listener starts without TLS", Subject: "tcp",
			Related: see(address.Span(), "the listener"),
		}
		if cert.Text() != "" {
			finding.Message = "the TCP listener starts without some of its TLS keys"
		}
		unused := placeOfSet(tcp("tls_key"), tcp("tls_ca"))
		switch {
		case len(losses) > 0:
			finding.Message += ": " + cmp.Or(losses[0].Reason, string(losses[0].Fate))
			finding.Span = losses[0].Span
			finding.Help = "keep the TCP address and its TLS keys in one table of one file"
			reportLosses(pass, finding, losses)
		case cert.Text() == "" && !unused.IsZero():
			finding.Message += ", because no certificate is set"
			finding.Span, finding.Help, finding.Lacks = unused, "set the certificate too", cert.Key()
			pass.Report(finding)
		}
	},
}

// exposesTCP reports whether a write is a lost TLS key of a TCP listener that is on.
func exposesTCP(pass *lint.Pass, write *merge.Write) bool {
	if !isLost(write) || !strings.Contains(write.Moved.Last(), "tls_") || tomldoc.IsZero(write.Data) {
		return false
	}
	settings := settingsOf(pass)
	return keys.Newest(write.Moved).HasPrefix(merge.Key{"plugins", keys.GRPCTCP}) &&
		settings.Get(keys.GRPCTCP, "address").Text() != "" && settings.Lookup(write.Moved).Data() == ""
}
