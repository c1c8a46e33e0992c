package harness

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"
)

// A Client sends requests as one user, with no rate limit. It is safe for
// concurrent use.
type Client struct {
	Config  *rest.Config
	Typed   *kubernetes.Clientset
	Dynamic *dynamic.DynamicClient

	http   *http.Client
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

func newClient(config *rest.Config) (c *Client, err error) {
	c = &Client{Config: rest.CopyConfig(config)}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.http, err = rest.HTTPClientFor(c.Config); err != nil {
		return nil, err
	}
	if c.Typed, err = kubernetes.NewForConfigAndClient(c.Config, c.http); err != nil {
		return nil, err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Typed.Discovery()))
	c.Dynamic, err = dynamic.NewForConfigAndClient(c.Config, c.http)
	return c, err
}

// As returns a client that admission sees as the given user. RBAC lets that
// user do anything from then on, so that admission alone decides.
func (s *Server) As(t testing.TB, user string, groups ...string) *Client {
	t.Helper()
	s.Create(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "harness-"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: user}},
	}).Admitted(t)
	s.AwaitAccess(t, user, authorizationv1.ResourceAttributes{Verb: "*", Group: "*", Resource: "*"})
	config := rest.CopyConfig(s.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	c, err := newClient(config)
	Must(t, err)
	return c
}

// AwaitAccess waits until the authorizer has seen a role that was just granted.
func (s *Server) AwaitAccess(t testing.TB, user string, access authorizationv1.ResourceAttributes) {
	t.Helper()
	Eventually(t, func() error {
		review, err := s.Typed.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &access},
		}, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return fmt.Errorf("%s may not %s %s", user, access.Verb, access.Resource)
		}
		return err
	})
}

// Namespace creates a namespace with a name of its own, and returns the name.
func (s *Server) Namespace(t testing.TB, labels map[string]string) string {
	t.Helper()
	return s.Create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: labels}}).Admitted(t).GetName()
}

// EnsureNamespaces creates those of the named namespaces that do not exist.
func (s *Server) EnsureNamespaces(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		reply := s.Create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if reply.Status.Reason != metav1.StatusReasonAlreadyExists {
			reply.Admitted(t)
		}
	}
}

// Object parses one object from YAML or JSON.
func Object(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	Must(t, yaml.Unmarshal([]byte(strings.TrimLeft(text, "\n")), object))
	return object
}
