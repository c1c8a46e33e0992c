package webhook_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/e2e/stage"
	"github.com/admitc/admitc/internal/testkit/registrytest"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

// A cosign is the real program, which can reach nothing but loopback.
type cosign struct {
	path, dir string
	env       []string
	offline   []string // the flags that keep it from the public Sigstore
}

func newCosign(t *testing.T, version, dir string) *cosign {
	c := &cosign{path: filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "../../cosign", version, "bin/cosign"), dir: dir}
	if _, err := os.Stat(c.path); err != nil {
		t.Skipf("cosign %s is not beside the API servers; run e2e/install-servers", version)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("cosign tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	c.env = []string{"HOME=" + dir, "COSIGN_PASSWORD=", "HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL}
	c.offline = []string{"--tlog-upload=false"}
	if version >= "3" {
		c.offline = []string{
			"--signing-config", harness.File(t, "config.json", `{"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json"}`),
			"--trusted-root", harness.File(t, "root.json", `{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`),
		}
	}
	return c
}

func (c *cosign) run(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command(c.path, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	harness.Run(t, cmd).Want(t, 0)
}

func (c *cosign) newKey(t *testing.T, signer string) (public string) {
	c.run(t, "generate-key-pair", "--output-key-prefix", signer)
	text, err := os.ReadFile(filepath.Join(c.dir, signer+".pub"))
	harness.Must(t, err)
	return string(text)
}

func (c *cosign) sign(t *testing.T, image registrytest.Image, signers ...string) registrytest.Image {
	t.Helper()
	for _, signer := range signers {
		c.run(t, slices.Concat([]string{"sign", "--key", signer + ".key", "-a", "env=prod"}, c.offline, []string{image.Pinned()})...)
	}
	return image
}

func (c *cosign) attest(t *testing.T, image registrytest.Image, signers ...string) registrytest.Image {
	t.Helper()
	for _, signer := range signers {
		c.run(t, slices.Concat([]string{"attest", "--key", signer + ".key", "--predicate", harness.File(t, "claim.json", "{}")}, c.offline, []string{image.Pinned()})...)
	}
	return image
}

// copySignatures stores what is attached to one image as another's, in either format.
func copySignatures(t *testing.T, r *registrytest.Registry, from, to registrytest.Image) {
	subject, err := name.NewDigest(from.Pinned())
	harness.Must(t, err)
	references := []name.Reference{subject.Tag(strings.Replace(from.Digest, ":", "-", 1) + ".sig")}
	referrers, err := remote.Referrers(subject)
	harness.Must(t, err)
	index, err := referrers.IndexManifest()
	harness.Must(t, err)
	for _, referrer := range index.Manifests {
		references = append(references, subject.Digest(referrer.Digest.String()))
	}
	copied := 0
	for _, reference := range references {
		image, err := remote.Image(reference)
		if err != nil {
			continue // not in this format
		}
		manifest, err := image.Manifest()
		harness.Must(t, err)
		for _, layer := range manifest.Layers {
			r.Attach(to, registrytest.Layer{MediaType: layer.MediaType, Content: blob(t, from, layer), Annotations: layer.Annotations})
			copied++
		}
	}
	if copied != 2 {
		t.Fatalf("copied %d signatures", copied)
	}
}

func blob(t *testing.T, image registrytest.Image, layer v1.Descriptor) []byte {
	host, repository, _ := strings.Cut(image.Repository, "/")
	content, err := stage.Get(fmt.Sprintf("http://%s/v2/%s/blobs/%s", host, repository, layer.Digest))
	harness.Must(t, err)
	return []byte(content)
}

func TestImagesSignedByCosign(t *testing.T) {
	server, dir := harness.Shared(t), t.TempDir()
	in := harness.In(server.Namespace(t, nil))
	keys := newCosign(t, "2.6.0", dir)
	keys.newKey(t, "mallory")
	source := webhooktest.SignedGroup("signed", webhooktest.LatestNeedsBoth, keys.newKey(t, "alice"), keys.newKey(t, "bob"), "")
	s, withReferrers := stage.New(t, false), registrytest.New(t, true)
	s.Install(t, server, strings.ReplaceAll(source, `image: "*",`, `image: "*", annotations: {env: prod},`), "--insecure-registry", withReferrers.Host)

	t.Run("each in its other storage", func(t *testing.T) {
		older, newer, image := newCosign(t, "2.6.0", dir), newCosign(t, "3.0.4", dir), withReferrers.Push("app", "latest")
		older.env, older.offline = append(older.env, "COSIGN_EXPERIMENTAL=1"), append(older.offline, "--registry-referrers-mode=oci-1-1")
		newer.offline = []string{"--new-bundle-format=false", "--tlog-upload=false", "--use-signing-config=false"}
		server.DryRun(t, pod(t, newer.sign(t, older.sign(t, image, "alice"), "bob").Tagged()), in).Want(t, harness.Allow)
	})
	for _, test := range []struct {
		name, version string
		registry      *registrytest.Registry
	}{
		{"legacy", "2.6.0", withReferrers},
		{"bundle by referrers", "3.0.4", withReferrers},
		{"bundle by tag", "3.0.4", s.Registry},
	} {
		t.Run(test.name, func(t *testing.T) {
			c, r := newCosign(t, test.version, dir), test.registry
			expect := func(image registrytest.Image, lacking string) {
				t.Helper()
				if reply := server.DryRun(t, pod(t, image.Tagged()), in); lacking == "" {
					reply.Want(t, harness.Allow)
				} else {
					wantCauses(t, reply.Want(t, harness.Deny, webhooktest.SignedMessage), "reject_latest", "signed_by_"+lacking)
					if strings.Contains(reply.Message, "could not be decided") {
						t.Error(reply.Message)
					}
				}
			}
			both := c.sign(t, r.PushIndex("app", "latest"), "alice", "bob")
			expect(both, "")
			moved := r.Push("app", "latest")
			expect(moved, "alice")
			expect(c.sign(t, r.Push("app", "latest"), "alice"), "bob")
			expect(c.sign(t, r.Push("app", "latest"), "mallory"), "alice")
			expect(c.attest(t, r.Push("app", "latest"), "alice"), "alice")
			forged := r.Push("app", "latest")
			copySignatures(t, r, both, forged)
			expect(forged, "alice")
		})
	}
}
