package webhooktest

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/client-go/util/cert"
)

// Certificates are two for loopback, with different authorities, and the files
// that a webhook reads one from.
type Certificates struct {
	CA                        string // both, in PEM
	CAFile, CertFile, KeyFile string
}

type pair struct{ chain, key []byte }

var pairs = sync.OnceValue(func() (pairs [2]pair) {
	for i := range pairs {
		var err error
		if pairs[i].chain, pairs[i].key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil); err != nil {
			panic(err)
		}
	}
	return pairs
})

// NewCertificates writes only the CA.
func NewCertificates(t testing.TB) *Certificates {
	dir := t.TempDir()
	c := &Certificates{
		CA:     string(pairs()[0].chain) + string(pairs()[1].chain),
		CAFile: filepath.Join(dir, "ca.pem"), CertFile: filepath.Join(dir, "tls.crt"), KeyFile: filepath.Join(dir, "tls.key"),
	}
	if err := os.WriteFile(c.CAFile, []byte(c.CA), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

// Install writes certificate 0 or 1, and then its key.
func (c *Certificates) Install(t testing.TB, which int) {
	if err := errors.Join(os.WriteFile(c.CertFile, pairs()[which].chain, 0o600), os.WriteFile(c.KeyFile, pairs()[which].key, 0o600)); err != nil {
		t.Error(err)
	}
}

// Served says which certificate a response came under.
func (c *Certificates) Served(response *http.Response) int {
	if first, _ := cert.ParseCertsPEM(pairs()[0].chain); first[0].Equal(response.TLS.PeerCertificates[0]) {
		return 0
	}
	return 1
}

// Client trusts both. Without keep-alives, it shakes hands for every request.
func (c *Certificates) Client(keepAlive bool) *http.Client {
	roots, _ := cert.NewPoolFromBytes([]byte(c.CA))
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: !keepAlive, MaxIdleConnsPerHost: 256,
	}}
}
