package certs

import (
	"crypto/x509"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
)

const host = "webhook.system.svc"

// trusts reports whether the CA of one version of the Secret covers what a replica serves from another.
func trusts(t *testing.T, injected, served map[string][]byte) bool {
	roots, err := cert.NewPoolFromBytes(authorities(injected))
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := pair(served, "current")
	if err != nil {
		t.Fatal(err)
	}
	_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	return err == nil
}

func TestRotationIsTrustedOnBothSides(t *testing.T) {
	rotate := func(slots map[string][]byte, host string, after time.Duration) map[string][]byte {
		slots, err := rotated(slots, host, time.Now().Add(after))
		if err != nil {
			t.Fatal(err)
		}
		return slots
	}
	first := rotate(nil, host, 0)
	if rotate(first, host, term-24*time.Hour) != nil {
		t.Error("it rotates before the term is over")
	}
	second := rotate(first, host, term)
	if second == nil || string(second["current.crt"]) == string(first["current.crt"]) || second["previous.key"] != nil {
		t.Fatal("it does not rotate at the end of the term")
	}
	if !trusts(t, first, second) || !trusts(t, second, first) || !trusts(t, second, second) {
		t.Error("a replica that is ahead of the registration, or behind it, is not trusted")
	}
	if third := rotate(second, host, term); trusts(t, third, first) {
		t.Error("a certificate is still trusted two terms on")
	}
	if afterLongSleep := rotate(first, host, lifetime); trusts(t, first, afterLongSleep) {
		t.Error("a certificate that has expired is promoted")
	}
	if rotate(first, "other."+host, 0) == nil {
		t.Error("certificates for another Service are kept")
	}
}
