package audit_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/admitc/admitc/e2e/harness"
)

// proxy stands before the server, and lets intercept answer in its place.
func proxy(t *testing.T, s *harness.Server, intercept func(http.ResponseWriter, *http.Request) bool) *rest.Config {
	target, err := url.Parse(s.Config.Host)
	harness.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(s.Config)
	harness.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

// failSecondPage refuses every page of Pods but the first.
func failSecondPage(code int, reason string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/pods") || !r.URL.Query().Has("continue") {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q, "message": "no"}`, code, reason)
		return true
	}
}

func TestGapsAreNamedInEveryFormat(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	s.Create(t, deployment(ns, "web", 1)).Admitted(t)
	s.Create(t, pod(ns, "a")).Admitted(t)
	s.Create(t, pod(ns, "b")).Admitted(t)

	s.Kubectl(t, "create", "clusterrole", "no-pods", "--verb=get,list",
		"--resource=namespaces,services,replicationcontrollers,daemonsets,deployments,replicasets,statefulsets,cronjobs,jobs").Want(t, 0)
	s.Kubectl(t, "create", "clusterrolebinding", "no-pods", "--clusterrole=no-pods", "--user=limited").Want(t, 0)
	s.AwaitAccess(t, "limited", authorizationv1.ResourceAttributes{Verb: "list", Resource: "services"})
	limited, err := clientcmd.BuildConfigFromFlags("", s.KubeconfigFor(t, "limited"))
	harness.Must(t, err)

	hangUp := func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }
	for name, test := range map[string]struct {
		config *rest.Config
		gap    string
		rest   []string
	}{
		"unreachable": {&rest.Config{Host: strings.Replace(proxy(t, s, hangUp).Host, "http:", "https:", 1)}, "could not be reached", nil},
		"forbidden":   {limited, "pods is forbidden", []string{"Deployment web allow"}},
		"expired":     {proxy(t, s, failSecondPage(410, "Expired")), "continue token expired", []string{"Deployment web allow", "Pod a allow"}},
		"throttled":   {proxy(t, s, failSecondPage(429, "TooManyRequests")), "throttled", []string{"Deployment web allow", "Pod a allow"}},
	} {
		t.Run(name, func(t *testing.T) {
			file := kubeconfig(t, map[string]*rest.Config{"sound": s.Config, "faulty": test.config})
			args := []string{"--kubeconfig", file, "--all-contexts", "-n", ns, "--chunk-size=1", "-p", safeguards(t, "Warn", "")}
			r := auditJSON(t, 2, args...)
			r.want(t, "sound", "Deployment web allow", "Pod a allow", "Pod b allow")
			r.want(t, "faulty", test.rest...)
			if len(r.Gaps) != 1 || r.Gaps[0].Cluster != "faulty" {
				t.Errorf("gaps: %v", r.Gaps)
			}
			for _, format := range formats {
				out := harness.Admitc(t, append([]string{"audit", "--format", format}, args...)...).Want(t, 2)
				if !strings.Contains(strings.Join(strings.Fields(out.Stdout), " "), test.gap) {
					t.Errorf("%s does not say %q", format, test.gap)
				}
			}
		})
	}
}

func TestSilentClusterTimesOut(t *testing.T) {
	s := harness.Shared(t)
	silent := proxy(t, s, func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	r := auditJSON(t, 2, "--kubeconfig", kubeconfig(t, map[string]*rest.Config{"silent": silent}), "--context=silent", "--context=typo",
		"--request-timeout=200ms", "-p", safeguards(t, "Warn", ""))
	if len(r.Gaps) != 2 || r.Gaps[0].Cluster != "silent" || !strings.Contains(r.Gaps[1].Reason, "typo") {
		t.Errorf("gaps: %v", r.Gaps)
	}
}

func TestCredentialPlugin(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	s.Create(t, pod(ns, "web")).Admitted(t)
	const version = "client.authentication.k8s.io/v1"
	credential := fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"clientCertificateData": %q, "clientKeyData": %q}}`,
		version, s.Config.CertData, s.Config.KeyData)
	config := rest.AnonymousClientConfig(s.Config)
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: version, Command: "cat", Args: []string{harness.File(t, "credential", credential)}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	auditJSON(t, 0, "--kubeconfig", kubeconfig(t, map[string]*rest.Config{"plugin": config}), "--context=plugin", "-n", ns,
		"-p", safeguards(t, "Warn", "")).want(t, "plugin", "Pod web allow")
}
