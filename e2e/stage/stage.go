// Package stage runs admitc serve on loopback, with certificates and a registry.
package stage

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

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/registrytest"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

// FreeAddress is on loopback.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// A Replica is one run of admitc serve.
type Replica struct {
	*exec.Cmd
	Status string // the URL of its probes and metrics
	Kill   func()
}

// Serve returns once the webhook is ready.
func Serve(t testing.TB, args ...string) *Replica {
	t.Helper()
	status := FreeAddress(t)
	r := &Replica{Cmd: harness.Command(t, slices.Concat(args, []string{"--metrics-listen", status})...), Status: "http://" + status}
	r.Env = append(r.Env, "DOCKER_CONFIG="+t.TempDir())
	r.Kill = harness.Background(t, r.Cmd)
	harness.Eventually(t, func() error {
		_, err := Get(r.Status + "/readyz")
		return err
	})
	return r
}

// Get fetches a page, and fails unless its status is 200.
func Get(url string) (string, error) {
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

// A Stage is a webhook at a URL.
type Stage struct {
	Address      string
	Certificates *webhooktest.Certificates
	Registry     *registrytest.Registry
}

// New starts its registry, with or without the referrers API.
func New(t testing.TB, referrers bool) *Stage {
	s := &Stage{FreeAddress(t), webhooktest.NewCertificates(t), registrytest.New(t, referrers)}
	s.Certificates.Install(t, 0)
	return s
}

// CompileArgs compile a source for this webhook.
func (s *Stage) CompileArgs(t testing.TB, source string) []string {
	return []string{harness.File(t, "policy.yaml", source), "--webhook-url", "https://" + s.Address, "--webhook-ca-file", s.Certificates.CAFile}
}

// Compile is for tests that call the webhook themselves, at the URL of its first rule.
func (s *Stage) Compile(t testing.TB, source string) (dir, url string) {
	dir = t.TempDir()
	harness.Admitc(t, append([]string{"compile", "-o", dir}, s.CompileArgs(t, source)...)...).Want(t, 0)
	registration, err := os.ReadFile(filepath.Join(dir, "webhook.yaml"))
	harness.Must(t, err)
	return dir, string(regexp.MustCompile(`https://\S+`).Find(registration))
}

// Serve runs a bundle at the URL.
func (s *Stage) Serve(t testing.TB, bundle string, more ...string) *Replica {
	t.Helper()
	return Serve(t, append([]string{
		"serve", "--bundle", bundle, "--listen", s.Address, "--insecure-registry", s.Registry.Host,
		"--tls-cert-file", s.Certificates.CertFile, "--tls-private-key-file", s.Certificates.KeyFile,
	}, more...)...)
}

// Install puts the source in force, with its webhook running.
func (s *Stage) Install(t testing.TB, server *harness.Server, source string, serveFlags ...string) *Replica {
	t.Helper()
	return s.Serve(t, server.Install(t, s.CompileArgs(t, source)...), serveFlags...)
}

// Image pushes and signs one.
func (s *Stage) Image(repository, tag string, signers ...registrytest.Key) registrytest.Image {
	image := s.Registry.Push(repository, tag)
	for _, key := range signers {
		s.Registry.Attach(image, key.Bundle(image.Digest, nil))
	}
	return image
}
