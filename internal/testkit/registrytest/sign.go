package registrytest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// The layer types of cosign's two formats.
const (
	LegacyType = "application/vnd.dev.cosign.simplesigning.v1+json"
	BundleType = "application/vnd.dev.sigstore.bundle.v0.3+json"
)

type object = map[string]any

// A Key signs.
type Key struct{ crypto.Signer }

// NewKey makes a key like those of cosign.
func NewKey() Key { return Key{must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))} }

// PEM is the public key.
func (k Key) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(k.Public()))}))
}

// Signature signs a message, hashed with SHA-256.
func (k Key) Signature(message []byte) []byte {
	sum := sha256.Sum256(message)
	return must(k.Sign(rand.Reader, sum[:], crypto.SHA256))
}

// A Layer is a signature as a registry stores it.
type Layer struct {
	MediaType   types.MediaType
	Content     []byte
	Annotations map[string]string
}

// Legacy signs a digest in the format of cosign 2.
func (k Key) Legacy(digest string, annotations map[string]string) Layer {
	payload := must(json.Marshal(object{
		"critical": object{"type": "cosign container image signature", "image": object{"docker-manifest-digest": digest}},
		"optional": annotations,
	}))
	return Layer{LegacyType, payload, map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(k.Signature(payload))}}
}

// Bundle signs a digest in the format of cosign 3.
func (k Key) Bundle(digest string, annotations map[string]string) Layer {
	return k.Statement("https://sigstore.dev/cosign/sign/v1", digest, annotations)
}

// Statement signs any claim about a digest, as `cosign attest` does.
func (k Key) Statement(predicateType, digest string, annotations map[string]string) Layer {
	const payloadType = "application/vnd.in-toto+json"
	payload := must(json.Marshal(object{
		"_type": "https://in-toto.io/Statement/v1", "predicateType": predicateType, "predicate": object{},
		"subject": []object{{"digest": object{"sha256": strings.TrimPrefix(digest, "sha256:")}, "annotations": annotations}},
	}))
	signature := k.Signature(fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload))
	return Layer{MediaType: BundleType, Content: must(json.Marshal(object{
		"mediaType":            BundleType,
		"verificationMaterial": object{"publicKey": object{"hint": "key"}},
		"dsseEnvelope":         object{"payloadType": payloadType, "payload": payload, "signatures": []object{{"sig": signature}}},
	}))}
}

// Attach stores signatures where cosign puts those of their format.
func (r *Registry) Attach(image Image, layers ...Layer) {
	for _, layer := range layers {
		if layer.MediaType != LegacyType {
			r.Refer(image, layer)
			continue
		}
		tag := image.Repository + ":" + strings.Replace(image.Digest, ":", "-", 1) + ".sig"
		earlier, err := remote.Image(must(name.ParseReference(tag)))
		if err != nil {
			earlier = empty.Image
		}
		r.put(tag, layer.appendTo(earlier))
	}
}

// Refer stores a signature as a referrer, whose artifact type says nothing.
func (r *Registry) Refer(image Image, layer Layer) {
	subject := must(remote.Head(must(name.ParseReference(image.Pinned()))))
	manifest := mutate.ConfigMediaType(mutate.MediaType(layer.appendTo(empty.Image), types.OCIManifestSchema1), "application/vnd.oci.empty.v1+json")
	referrer := mutate.Subject(manifest, *subject).(v1.Image)
	r.put(image.Repository+"@"+must(referrer.Digest()).String(), referrer)
}

func (l Layer) appendTo(image v1.Image) v1.Image {
	return must(mutate.Append(image, mutate.Addendum{Layer: static.NewLayer(l.Content, l.MediaType), Annotations: maps.Clone(l.Annotations)}))
}
