package webhook_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/e2e/stage"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

type traces struct {
	collector.UnimplementedTraceServiceServer
	received chan string
}

func (c traces) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.received <- request.String()
	return &collector.ExportTraceServiceResponse{}, nil
}

func TestAPrivateRegistryAndACollector(t *testing.T) {
	s := stage.New(t, true)
	s.Image("app", "latest", alice, bob)
	private := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "robot" || password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.Registry.ServeHTTP(w, r)
	}))
	defer private.Close()
	host := private.Listener.Addr().String()
	ca := harness.File(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})))
	login := harness.File(t, "config.json", fmt.Sprintf(`{"auths": {%q: {"username": "robot", "password": "right"}}}`, host))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	spans, otlp := traces{received: make(chan string, 10)}, grpc.NewServer()
	collector.RegisterTraceServiceServer(otlp, spans)
	go func() { _ = otlp.Serve(listener) }() // until it is stopped
	defer otlp.Stop()

	dir, url := s.Compile(t, webhooktest.Group("signed", webhooktest.LatestNeedsBoth, ""))
	webhook := s.Serve(t, dir, "--registry", host+"="+ca, "--docker-config", filepath.Dir(login), "--otlp-endpoint", "http://"+listener.Addr().String())
	response, err := s.Certificates.Client(false).Post(url, "application/json", bytes.NewReader(webhooktest.Review("Pod", webhooktest.Pod(host+"/app"))))
	harness.Must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !bytes.Contains(body, []byte(`"allowed":true`)) {
		t.Errorf("got %s", body)
	}

	harness.Must(t, webhook.Process.Signal(syscall.SIGTERM))
	_, err = webhook.Process.Wait()
	harness.Must(t, err)
	var exported string
	for len(spans.received) > 0 {
		exported += <-spans.received
	}
	if !strings.Contains(exported, "member signed_by_bob") {
		t.Errorf("the collector got %q", exported)
	}
}
