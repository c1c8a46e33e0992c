package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/admitc/admitc/e2e/stage"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

// serveJob lasts from the start of the webhook until it is ready and has been used.
func serveJob(b *testing.B, s *stage.Stage, bundle string, use func()) job {
	return func() usage {
		start := time.Now()
		webhook := s.Serve(b, bundle, "--log-level", "warn")
		finish := watch(webhook.Cmd, start)
		use()
		webhook.Kill()
		return finish()
	}
}

func serveUntilReady(b *testing.B, groups int) job {
	var source strings.Builder
	for i := range groups {
		source.WriteString(webhooktest.Group(fmt.Sprint("signed-", i), webhooktest.LatestNeedsBoth, fmt.Sprintf("objectSelector: {matchLabels: {team: t%d}}", i)))
	}
	s := stage.New(b, true)
	bundle, _ := s.Compile(b, source.String())
	return serveJob(b, s, bundle, func() {})
}

// serveReviews checks every answer. Now and then it opens a new connection.
func serveReviews(b *testing.B, total int) job {
	const senders = 8
	s := stage.New(b, true)
	bundle, url := s.Compile(b, webhooktest.Group("signed", webhooktest.LatestNeedsBoth, ""))
	signed, half := s.Image("a", "latest", webhooktest.Alice, webhooktest.Bob), s.Image("b", "latest", webhooktest.Alice)
	images := []string{signed.Tagged() + "@" + signed.Digest, half.Tagged() + "@" + half.Digest, signed.Tagged(), half.Tagged()}
	pooled, fresh := s.Certificates.Client(true), s.Certificates.Client(false)
	send := func(i int) error {
		client := pooled
		if i%499 == 0 {
			client = fresh
		}
		image := images[i%len(images)]
		response, err := client.Post(url, "application/json", bytes.NewReader(webhooktest.Review("Pod", webhooktest.Pod(image))))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(response.Body).Decode(&review); err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %w", response.Status, err)
		}
		if r := review.Response; r.Allowed != (i%2 == 0) || !r.Allowed && r.Result.Message != webhooktest.SignedMessage {
			return fmt.Errorf("%s got %v", image, r)
		}
		return nil
	}
	return serveJob(b, s, bundle, func() {
		defer pooled.CloseIdleConnections()
		var sent atomic.Int64
		var sending sync.WaitGroup
		for range senders {
			sending.Go(func() {
				for range total / senders {
					if err := send(int(sent.Add(1))); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		sending.Wait()
	})
}
