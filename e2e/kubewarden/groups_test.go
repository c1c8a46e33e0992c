package kubewarden

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	reviewv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/grouptest"
)

// countingWebhook admits everything, and gives the flags that register it.
func countingWebhook(t *testing.T, calls *atomic.Int64) []string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		var review reviewv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		review.Request, review.Response = nil, &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return []string{"--webhook-url", server.URL, "--webhook-ca-file", harness.File(t, "ca.pem", string(ca))}
}

// Every other group has members that need the webhook.
func TestRandomGroups(t *testing.T) {
	s := harness.Shared(t)
	r := rand.New(rand.NewPCG(7, 8))
	source, groups, remotes := grouptest.Templates, make([]grouptest.Expr, 12), make([]map[string]bool, 12)
	for i := range groups {
		groups[i], remotes[i] = grouptest.Random(r, grouptest.Members, 2+r.IntN(2)), map[string]bool{}
		for _, member := range grouptest.Members {
			remotes[i][member] = i%2 == 1 && r.IntN(2) == 0
		}
		source += groups[i].Source(fmt.Sprint("g", i), remotes[i])
	}
	for _, level := range []string{"-O1", "-O0"} {
		t.Run(level, func(t *testing.T) {
			var calls atomic.Int64
			s.Install(t, append(countingWebhook(t, &calls), level, harness.File(t, "groups.yaml", source))...)
			for i, g := range groups {
				send := func(values map[string]bool) harness.Reply {
					object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("g", i)}, Data: grouptest.Data(values)}
					return s.DryRun(t, object, harness.In(metav1.NamespaceDefault))
				}
				for n, values := range grouptest.Completions(nil, grouptest.Members) {
					known := maps.Clone(values)
					maps.DeleteFunc(known, func(name string, _ bool) bool { return remotes[i][name] })
					mayAdmit, mayDeny := g.Outcomes(known, grouptest.Members)
					before := calls.Load()
					reply := send(values)
					if called := calls.Load() > before; (reply.Verdict == harness.Allow) != mayAdmit || called != (mayAdmit && mayDeny) {
						t.Errorf("%s with %v: %s, called %t: %s", g.Text, known, reply.Verdict, called, reply.Text())
					}
					if len(known) < len(values) {
						continue
					}
					admits, reached := g.Run(values)
					for _, name := range grouptest.Members {
						if want := !admits && !values[name] && slices.Contains(reached, name); want != strings.Contains(reply.Text(), "spec.policies."+name+": "+name+" is false") {
							t.Errorf("%s with %v: %s being a cause is not %t: %s", g.Text, values, name, want, reply.Text())
						}
					}
					broken := grouptest.Members[n%len(grouptest.Members)]
					delete(known, broken)
					_, mayDeny = g.Outcomes(known, grouptest.Members)
					if allowed := send(known).Verdict == harness.Allow; allowed && mayDeny || !slices.Contains(reached, broken) && allowed != admits {
						t.Errorf("%s with %v, and %s failing: allowed is %t", g.Text, known, broken, allowed)
					}
				}
			}
			if calls.Load() == 0 {
				t.Error("no group ever needed the webhook")
			}
		})
	}
}
