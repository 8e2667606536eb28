package rules

import (
	"cmp"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var tcpTLSLost = &lint.Rule{
	ID:       "tcp-tls-lost",
	Severity: lint.Error,
	Summary:  "The TCP listener starts without the TLS that was written for it",
	Explanation: "From 2.3, `[grpc] tcp_tls_*` is migrated only if the same file sets `tcp_address`, and not at all under version 4. " +
		"The listener then serves in the clear, or without checking clients. A key or a CA with no certificate does nothing on any release.",
	Avoid:    "# A drop-in; tcp_address is in config.toml\n[grpc]\ntcp_tls_cert = \"/etc/containerd/tls.crt\"\ntcp_tls_key = \"/etc/containerd/tls.key\"",
	Prefer:   "[grpc]\ntcp_address = \"0.0.0.0:10010\"\ntcp_tls_cert = \"/etc/containerd/tls.crt\"\ntcp_tls_key = \"/etc/containerd/tls.key\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		address, cert := settings.Get(keys.GRPCTCP, "address"), settings.Get(keys.GRPCTCP, "tls_cert")
		if address.Text() == "" {
			return
		}
		var losses []loss
		for _, write := range pass.Result.Writes {
			if exposesTCP(pass, write) {
				losses = append(losses, lossOf(pass, write, write.Moved))
			}
		}
		finding := lint.Finding{Subject: "tcp", Related: see(address.Span(), "the listener"), Message: "the TCP listener starts without TLS"}
		if cert.Text() != "" {
			finding.Message = "the TCP listener starts without some of its TLS settings"
		}
		if len(losses) > 0 {
			finding.Message += ": " + cmp.Or(losses[0].Reason, string(losses[0].Fate))
			finding.Span, finding.Help = losses[0].Span, "keep the TCP address and its TLS keys in one table of one file"
			reportLosses(pass, finding, losses)
		} else if place := placeOfSet(settings.Get(keys.GRPCTCP, "tls_key"), settings.Get(keys.GRPCTCP, "tls_ca")); cert.Text() == "" && !place.IsZero() {
			finding.Message += ", because no certificate is set"
			finding.Span, finding.Help = place, "set the certificate too"
			pass.Report(finding)
		}
	},
}

// exposesTCP reports whether a write is a lost TLS setting of a TCP listener that is on.
func exposesTCP(pass *lint.Pass, write *merge.Write) bool {
	if write.Fate == merge.InEffect || !strings.Contains(write.Moved.Last(), "tls_") || tomldoc.IsZero(write.Data) {
		return false
	}
	settings := settingsOf(pass)
	return keys.Newest(write.Moved).HasPrefix(merge.Key{"plugins", keys.GRPCTCP}) &&
		settings.Get(keys.GRPCTCP, "address").Text() != "" && settings.Lookup(write.Moved) != nil && settings.Lookup(write.Moved).Text() == ""
}
