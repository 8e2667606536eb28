package rules

import (
	"net/netip"
	"path"
	"strconv"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var listener = &lint.Rule{
	ID:       "listener",
	Severity: lint.Error,
	Summary:  "The daemon cannot listen on an address",
	Explanation: "The daemon exits, often after it has logged a successful boot: on a TCP address without a valid port, on two listeners with " +
		"one port, on a socket that cannot be made, and up to 2.2 on a TCP certificate that does not load. From 2.3 an empty address " +
		"switches a socket off. Whether the host has an address, or another program a port, is not judged.",
	Avoid:    "[metrics]\naddress = \"127.0.0.1\"",
	Prefer:   "[metrics]\naddress = \"127.0.0.1:1338\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		checkSockets(pass)
		ports := &openPorts{pass: pass}
		if debug := settings.Get(keys.Debug, "address"); !path.IsAbs(debug.Text()) {
			ports.listen(debug, debug.Text(), "")
		}
		metrics := settings.Get(keys.Metrics, "address")
		ports.listen(metrics, metrics.Text(), "")
		if tcp := settings.Get(keys.GRPCTCP, "address"); checkTCPCertificate(pass) {
			if !has(pass, profile.HasServerPlugins) {
				ports.listen(tcp, tcp.Text(), "")
			} else if !settings.Get(keys.CRI, "disable_tcp_service").Bool() {
				ports.listen(tcp, tcp.Text(), keys.CRI)
			}
		}
		if host, port := settings.Get(keys.CRI, "stream_server_address"), settings.Get(keys.CRI, "stream_server_port"); usesCRI(pass) && isKnown(host) {
			if _, err := netip.ParseAddr(host.Text()); err == nil || !strings.ContainsAny(host.Text(), ":/ ") {
				ports.listen(port, "["+host.Text()+"]:"+port.Text(), keys.CRI)
			} else {
				exitsOnce(pass, keys.CRI, about(pass, host, "is no host name or IP address", "put the port in stream_server_port"))
			}
		}
	},
}

// maxSocketPath is containerd's own limit on the path of a socket.
const maxSocketPath = 104

func checkSockets(pass *lint.Pass) {
	settings := settingsOf(pass)
	grpc, ttrpc := settings.Socket(), settings.Get(keys.TTRPC, "address")
	switch {
	case grpc.Data() == "":
		failPlugin(pass, keys.GRPC, about(pass, grpc, "leaves the daemon without a socket", "delete the line"))
	case strings.Contains(grpc.Text(), "://"):
		pass.Report(about(pass, grpc, "is taken for a path, so no client finds the socket", "write the path alone"))
	}
	if ttrpc.Data() == "" {
		pass.Report(about(pass, ttrpc, "leaves shims without a socket for their events", "set the ttrpc address in the same file as its uid and gid"))
	}
	for _, socket := range []*merge.Value{grpc, ttrpc, settings.Get(keys.Debug, "address")} {
		if isKnown(socket) && path.IsAbs(socket.Text()) && (len(socket.Text()) > maxSocketPath || blocksDir(pass, socket, path.Dir(socket.Text()))) {
			exits(pass, about(pass, socket, "is too long, or lies below a file", "name a path of at most 104 bytes in a directory"))
			break
		}
	}
	nri := settings.Get("io.containerd.nri.v1.nri")
	if socket := nri.Get("socket_path"); !nri.Get("disable").Bool() && !nri.Get("disable_connections").Bool() && blocksDir(pass, socket, path.Dir(socket.Text())) {
		exitsOnce(pass, keys.CRI, about(pass, socket, "lies below a file", "name a path in a directory"))
	}
}

// checkTCPCertificate reports whether the TCP listener gets as far as listening.
func checkTCPCertificate(pass *lint.Pass) bool {
	settings := settingsOf(pass)
	cert, isPlugin := settings.Get(keys.GRPCTCP, "tls_cert"), has(pass, profile.HasServerPlugins)
	if cert.Text() == "" || isPlugin && settings.Get(keys.GRPCTCP, "address").Text() == "" {
		return true
	}
	setting, file := checkPair(pass, cert, settings.Get(keys.GRPCTCP, "tls_key"))
	if ca := settings.Get(keys.GRPCTCP, "tls_ca"); ca.Text() != "" && file.problem == "" && !file.absent {
		setting, file = ca, openNamed(pass, ca.Text(), nil)
	}
	switch finding := about(pass, setting, file.problem, "name a certificate and its key in PEM form"); {
	case file.absent:
		noteAbsent(pass, finding, setting.Text(), "the TCP listener fails")
	case file.problem != "" && isPlugin:
		failPlugin(pass, keys.GRPCTCP, finding)
	case file.problem != "":
		exits(pass, finding)
	}
	return file.problem == ""
}

// openPorts are the TCP listeners so far.
type openPorts struct {
	pass  *lint.Pass
	taken []openPort
}

type openPort struct {
	host    string
	number  uint64
	setting *merge.Value
}

// listen checks the address that a setting gives. after is the plugin that must load first, if any.
func (o *openPorts) listen(setting *merge.Value, address, after string) {
	if address == "" || !isKnown(setting) {
		return
	}
	host, port := registry.SplitPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	bracketed := strings.HasPrefix(host, "[")
	if host == address || !bracketed && strings.ContainsAny(host, ":/") || err != nil && port != "" && port != "http" && port != "https" {
		exitsOnce(o.pass, after, about(o.pass, setting, "gives no valid port to listen on", `write an address like "127.0.0.1:1338"; a port is at most 65535`))
		return
	}
	if host = strings.Trim(host, "[]"); host == "" || host == "::" {
		host = "0.0.0.0"
	} else if host == "localhost" {
		host = "127.0.0.1"
	}
	for _, other := range o.taken {
		if number != 0 && number == other.number && (host == other.host || host == "0.0.0.0" || other.host == "0.0.0.0") {
			finding := about(o.pass, setting, "is a port that the daemon uses already", "give each listener its own port")
			finding.Related = see(other.setting.Span(), "the other listener")
			exitsOnce(o.pass, after, finding)
			return
		}
	}
	o.taken = append(o.taken, openPort{host, number, setting})
}
