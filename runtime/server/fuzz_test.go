package server

import (
	"encoding/json"
	"net/http"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

// FuzzReviews holds that any body gets a refusal or a whole answer. Its rule
// reads only the cluster, so that no input can name a registry to dial.
func FuzzReviews(f *testing.F) {
	released := make(chan struct{})
	close(released)
	webhook := newFixture(f, webhooktest.ServiceGroup).withServices(2, released).start()
	for _, seed := range [][]byte{
		serviceReview("s1"), serviceReview("new"), webhooktest.Review("Service", "null"),
		webhooktest.Review("Service", `{"metadata": [], "spec": {"selector": {"a": 1e400}}}`),
		webhooktest.Review("Service", `{"metadata": {"annotations": 1}, "spec": {"selector": [null]}}`),
		[]byte(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": 1, "kind": [], "namespace": {}}}`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		recorder := webhook.call(http.MethodPost, webhook.paths[0], body)
		var answer admissionv1.AdmissionReview
		if recorder.Code != http.StatusBadRequest && (json.Unmarshal(recorder.Body.Bytes(), &answer) != nil || answer.Response == nil) {
			t.Errorf("HTTP %d: %s", recorder.Code, recorder.Body)
		}
	})
}
