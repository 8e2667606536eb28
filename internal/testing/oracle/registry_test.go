//go:build external && linux

package oracle

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing/fstest"
	"time"
)

// The repositories that show who is asked. Any other name is a whole image.
const (
	// absentImage asks for credentials, and then has no tag.
	absentImage = "absent"
	// hollowImage has a tag, and no content.
	hollowImage = "hollow"
)

// Asked is a host that got a request.
type Asked struct {
	// URL ends where the repository's name begins.
	URL     string
	HasAuth bool
}

// registry answers for every host, over TLS and plain HTTP alike.
type registry struct {
	manifest []byte
	blobs    map[string][]byte

	mutex sync.Mutex
	// seen has the hosts by method and repository.
	seen map[string][]Asked
}

// KeyPair returns a self-signed certificate for some hosts, and its key, in PEM form.
func KeyPair(hosts ...string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		DNSNames: hosts, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), errors.Join(signErr, err)
}

// serveRegistry listens on ports 80, 443 and 5000 of the node's loopback address, and has the node trust it.
func serveRegistry(hosts []string) (*registry, error) {
	certificate, key, err := KeyPair(hosts...)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	r := &registry{blobs: map[string][]byte{}, seen: map[string][]Asked{}}
	for _, port := range []string{"80", "443", "5000"} {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return nil, err
		}
		go func() { _ = http.Serve(sniffer{listener, &tls.Config{Certificates: []tls.Certificate{pair}}}, r) }()
	}
	return r, errors.Join(r.addImage(), create("/etc/ssl/certs/ca-certificates.crt", &fstest.MapFile{Data: certificate}))
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (r *registry) addImage() error {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err := errors.Join(archive.AddFS(fstest.MapFS{"pause": {Data: pauseProgram(), Mode: 0o755}}), archive.Close())
	describe := func(kind string, data []byte) string {
		r.blobs[digestOf(data)] = data
		return fmt.Sprintf(`{"mediaType": "application/vnd.oci.image.%s", "digest": %q, "size": %d}`, kind, digestOf(data),
			len(data))
	}
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": "amd64", "config": {"Cmd": ["/pause"]},
		"rootfs": {"type": "layers", "diff_ids": [%q]}}`, digestOf(layer.Bytes()))
	r.manifest = fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		manifestType, describe("config.v1+json", config), describe("layer.v1.tar", layer.Bytes()))
	return err
}

const manifestType = "application/vnd.oci.image.manifest.v1+json"

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	kindPath, reference := path.Split(request.URL.Path)
	repositoryPath, kind := path.Split(path.Clean(kindPath))
	prefix, repository := path.Split(path.Clean(repositoryPath))
	prefix = strings.TrimSuffix(strings.TrimSuffix(prefix, "/"), "/library")
	_, _, hasAuth := request.BasicAuth()
	scheme := "http://"
	if request.TLS != nil {
		scheme = "https://"
	}
	r.record(request.Method+repository, Asked{scheme + request.Host + prefix, hasAuth})

	body := r.blobs[reference]
	if kind == "manifests" {
		body = r.manifest
		w.Header().Set("Content-Type", manifestType)
	}
	// An API lies under some path with one /v2 at most, and docker.io is a website.
	isAPI := prefix != "" && strings.Count(prefix+"/", "/v2/") <= 1 && request.Host != "docker.io"
	switch {
	case repository == absentImage && !hasAuth:
		w.Header().Set("WWW-Authenticate", `Basic realm="oracle"`)
		w.WriteHeader(http.StatusUnauthorized)
	case repository == hollowImage && request.Method == http.MethodHead:
		w.Header().Set("Docker-Content-Digest", digestOf([]byte(hollowImage)))
		w.Header().Set("Content-Length", strconv.Itoa(len(hollowImage)))
	case repository == absentImage, repository == hollowImage, body == nil, !isAPI:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Docker-Content-Digest", digestOf(body))
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}
}

// record keeps each host once, in the order of its first request.
func (r *registry) record(what string, host Asked) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at := slices.IndexFunc(r.seen[what], func(known Asked) bool { return known.URL == host.URL })
	if at < 0 {
		r.seen[what] = append(r.seen[what], host)
	} else if host.HasAuth {
		r.seen[what][at].HasAuth = true
	}
}

// asked returns the hosts that got a request for a repository, and forgets all requests.
func (r *registry) asked(method, repository string) []Asked {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	hosts := r.seen[method+repository]
	clear(r.seen)
	return hosts
}

// sniffer serves TLS on the connections that begin with a handshake.
type sniffer struct {
	net.Listener

	config *tls.Config
}

type bufferedConn struct {
	net.Conn

	reader io.Reader
}

func (c bufferedConn) Read(into []byte) (int, error) { return c.reader.Read(into) }

func (s sniffer) Accept() (net.Conn, error) {
	const handshake = 0x16
	raw, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(raw)
	conn := bufferedConn{raw, reader}
	if first, _ := reader.Peek(1); len(first) == 1 && first[0] == handshake {
		return tls.Server(conn, s.config), nil
	}
	return conn, nil
}
