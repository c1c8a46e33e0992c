package harness

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// Admission plugins, as the server's metrics name them.
const (
	ValidatingPolicies = "ValidatingAdmissionPolicy"
	MutatingPolicies   = "MutatingAdmissionPolicy"
	PodSecurity        = "PodSecurity"
)

// AdmissionCost is the time that the plugins spend on one call of send: the best
// of three batches of n, by the server's own clock.
func (s *Server) AdmissionCost(t testing.TB, n int, send func(), plugins ...string) time.Duration {
	t.Helper()
	best := math.Inf(1)
	for range 3 {
		before := s.admissionSeconds(t, plugins)
		for range n {
			send()
		}
		best = min(best, s.admissionSeconds(t, plugins)-before)
	}
	return time.Duration(best / float64(n) * float64(time.Second))
}

func (s *Server) admissionSeconds(t testing.TB, plugins []string) (sum float64) {
	t.Helper()
	metrics, err := s.Typed.RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	Must(t, err)
	for line := range strings.Lines(string(metrics)) {
		rest, ok := strings.CutPrefix(line, `apiserver_admission_controller_admission_duration_seconds_sum{name="`)
		name, labels, _ := strings.Cut(rest, `"`)
		if ok && slices.Contains(plugins, name) {
			seconds, err := strconv.ParseFloat(strings.Fields(labels)[1], 64)
			Must(t, err)
			sum += seconds
		}
	}
	return sum
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: None, users: ["system:apiserver"]}
- {level: Metadata}
`

// AuditEvents reads the log of a server that was started with AuditLog. A
// request has one event when it arrives, and one when it has been answered.
func (s *Server) AuditEvents(t testing.TB) (events []auditv1.Event) {
	t.Helper()
	log, err := os.ReadFile(s.path("audit.log"))
	Must(t, err)
	// The server may be in the middle of a line.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event auditv1.Event
		Must(t, json.Unmarshal(line, &event))
		events = append(events, event)
	}
	return events
}
