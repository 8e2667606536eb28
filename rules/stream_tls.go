package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var streamTLS = &lint.Rule{
	ID:       "stream-tls",
	Severity: lint.Error,
	Summary:  "The streaming server's TLS settings stop CRI",
	Explanation: "CRI wants both files of the pair or neither, wants them only with `enable_tls_streaming`, and loads them as it starts. " +
		"TLS with no files is fine: the certificate is then self-signed.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_tls_streaming = true\nx509_key_pair_streaming.tls_cert_file = \"/etc/containerd/stream.crt\"",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_tls_streaming = true",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		server := pass.Result.Config.Get("plugins", keys.CRI)
		cert, key := server.Get("x509_key_pair_streaming", "tls_cert_file"), server.Get("x509_key_pair_streaming", "tls_key_file")
		written := cert
		if cert.Text() == "" {
			written = key
		}
		switch {
		case written.Text() == "" || !usesCRI(pass):
		case !server.Get("enable_tls_streaming").Bool():
			failPlugin(pass, keys.CRI, about(pass, written, "is set while enable_tls_streaming is off", "turn TLS on, or delete the files' names"))
		case cert.Text() == "" || key.Text() == "":
			failPlugin(pass, keys.CRI, about(pass, written, "is half a pair", "set both tls_cert_file and tls_key_file, or neither"))
		default:
			setting, file := checkPair(pass, cert, key)
			if finding := about(pass, setting, file.problem, "name a certificate and its key in PEM form"); file.absent {
				noteAbsent(pass, finding, setting.Text(), "CRI does not start")
			} else if file.problem != "" {
				failPlugin(pass, keys.CRI, finding)
			}
		}
	},
}
