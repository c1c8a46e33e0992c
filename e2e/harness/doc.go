// Package harness runs admitc against a real etcd and kube-apiserver, both on
// loopback. KUBEBUILDER_ASSETS names their folder; without it, tests skip.
//
// Each topic is a package of its own under e2e, whose tests share one server:
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
//	func TestLatestIsDenied(t *testing.T) {
//		s := harness.Shared(t)
//		s.Install(t, harness.File(t, "policy.yaml", source))
//		pod := harness.Object(t, manifest)
//		s.DryRun(t, pod, harness.In(s.Namespace(t, nil))).Want(t, harness.Deny, "no-latest-tag")
//	}
//
// Policies are cluster-wide, so tests that install them on the shared server
// must not be parallel. The server reloads policies once a second: install once
// and send many requests. Pass -count=1, as Go's test cache sees no change in
// the admitc binary.
package harness
