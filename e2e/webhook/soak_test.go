package webhook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

// BenchmarkSoak sends 100,000 reviews to the real program, with a new
// certificate halfway, and reports its memory along the way.
func BenchmarkSoak(b *testing.B) {
	const total, senders = 100_000, 8
	s := newStage(b, true)
	dir, url := s.compile(b, webhooktest.Group("signed", webhooktest.LatestNeedsBoth, ""))
	signed, half := s.image("a", "latest", alice, bob), s.image("b", "latest", alice)
	images := []string{signed.Tagged() + "@" + signed.Digest, half.Tagged() + "@" + half.Digest, signed.Tagged(), half.Tagged()}

	webhook := s.serve(b, dir, "--log-level", "warn")
	// Resident memory counts the pages of the program's file, which private memory does not.
	memory := map[string]float64{}
	measure := func(when string) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", webhook.Process.Pid))
		if err != nil {
			b.Skip("memory is read from Linux's /proc")
		}
		for field, name := range map[string]string{"VmRSS": "resident", "RssAnon": "private"} {
			size, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)[1]), 64)
			harness.Must(b, err)
			memory["MB-"+name+"-"+when] = size * 1024 / 1e6
		}
	}
	time.Sleep(time.Second)
	measure("at-rest")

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
		measure(fmt.Sprintf("after-%dk", (quarter+1)*total/4000))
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
