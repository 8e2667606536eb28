//go:build external && linux

package oracle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
)

// message is an encoded protocol buffer. The field numbers below are those of CRI's runtime/v1 API.
type message []byte

func (m message) with(field uint64, value message) message {
	const lengthDelimited = 2
	m = binary.AppendUvarint(bytes.Clone(m), field<<3|lengthDelimited)
	return append(binary.AppendUvarint(m, uint64(len(value))), value...)
}

func (m message) text(field uint64, value string) message { return m.with(field, message(value)) }

func (m message) number(field, value uint64) message {
	return binary.AppendUvarint(binary.AppendUvarint(bytes.Clone(m), field<<3), value)
}

// client makes the CRI calls that a kubelet would. gRPC is HTTP/2 with five bytes before each message.
type client struct{ http *http.Client }

func newClient() client {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", "/run/containerd/containerd.sock")
	}
	return client{&http.Client{Transport: &http.Transport{Protocols: &protocols, DialContext: dial}}}
}

func (c client) call(method string, request message) (message, error) {
	const prefix = 5
	body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(request))), request...)
	response, err := c.http.Post("http://containerd/runtime.v1."+method, "application/grpc", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil || len(reply) >= prefix {
		return reply[min(prefix, len(reply)):], err
	}
	status, _ := url.PathUnescape(cmp.Or(response.Trailer.Get("Grpc-Message"), response.Header.Get("Grpc-Message")))
	return nil, errors.New(status)
}

func (c client) pull(image string, sandbox message) error {
	request := message{}.with(1, message{}.text(1, image))
	if sandbox != nil {
		request = request.with(3, sandbox)
	}
	_, err := c.call("ImageService/PullImage", request)
	return err
}

// start goes through the calls that start a Pod. A reply that holds only an id, as its first field, serves as
// the beginning of the next request.
func (c client) start(pod Pod, number int) PodStart {
	const ofContainer, ofNode = 1, 2
	namespaces := message{}.number(2, ofContainer)
	if pod.HostNetwork {
		namespaces = namespaces.number(1, ofNode)
	}
	name := "pod" + strconv.Itoa(number)
	linux := message{}.text(1, "/pods").with(2, message{}.with(1, namespaces))
	sandbox := message{}.with(1, message{}.text(1, name).text(2, name).text(3, "default")).with(8, linux)
	sandboxID, err := c.call("RuntimeService/RunPodSandbox", message{}.with(1, sandbox).text(2, pod.Handler))
	if err != nil {
		return PodStart{"RunPodSandbox", err.Error()}
	}
	if err := c.pull(pod.Image, sandbox); err != nil {
		return PodStart{"PullImage", err.Error()}
	}
	container := message{}.with(1, message{}.text(1, "app")).with(2, message{}.text(1, pod.Image))
	container = container.with(15, message{}.with(2, message{}.with(3, namespaces)))
	if pod.Device != "" {
		container = container.with(17, message{}.text(1, pod.Device))
	}
	containerID, err := c.call("RuntimeService/CreateContainer", sandboxID.with(2, container).with(3, sandbox))
	if err != nil {
		return PodStart{"CreateContainer", err.Error()}
	}
	if _, err := c.call("RuntimeService/StartContainer", containerID); err != nil {
		return PodStart{"StartContainer", err.Error()}
	}
	return PodStart{}
}
