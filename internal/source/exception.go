package source

import (
	"regexp"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/diag"
	"github.com/admitc/admitc/internal/document"
	"github.com/admitc/admitc/internal/kube"
	"github.com/admitc/admitc/internal/rule"
)

// ExceptionSpec is the spec of kind: Exception.
type ExceptionSpec struct {
	Rules     []string              `json:"rules"`
	Namespace string                `json:"namespace"`
	Selector  *metav1.LabelSelector `json:"selector"`
	Images    []string              `json:"images"`
	Reason    string                `json:"reason"`
	Expires   string                `json:"expires"`
}

var imageGlob = regexp.MustCompile(`^(\[[0-9a-fA-F:]+\])?[\w.:/@+*?-]+$`)

func (l *loader) exception(doc *document.Node) {
	name, node, ok := envelope(doc, l.log)
	var spec ExceptionSpec
	if !node.Decode(&spec, l.log) || !ok || !l.claim("Exception", name, doc.Pos) {
		return
	}
	at := func(field string) diag.Pos { return node.Get(field).PosOr(node.Pos) }
	if len(spec.Rules) == 0 {
		l.log.Errorf(at("rules"), "an exception must name the rules that it excuses")
	}
	if strings.TrimSpace(spec.Reason) == "" {
		l.log.Errorf(at("reason"), "an exception must give its reason")
	}
	if spec.Namespace != "" {
		l.log.Add(at("namespace"), kube.CheckNamespace(spec.Namespace))
	}
	if spec.Images != nil && len(spec.Images) == 0 {
		l.log.Errorf(at("images"), "images is empty; list some, or leave it out to excuse every container")
	}
	for _, glob := range node.Get("images").Unpack() {
		if !imageGlob.MatchString(glob.String()) {
			l.log.Errorf(glob.Pos, "%q matches no image: write one as in a Pod, with * for any text and ? for one character", glob.String())
		}
	}
	if _, err := time.Parse(time.DateOnly, spec.Expires); spec.Expires != "" && err != nil {
		l.log.Errorf(at("expires"), "%q is not a date such as 2030-06-30", spec.Expires)
	}
	l.checkSelector(spec.Selector, at("selector"))
	slices.Sort(spec.Rules)
	slices.Sort(spec.Images)
	l.Exceptions = append(l.Exceptions, rule.Exception{Spec: node, Exception: bundle.Exception{
		Name: name, Rules: slices.Compact(spec.Rules), Namespace: spec.Namespace, Selector: spec.Selector,
		Images: spec.Images, Reason: strings.TrimSpace(spec.Reason), Expires: spec.Expires,
	}})
}

func (l *loader) checkSelector(selector *metav1.LabelSelector, pos diag.Pos) {
	_, err := metav1.LabelSelectorAsSelector(selector)
	l.log.Add(pos, err)
}

func (l *loader) checkExcusedRules(x rule.Exception) {
	for _, id := range x.Spec.Get("rules").Unpack() {
		named := slices.DeleteFunc(slices.Clone(l.Rules), func(r *rule.Rule) bool { return r.ID != id.String() })
		switch {
		case len(named) == 0 && slices.Contains(l.broken, id.String()):
		case len(named) == 0:
			var ids []string
			for _, r := range l.Rules {
				ids = append(ids, r.ID)
			}
			l.log.Errorf(id.Pos, "%s", diag.Unknown("rule", id.String(), slices.Compact(ids)))
		case x.Namespace == "" && !slices.ContainsFunc(named, mayBeClusterScoped):
			l.log.Errorf(x.Spec.Pos, "the exception needs a namespace, since %s is about objects in namespaces", id)
		case !slices.ContainsFunc(named, x.Excuses):
			l.log.Errorf(id.Pos, "%s is a policy of the namespace %s, not of %s", id, named[0].Namespace, x.Namespace)
		case x.Images != nil && !slices.ContainsFunc(named, mayHaveImages):
			l.log.Errorf(id.Pos, "%s is not about Pods or workloads, so an exception with images would excuse nothing", id)
		}
	}
}

func mayHaveImages(r *rule.Rule) bool {
	return slices.ContainsFunc(r.Scope.Resources, func(entry admissionv1.RuleWithOperations) bool {
		return slices.ContainsFunc(entry.Resources, func(name string) bool {
			resource, _, _ := strings.Cut(name, "/")
			return resource == "*" || slices.ContainsFunc(kube.Workloads, func(w kube.Workload) bool { return w.Resource == resource })
		})
	})
}

func mayBeClusterScoped(r *rule.Rule) bool {
	return r.Namespace == "" && slices.ContainsFunc(r.Scope.Resources, func(entry admissionv1.RuleWithOperations) bool {
		for _, group := range entry.APIGroups {
			for _, name := range entry.Resources {
				resource := schema.GroupResource{Group: group, Resource: name}
				if kube.ClusterScoped(resource) || !slices.Contains(kube.ResourceNames(), resource.String()) && !kube.IsMisplacedWorkload(resource) {
					return true
				}
			}
		}
		return false
	})
}
