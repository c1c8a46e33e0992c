package webhook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/webhooktest"
)

// BenchmarkSoak sends 100,000 reviews to the real program, with a new
// certificate halfway, and reports its resident memory along the way.
func BenchmarkSoak(b *testing.B) {
	const total, senders = 100_000, 8
	s, dir := newStage(b, true), b.TempDir()
	harness.Admitc(b, append([]string{"compile", "-o", dir}, s.compileArgs(b, webhooktest.Group("signed", webhooktest.LatestNeedsBoth, ""))...)...).Want(b, 0)
	registration, err := os.ReadFile(filepath.Join(dir, "webhook.yaml"))
	harness.Must(b, err)
	url := string(regexp.MustCompile(`https://\S+`).Find(registration))
	signed, half := s.image("a", "latest", alice, bob), s.image("b", "latest", alice)
	images := []string{signed.Tagged() + "@" + signed.Digest, half.Tagged() + "@" + half.Digest, signed.Tagged(), half.Tagged()}

	webhook := s.serve(b, dir, "--log-level", "warn")
	megabytes := func() float64 {
		metrics, err := get(webhook.status + "/metrics")
		harness.Must(b, err)
		size, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^process_resident_memory_bytes (.*)`).FindStringSubmatch(metrics)[1], 64)
		harness.Must(b, err)
		return size / 1e6
	}
	atRest := megabytes()

	pooled, fresh := s.certificates.Client(true), s.certificates.Client(false)
	var served [2]atomic.Int64
	send := func(i int64) error {
		client := pooled
		if i%499 == 0 {
			client = fresh
		}
		which := i % int64(len(images))
		response, err := client.Post(url, "application/json", bytes.NewReader(webhooktest.Review("Pod", webhooktest.Pod(images[which]))))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		served[s.certificates.Served(response)].Add(1)
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(response.Body).Decode(&review); err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %w", response.Status, err)
		}
		if r := review.Response; r.Allowed != (which%2 == 0) || !r.Allowed && r.Result.Message != webhooktest.SignedMessage {
			return fmt.Errorf("%s got %v", images[which], r)
		}
		return nil
	}

	var next atomic.Int64
	memory := map[string]float64{"MB-at-rest": atRest}
	b.ResetTimer()
	for quarter := range int64(4) {
		if quarter == 2 {
			go s.certificates.Install(b, 1)
		}
		var running sync.WaitGroup
		for range senders {
			running.Go(func() {
				for range total / 4 / senders {
					if err := send(next.Add(1)); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		running.Wait()
		memory[fmt.Sprintf("MB-after-%dk", (quarter+1)*total/4000)] = megabytes()
		s.registry.Requests()
	}
	if served[0].Load() == 0 || served[1].Load() == 0 {
		b.Error("the certificate did not change")
	}
	b.ReportMetric(total/b.Elapsed().Seconds(), "reviews/s")
	for unit, size := range memory {
		b.ReportMetric(size, unit)
	}
}
