package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// A Verdict is the server's answer, in the words of admitc check.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Warn  Verdict = "warn"  // admitted, with a policy's warning
	Deny  Verdict = "deny"  // refused by a policy, a webhook or Pod Security
	Error Verdict = "error" // refused for another reason: invalid, forbidden, webhook down
)

var (
	denial        = regexp.MustCompile(`denied (the )?request|violates PodSecurity`)
	policyWarning = regexp.MustCompile(`ValidatingAdmissionPolicy|violates? PodSecurity`)
)

// A Reply is the outcome of one request.
type Reply struct {
	Verdict  Verdict
	Message  string                     // of a refusal
	Status   metav1.Status              // of a refusal
	Warnings []string                   // all, also a webhook's and the server's own
	Object   *unstructured.Unstructured // as admitted
}

// Text is the message and the warnings together.
func (r Reply) Text() string { return r.Message + strings.Join(r.Warnings, "\n") }

// Want fails the test unless the reply has this verdict and all these texts.
func (r Reply) Want(t testing.TB, verdict Verdict, texts ...string) Reply {
	t.Helper()
	if r.Verdict != verdict {
		t.Errorf("verdict %s, want %s: %s", r.Verdict, verdict, r.Text())
		return r
	}
	for _, text := range texts {
		if !strings.Contains(r.Text(), text) {
			t.Errorf("the reply lacks %q: %s", text, r.Text())
		}
	}
	return r
}

// Admitted returns the resulting object, or ends the test if there is none.
func (r Reply) Admitted(t testing.TB) *unstructured.Unstructured {
	t.Helper()
	if r.Object == nil {
		t.Fatalf("the request was refused: %s", r.Message)
	}
	return r.Object
}

type request struct {
	method, namespace, subresource, contentType string
	query                                       url.Values
	body                                        []byte
}

// An Option changes a request.
type Option func(*request)

// Dry makes the request a dry run.
func Dry(r *request) { r.query.Set("dryRun", "All") }

// In sends a namespaced object to this namespace, whichever it names.
func In(namespace string) Option { return func(r *request) { r.namespace = namespace } }

// Sub aims the request at a subresource of the object, such as status.
func Sub(name string) Option { return func(r *request) { r.subresource = name } }

// Body sends JSON in place of the object, as scale and eviction need.
func Body(text string) Option { return func(r *request) { r.body = []byte(text) } }

// PatchType chooses another kind of patch than a JSON merge patch.
func PatchType(kind types.PatchType) Option {
	return func(r *request) {
		r.contentType = string(kind)
		r.query.Set("fieldManager", "harness")
	}
}

// Create creates an object, typed or unstructured.
func (c *Client) Create(t testing.TB, object runtime.Object, options ...Option) Reply {
	t.Helper()
	return c.send(t, request{method: http.MethodPost}, object, options)
}

// DryRun is Create without storing the object.
func (c *Client) DryRun(t testing.TB, object runtime.Object, options ...Option) Reply {
	t.Helper()
	return c.Create(t, object, append([]Option{Dry}, options...)...)
}

// Get reads the stored form of an object.
func (c *Client) Get(t testing.TB, object runtime.Object, options ...Option) Reply {
	t.Helper()
	return c.send(t, request{method: http.MethodGet, body: []byte{}}, object, options)
}

// Update replaces an object.
func (c *Client) Update(t testing.TB, object runtime.Object, options ...Option) Reply {
	t.Helper()
	return c.send(t, request{method: http.MethodPut}, object, options)
}

// Patch changes an object by a JSON merge patch, which may be written as YAML.
func (c *Client) Patch(t testing.TB, object runtime.Object, patch string, options ...Option) Reply {
	t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	Must(t, err)
	return c.send(t, request{method: http.MethodPatch, contentType: string(types.MergePatchType), body: body}, object, options)
}

// Delete deletes an object.
func (c *Client) Delete(t testing.TB, object runtime.Object, options ...Option) Reply {
	t.Helper()
	return c.send(t, request{method: http.MethodDelete, body: []byte{}}, object, options)
}

func (c *Client) send(t testing.TB, r request, from runtime.Object, options []Option) Reply {
	t.Helper()
	r.query = url.Values{}
	for _, option := range options {
		option(&r)
	}
	object := Unstructured(t, from)
	mapping := c.mapping(t, object)
	at := path.Join("/apis", object.GetAPIVersion())
	if mapping.Resource.Group == "" {
		at = path.Join("/api", object.GetAPIVersion())
	}
	if mapping.Scope == meta.RESTScopeNamespace {
		object.SetNamespace(cmp.Or(r.namespace, object.GetNamespace(), metav1.NamespaceDefault))
		at = path.Join(at, "namespaces", object.GetNamespace())
	}
	at = path.Join(at, mapping.Resource.Resource)
	if r.method != http.MethodPost || r.subresource != "" {
		at = path.Join(at, object.GetName(), r.subresource)
	}
	if r.body == nil {
		var err error
		r.body, err = object.MarshalJSON()
		Must(t, err)
	}
	target := url.URL{Path: at, RawQuery: r.query.Encode()}
	// Not the test's context, which is over by the time that clean-up runs.
	req, err := http.NewRequest(r.method, strings.TrimSuffix(c.Config.Host, "/")+target.String(), bytes.NewReader(r.body))
	Must(t, err)
	req.Header.Set("Content-Type", cmp.Or(r.contentType, runtime.ContentTypeJSON))
	reply, err := c.do(req)
	if err != nil {
		return Reply{Verdict: Error, Message: err.Error()}
	}
	return reply
}

func (c *Client) do(req *http.Request) (Reply, error) {
	response, err := c.http.Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Verdict: Allow}
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"])
	for _, w := range warnings {
		reply.Warnings = append(reply.Warnings, w.Text)
		if policyWarning.MatchString(w.Text) {
			reply.Verdict = Warn
		}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		reply.Object = &unstructured.Unstructured{}
		return reply, reply.Object.UnmarshalJSON(body)
	}
	if json.Unmarshal(body, &reply.Status) != nil {
		return Reply{}, fmt.Errorf("%s: %s", response.Status, body)
	}
	reply.Verdict, reply.Message = Error, reply.Status.Message
	if denial.MatchString(reply.Message) {
		reply.Verdict = Deny
	}
	return reply, nil
}

// mapping waits for the kind to be served, as its CRD may be brand new.
func (c *Client) mapping(t testing.TB, object *unstructured.Unstructured) (mapping *meta.RESTMapping) {
	t.Helper()
	kind := object.GroupVersionKind()
	Eventually(t, func() (err error) {
		if mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			c.mapper.Reset()
		}
		return err
	})
	return mapping
}

// Serves reports whether the server has the object's kind and version.
func (c *Client) Serves(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	_, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return err == nil
}

// Unstructured copies an object, and fills in the kind of a typed one.
func Unstructured(t testing.TB, from runtime.Object) *unstructured.Unstructured {
	t.Helper()
	data, err := json.Marshal(from)
	Must(t, err)
	object := &unstructured.Unstructured{}
	Must(t, utiljson.Unmarshal(data, &object.Object))
	if object.GetKind() == "" {
		kinds, _, err := scheme.Scheme.ObjectKinds(from)
		Must(t, err)
		object.SetGroupVersionKind(kinds[0])
	}
	return object
}
