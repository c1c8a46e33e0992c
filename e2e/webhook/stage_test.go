package webhook_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/registrytest"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

func TestMain(m *testing.M) { harness.Main(m) }

var alice, bob = webhooktest.Alice, webhooktest.Bob

// freeAddress is on loopback.
func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// A replica is one run of admitc serve.
type replica struct {
	*exec.Cmd
	status string // the URL of its probes and metrics
	kill   func()
}

// serve returns once the webhook is ready.
func serve(t testing.TB, args ...string) *replica {
	t.Helper()
	status := freeAddress(t)
	r := &replica{Cmd: harness.Command(t, slices.Concat(args, []string{"--metrics-listen", status})...), status: "http://" + status}
	r.Env = append(r.Env, "DOCKER_CONFIG="+t.TempDir())
	r.kill = harness.Background(t, r.Cmd)
	harness.Eventually(t, func() error {
		_, err := get(r.status + "/readyz")
		return err
	})
	return r
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// A stage is a webhook at a URL.
type stage struct {
	address      string
	certificates *webhooktest.Certificates
	registry     *registrytest.Registry
}

func newStage(t testing.TB, referrers bool) *stage {
	s := &stage{freeAddress(t), webhooktest.NewCertificates(t), registrytest.New(t, referrers)}
	s.certificates.Install(t, 0)
	return s
}

func (s *stage) compileArgs(t testing.TB, source string) []string {
	return []string{harness.File(t, "policy.yaml", source), "--webhook-url", "https://" + s.address, "--webhook-ca-file", s.certificates.CAFile}
}

// compile is for tests that call the webhook themselves, at the URL of its one rule.
func (s *stage) compile(t testing.TB, source string) (dir, url string) {
	dir = t.TempDir()
	harness.Admitc(t, append([]string{"compile", "-o", dir}, s.compileArgs(t, source)...)...).Want(t, 0)
	registration, err := os.ReadFile(filepath.Join(dir, "webhook.yaml"))
	harness.Must(t, err)
	return dir, string(regexp.MustCompile(`https://\S+`).Find(registration))
}

func (s *stage) serve(t testing.TB, bundle string, more ...string) *replica {
	t.Helper()
	return serve(t, append([]string{
		"serve", "--bundle", bundle, "--listen", s.address, "--insecure-registry", s.registry.Host,
		"--tls-cert-file", s.certificates.CertFile, "--tls-private-key-file", s.certificates.KeyFile,
	}, more...)...)
}

// install puts the source in force, with its webhook running.
func (s *stage) install(t testing.TB, server *harness.Server, source string, serveFlags ...string) *replica {
	t.Helper()
	return s.serve(t, server.Install(t, s.compileArgs(t, source)...), serveFlags...)
}

func (s *stage) image(repository, tag string, signers ...registrytest.Key) registrytest.Image {
	image := s.registry.Push(repository, tag)
	for _, key := range signers {
		s.registry.Attach(image, key.Bundle(image.Digest, nil))
	}
	return image
}

func pod(t testing.TB, image string) *unstructured.Unstructured {
	return harness.Object(t, webhooktest.Pod(image))
}

// wantCauses checks the members that a denial blames.
func wantCauses(t testing.TB, reply harness.Reply, members ...string) {
	t.Helper()
	var got []string
	if reply.Status.Details != nil {
		for _, cause := range reply.Status.Details.Causes {
			got = append(got, cause.Field)
		}
	}
	if !slices.EqualFunc(got, members, func(field, member string) bool { return field == "spec.policies."+member }) {
		t.Errorf("the causes are %v, want %v: %s", got, members, reply.Text())
	}
}
