package gitops_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
)

func TestLifeOfABundleBesideAnother(t *testing.T) {
	s := harness.Shared(t)
	ours, theirs := newRepository(t, s, "admitc"), newRepository(t, s, "admitc-team")
	theirs.install(safeguards("Enforce", "pss-host-ports"))
	rules := []string{"no-latest-tag", "resource-requests", "unique-service-selectors"}
	ours.install(safeguards("Warn", rules...))
	ours.wantInstalled()
	old := s.Create(t, pod(t, latest), harness.In(s.Namespace(t, nil))).Want(t, harness.Warn, "no-latest-tag").Admitted(t)
	defer s.Delete(t, old)

	ours.write(safeguards("Enforce", rules...))
	if out := ours.follow("From Warn to Enforce", 0).Want(t, 1).Stdout; !strings.Contains(out, "Become denied\n  Pod "+old.GetNamespace()+"/p ") {
		t.Errorf("the diff does not name the stored Pod:\n%s", out)
	}
	ours.upgrade(safeguards("Enforce", append(rules, "pss-privileged")...))
	s.DryRun(t, pod(t, latest)).Want(t, harness.Deny, "no-latest-tag")

	ours.follow("Switch off in an emergency", 0).Want(t, 0)
	s.Settle(t)
	s.DryRun(t, pod(t, latest)).Want(t, harness.Allow)
	ours.follow("Switch off in an emergency", 1).Want(t, 0)
	ours.wantInstalled()
	s.DryRun(t, pod(t, privileged)).Want(t, harness.Deny, "pss-privileged")

	ours.follow("Roll back", 0).Want(t, 0)
	ours.follow("Upgrade", 1).Want(t, 0)
	ours.wantInstalled()
	s.DryRun(t, pod(t, privileged)).Want(t, harness.Warn, "resource-requests")

	ours.follow("Remove", 0).Want(t, 0)
	theirs.wantInstalled()
	s.DryRun(t, pod(t, latest)).Want(t, harness.Allow)
	s.DryRun(t, pod(t, hostPort)).Want(t, harness.Deny, "pss-host-ports")
	theirs.followComment("Remove")
	if left := len(ours.stored()) + len(theirs.stored()); left > 0 {
		t.Errorf("%d objects are left", left)
	}
}

// A stream sends Pods that break a rule, each a different one, until it is stopped.
type stream struct {
	denied, admitted atomic.Int64
	stop             func()
}

func startStream(t *testing.T, s *harness.Server) *stream {
	ctx, cancel := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	st := &stream{stop: func() { cancel(); senders.Wait() }}
	t.Cleanup(st.stop)
	for rule, container := range map[string]corev1.Container{
		"no-latest-tag":  {Name: "app", Image: "example.com/app"},
		"pss-privileged": {Name: "app", Image: "example.com/app:1", SecurityContext: &corev1.SecurityContext{Privileged: new(true)}},
	} {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
		senders.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				switch _, err := s.Typed.CoreV1().Pods("default").Create(ctx, p.DeepCopy(), metav1.CreateOptions{DryRun: []string{"All"}}); {
				case err == nil:
					st.admitted.Add(1)
				case strings.Contains(err.Error(), "["+rule+"]"):
					st.denied.Add(1)
				case ctx.Err() == nil:
					t.Errorf("not refused by %s: %v", rule, err)
					return
				}
			}
		})
	}
	return st
}

func TestNoViolationIsAdmittedDuringUpgrades(t *testing.T) {
	s := harness.Shared(t)
	r := newRepository(t, s, "admitc")
	r.install(safeguards("Enforce", "no-latest-tag", "pss-privileged"))
	st := startStream(t, s)
	apart := strings.Replace(safeguards("Enforce", "pss-privileged"), "prod}, spec: {", "other}, spec: {excludedNamespaces: [x], ", 1)
	for i, source := range []string{
		safeguards("Enforce", "no-latest-tag", "pss-privileged", "pss-host-ports"),   // a rule joins
		safeguards("Enforce", "no-latest-tag", "pss-host-ports") + "\n---\n" + apart, // one moves out
		safeguards("Enforce", "no-latest-tag", "pss-privileged"),                     // and back, as another leaves
	} {
		before := slices.Sorted(maps.Keys(r.stored()))
		r.compile(source)
		if i == 1 {
			r.followComment("Install or upgrade")
		} else {
			r.follow("Upgrade", 1).Want(t, 0)
		}
		if r.wantInstalled(); slices.Equal(before, slices.Sorted(maps.Keys(r.stored()))) {
			t.Errorf("upgrade %d moved no rule", i)
		}
	}
	s.DryRun(t, pod(t, hostPort)).Want(t, harness.Allow)
	if t.Logf("%d requests were denied", st.denied.Load()); st.admitted.Load() > 0 || st.denied.Load() < 100 {
		t.Errorf("%d requests were admitted", st.admitted.Load())
	}

	r.follow("Remove", 0).Want(t, 0) // the stream does see a gap when there is one
	harness.Eventually(t, func() error {
		if st.admitted.Load() == 0 {
			return fmt.Errorf("nothing is admitted")
		}
		return nil
	})
}

func TestParametersStayFresh(t *testing.T) {
	const capped = `
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: %s}
spec:
  description: Pods are made only where that is open.
  resources: [pods]
  params: {apiVersion: v1, kind: ConfigMap}
  checks: [{require: "params.?data.state.orValue('') != 'closed'", message: closed}]
---
`
	s := harness.Shared(t)
	r, namespace := newRepository(t, s, "admitc"), harness.In(s.Namespace(t, nil))
	state := s.Create(t, harness.Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: state}}"), namespace).Admitted(t)
	follows := func() {
		t.Helper()
		for _, step := range [][2]string{{"closed", "deny"}, {"open", "allow"}} {
			s.Patch(t, state, "data: {state: "+step[0]+"}").Admitted(t)
			harness.Eventually(t, func() error {
				if reply := s.DryRun(t, pod(t, latest), namespace); string(reply.Verdict) != step[1] {
					return fmt.Errorf("%s while %s: %s", reply.Verdict, step[0], reply.Text())
				}
				return nil
			})
		}
	}
	r.install(fmt.Sprintf(capped, "first") + safeguards("Enforce", "first"))
	follows()
	r.upgrade(fmt.Sprintf(capped, "second") + safeguards("Enforce", "second"))
	follows()
	for block := range 2 {
		r.follow("Switch off in an emergency", block).Want(t, 0)
		s.Settle(t)
	}
	follows()
}
