package boot

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/merge"
)

// maxSocketPath is containerd's own limit on the path of a socket, in bytes.
const maxSocketPath = 104

func (r *Result) checkListeners() {
	r.checkSockets()
	ports := &openPorts{start: r}
	debug := r.Config.Get(keys.Debug, "address")
	if !path.IsAbs(debug.Text()) {
		ports.listen(debug, debug.Text(), "")
	}
	metrics := r.Config.Get(keys.Metrics, "address")
	ports.listen(metrics, metrics.Text(), "")
	tcp := r.Config.Get(keys.GRPCTCP, "address")
	switch {
	case !r.checkTCPCertificate():
	case !r.has(profile.HasServerPlugins):
		ports.listen(tcp, tcp.Text(), "")
	case !r.Config.Get(keys.CRI, "disable_tcp_service").Bool():
		ports.listen(tcp, tcp.Text(), keys.CRI)
	}
	if r.Config.Enabled() {
		r.checkStreamServer(ports)
	}
}

func (r *Result) checkStreamServer(ports *openPorts) {
	host, port := r.Config.Get(keys.CRI, "stream_server_address"), r.Config.Get(keys.CRI, "stream_server_port")
	if host == nil {
		return
	}
	_, err := netip.ParseAddr(host.Text())
	if err != nil && strings.ContainsAny(host.Text(), ":/ ") {
		const problem = "is not a valid host name or IP address"
		r.exitAfter(keys.CRI, about(Listener, host, problem, "put the port in stream_server_port"))
		return
	}
	ports.listen(port, "["+host.Text()+"]:"+port.Text(), keys.CRI)
}

func (r *Result) checkSockets() {
	grpc := r.Config.Socket()
	if grpc.Data() == "" {
		r.failPlugin(keys.GRPC, about(Listener, grpc, "leaves the daemon without a socket", "delete the line"))
	}
	ttrpc := r.Config.Get(keys.TTRPC, "address")
	grpcLimit := maxSocketPath
	if ttrpc.Text() == grpc.Text()+ttrpcSuffix && ttrpc.Span() == grpc.Span() {
		grpcLimit -= len(ttrpcSuffix)
	}
	// The daemon exits at the first socket that it cannot create.
	_ = r.checkSocket(grpc, grpcLimit) && r.checkSocket(ttrpc, maxSocketPath) &&
		r.checkSocket(r.Config.Get(keys.Debug, "address"), maxSocketPath)

	nri := r.Config.Get("io.containerd.nri.v1.nri")
	socket := nri.Get("socket_path")
	listens := !nri.Get("disable").Bool() && !nri.Get("disable_connections").Bool()
	if listens && r.blocksDir(socket, path.Dir(socket.Text())) {
		r.exitAfter(keys.CRI, about(Listener, socket, belowFile, belowFileHelp))
	}
}

const (
	// ttrpcSuffix makes the ttrpc address of the gRPC address, unless the config sets one.
	ttrpcSuffix = ".ttrpc"

	belowFile     = "lies below a file"
	belowFileHelp = "name a path in a directory"
)

// checkSocket reports whether a socket can be created.
func (r *Result) checkSocket(socket *merge.Value, limit int) bool {
	switch {
	case !path.IsAbs(socket.Text()):
		return true
	case len(socket.Text()) > limit:
		help := fmt.Sprintf("name a path of at most %d bytes", limit)
		if limit < maxSocketPath {
			help += fmt.Sprintf("; containerd appends %q for a second socket", ttrpcSuffix)
		}
		r.exit(about(Listener, socket, "is too long for a socket", help))
		return false
	case r.blocksDir(socket, path.Dir(socket.Text())):
		r.exit(about(Listener, socket, belowFile, belowFileHelp))
		return false
	default:
		return true
	}
}

// checkTCPCertificate reports whether the TCP listener gets as far as listening.
func (r *Result) checkTCPCertificate() bool {
	cert, isPlugin := r.Config.Get(keys.GRPCTCP, "tls_cert"), r.has(profile.HasServerPlugins)
	if cert.Text() == "" || isPlugin && r.Config.Get(keys.GRPCTCP, "address").Text() == "" {
		return true
	}
	file := r.openPair(cert, r.Config.Get(keys.GRPCTCP, "tls_key"))
	ca := r.Config.Get(keys.GRPCTCP, "tls_ca")
	if ca.Text() != "" && !file.fails() {
		file = r.open(ca, nil)
	}
	switch {
	case !file.fails():
	case isPlugin:
		r.failPlugin(keys.GRPCTCP, file.failure(Listener, pemHelp))
	default:
		r.exit(file.failure(Listener, pemHelp))
	}
	return file.problem == ""
}

// openPorts are the TCP listeners so far.
type openPorts struct {
	start *Result
	taken []openPort
}

type openPort struct {
	host   string
	number uint64
	value  *merge.Value
}

const everyHost = "0.0.0.0"

func (p openPort) clashes(other openPort) bool {
	sameHost := p.host == other.host || p.host == everyHost || other.host == everyHost
	return p.number != 0 && p.number == other.number && sameHost
}

// listen checks the address that a value gives. after is the plugin that must load first, if any.
func (o *openPorts) listen(value *merge.Value, address, after string) {
	if address == "" || value == nil {
		return
	}
	port, valid := parseListener(address)
	if !valid {
		const help = `write an address like "127.0.0.1:1338"; a port is at most 65535`
		o.start.exitAfter(after, about(Listener, value, "gives no valid port to listen on", help))
		return
	}
	for _, other := range o.taken {
		if port.clashes(other) {
			const help = "give each listener its own port"
			failure := about(Listener, value, "is a port that the daemon uses already", help)
			failure.Related = see(other.value.Span(), "the other listener")
			o.start.exitAfter(after, failure)
			return
		}
	}
	port.value = value
	o.taken = append(o.taken, port)
}

func parseListener(address string) (openPort, bool) {
	host, port := registry.SplitPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	validHost := host != address && (strings.HasPrefix(host, "[") || !strings.ContainsAny(host, ":/"))
	validPort := err == nil || port == "" || port == "http" || port == "https"
	host = strings.Trim(host, "[]")
	aliases := map[string]string{"": everyHost, "::": everyHost, "localhost": "127.0.0.1"}
	return openPort{host: cmp.Or(aliases[host], host), number: number}, validHost && validPort
}

// checkStatsPeriods covers the tickers that CRI starts once it has loaded.
func (r *Result) checkStatsPeriods() {
	const problem, help = "is not positive, which makes it panic", "write a period above zero, or delete the line"
	seconds := r.Config.Get(keys.Images, "stats_collect_period")
	if seconds != nil && seconds.Int() <= 0 && r.has(profile.PanicsOnImageStatsPeriod) {
		r.exitAfter(r.criPart(keys.Images), about(StatsPeriod, seconds, problem, help))
	}
	period := r.Config.Get(keys.Runtime, "stats_collect_period")
	parsed, err := time.ParseDuration(period.Text())
	if err == nil && parsed <= 0 {
		r.exitAfter(keys.CRI, about(StatsPeriod, period, problem, help))
	}
}
