// Package registrytest runs an image registry on loopback for tests, and signs
// its images the way cosign does.
package registrytest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// A Registry speaks plain HTTP, and logs what it is asked.
type Registry struct {
	Host string
	t    testing.TB

	handler   http.Handler
	mu        sync.Mutex
	requests  []string
	intercept Interceptor
}

// An Interceptor sees a request first, and reports whether it has answered it.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// New starts a registry, with or without the referrers API.
func New(t testing.TB, referrers bool) *Registry {
	r := &Registry{t: t, handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(referrers))}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, request.Method+" "+request.URL.Path)
	intercept := r.intercept
	r.mu.Unlock()
	if intercept == nil || !intercept(w, request) {
		r.handler.ServeHTTP(w, request)
	}
}

// Intercept replaces the Interceptor. Nil removes it.
func (r *Registry) Intercept(intercept Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Secret is in the body of every failure, and must reach no requester.
const Secret = "words-of-the-registry"

// Failing answers with a status wherever the path contains part.
func Failing(status int, part string) Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Path, part) {
			return false
		}
		http.Error(w, `{"errors": [{"code": "UNKNOWN", "message": "`+Secret+`"}]}`, status)
		return true
	}
}

// Hanging never answers.
func Hanging(_ http.ResponseWriter, request *http.Request) bool {
	<-request.Context().Done()
	return true
}

// Dropping closes the connection.
func Dropping(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

// Requests returns the log since the last call.
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := slices.Clone(r.requests)
	r.requests = nil
	return requests
}

// An Image is one that has been pushed.
type Image struct {
	Repository string // with the registry's host
	Tag        string
	Digest     string
}

// Tagged names the image by its tag.
func (i Image) Tagged() string { return i.Repository + ":" + i.Tag }

// Pinned names the image by its digest.
func (i Image) Pinned() string { return i.Repository + "@" + i.Digest }

// Push puts a new image under a tag, moving the tag if it exists.
func (r *Registry) Push(repository, tag string) Image {
	image := must(random.Image(64, 1))
	pushed := Image{r.Host + "/" + repository, tag, must(image.Digest()).String()}
	r.put(pushed.Tagged(), image)
	return pushed
}

// PushIndex is Push, of an index of two images.
func (r *Registry) PushIndex(repository, tag string) Image {
	index := must(random.Index(64, 1, 2))
	pushed := Image{r.Host + "/" + repository, tag, must(index.Digest()).String()}
	r.put(pushed.Tagged(), index)
	return pushed
}

func (r *Registry) put(reference string, content remote.Taggable) {
	r.t.Helper()
	if err := remote.Push(must(name.ParseReference(reference)), content); err != nil {
		r.t.Fatal(err)
	}
}

// must is for steps that fail only if the fixture itself is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
