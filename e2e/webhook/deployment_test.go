package webhook_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/e2e/stage"
)

const (
	webhookNamespace = "admitc-system"
	webhookName      = "admitc-webhook"
	webhookUser      = "system:serviceaccount:" + webhookNamespace + ":" + webhookName
)

// A deployment runs a bundle's runtime stage where there is no kubelet and no
// cluster network. It starts the Deployment's command as its service account,
// and stands in for the Service with a proxy on loopback.
type deployment struct {
	server     *harness.Server
	kubeconfig string
	port       string
	backend    atomic.Pointer[string]
	replica    *stage.Replica
}

func newDeployment(t *testing.T, server *harness.Server) *deployment {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	d := &deployment{server: server, kubeconfig: server.KubeconfigFor(t, webhookUser)}
	_, d.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			go d.forward(in)
		}
	}()
	return d
}

func (d *deployment) forward(in net.Conn) {
	defer in.Close()
	backend := d.backend.Load()
	if backend == nil {
		return
	}
	out, err := net.Dial("tcp", *backend)
	if err != nil {
		return
	}
	defer out.Close()
	go func() { _, _ = io.Copy(out, in) }()
	_, _ = io.Copy(in, out)
}

// compile makes the bundle, and leads its Service to the proxy.
func (d *deployment) compile(t *testing.T, source string) string {
	dir := d.server.Compile(t, harness.File(t, "policy.yaml", source), "--webhook-image", "registry.example.com/admitc:1.0")
	replace := func(file, old, new string) {
		text, err := os.ReadFile(filepath.Join(dir, file))
		if harness.Must(t, err); !strings.Contains(string(text), old) {
			t.Fatalf("%s has no %q", file, old)
		}
		harness.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(string(text), old, new)), 0o600))
	}
	replace("runtime/webhook.yaml", "\nspec:\n  ports:\n", "\nspec:\n  type: ExternalName\n  externalName: localhost\n  ports:\n")
	replace("webhook.yaml", "port: 443\n", "port: "+d.port+"\n")
	return dir
}

// rollOut applies the runtime stage, and replaces the replica once a new one is ready.
func (d *deployment) rollOut(t *testing.T, dir string, applyFlags ...string) *appsv1.Deployment {
	t.Helper()
	d.server.Kubectl(t, append([]string{"apply", "-k", filepath.Join(dir, "runtime")}, applyFlags...)...).Want(t, 0)
	d.server.AwaitAccess(t, webhookUser, authorizationv1.ResourceAttributes{Verb: "get", Resource: "secrets", Namespace: webhookNamespace, Name: webhookName})
	stored, err := d.server.Typed.AppsV1().Deployments(webhookNamespace).Get(t.Context(), webhookName, metav1.GetOptions{})
	harness.Must(t, err)
	spec, rules := stored.Spec.Template.Spec, t.TempDir()
	for _, source := range spec.Volumes[0].Projected.Sources {
		configMap, err := d.server.Typed.CoreV1().ConfigMaps(webhookNamespace).Get(t.Context(), source.ConfigMap.Name, metav1.GetOptions{})
		harness.Must(t, err)
		for name, text := range configMap.Data {
			harness.Must(t, os.WriteFile(filepath.Join(rules, name), []byte(text), 0o600))
		}
	}
	address, old := stage.FreeAddress(t), d.replica
	d.replica = stage.Serve(t, slices.Concat(spec.Containers[0].Args,
		[]string{"--bundle", rules, "--listen", address, "--kubeconfig", d.kubeconfig, "--shutdown-delay", "1s", "--log-level", "warn"})...)
	d.backend.Store(&address)
	if old != nil {
		harness.Must(t, old.Process.Signal(syscall.SIGTERM))
		if state, err := old.Process.Wait(); err != nil || !state.Success() {
			t.Errorf("the old replica ended with %v, %v", state, err)
		}
	}
	return stored
}
