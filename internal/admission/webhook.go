package admission

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	apiserver "k8s.io/apiserver/pkg/admission"

	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/kube"
)

// A Webhook runs in process the rules that CEL alone cannot decide. It is shown
// the requests in the scope of any such rule, and matches each rule itself.
// The namespace is nil for a cluster-scoped object. An error means that the
// answer cannot be known here.
type Webhook interface {
	// Mutate gives a changed copy of the object with the rules that changed it,
	// or else nil.
	Mutate(ctx context.Context, request *apiserver.VersionedAttributes, namespace *corev1.Namespace) (runtime.Object, []bundle.Finding, error)
	// Validate gives the findings, the excused ones too.
	Validate(ctx context.Context, request *apiserver.VersionedAttributes, namespace *corev1.Namespace) ([]Finding, error)
}

// A fallback is a rule that needs the webhook.
type fallback struct {
	bundle.Rule
	criteria *criteria
}

func fallbacksOf(index *bundle.Index) (fallbacks []fallback) {
	for _, rule := range index.Rules {
		if rule.Placement == bundle.Native {
			continue
		}
		match := admissionv1.MatchResources{NamespaceSelector: rule.Scope.NamespaceSelector, ObjectSelector: rule.Scope.ObjectSelector}
		for _, resources := range rule.Scope.Resources {
			match.ResourceRules = append(match.ResourceRules, admissionv1.NamedRuleWithOperations{RuleWithOperations: resources})
		}
		fallbacks = append(fallbacks, fallback{rule, newCriteria(&match)})
	}
	return fallbacks
}

// needsWebhook reports whether the webhook is there and has a say in the request.
func (e *Engine) needsWebhook(r *review) bool {
	// The compiler extends a scope to subresources, so the webhook is shown them all.
	needed := r.Subresource != "" && len(e.fallbacks) > 0
	for _, f := range e.fallbacks {
		if match, err := f.criteria.match(r); match == never && err == nil {
			continue
		}
		if needed, r.result.InScope = true, true; f.criteria.anyLabels != nil {
			r.noteUnknownNamespace()
		}
		if r.cluster.Webhook == nil {
			r.lacks("%s needs the webhook", f.Ref)
		}
	}
	return needed && r.cluster.Webhook != nil
}

func (e *Engine) mutateByWebhook(ctx context.Context, r *review) {
	if !e.needsWebhook(r) {
		return
	}
	object, rules, err := r.cluster.Webhook.Mutate(ctx, r.attributes, r.namespaceObject())
	if err == nil && object != nil {
		object, _, err = kube.Decode(object)
	}
	if err != nil {
		r.lacks("%v", err)
	} else if object != nil && !equality.Semantic.DeepEqual(object, r.Object) {
		r.mutated(object, rules)
	}
}

func (e *Engine) validateByWebhook(ctx context.Context, r *review) {
	if !e.needsWebhook(r) {
		return
	}
	findings, err := r.cluster.Webhook.Validate(ctx, r.attributes, r.namespaceObject())
	if err != nil {
		r.lacks("%v", err)
	}
	for _, finding := range findings {
		if finding.ExcusedBy != "" {
			add(&r.result.Excused, finding)
		} else {
			add(&r.result.Findings, finding)
		}
	}
}
