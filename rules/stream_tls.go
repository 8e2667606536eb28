package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var streamTLS = &lint.Rule{
	ID:       "stream-tls",
	Severity: lint.Error,
	Summary:  "The streaming server's TLS keys stop CRI",
	Explanation: "CRI wants both files of the pair or neither, wants them only with `enable_tls_streaming`, and " +
		"loads them as it starts. TLS with no files is fine: the certificate is then self-signed.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
enable_tls_streaming = true
x509_key_pair_streaming.tls_cert_file = "/etc/containerd/stream.crt"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri"]
enable_tls_streaming = true`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.HalfStreamPair, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run:      reportsFailures(boot.StreamTLS),
}
