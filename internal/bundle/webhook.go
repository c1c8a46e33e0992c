package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// A rule that needs the webhook has a registration of its own, and its programs
// travel in this annotation of it. So whichever version of a rule the API server
// calls, the webhook can read that version.
const programsAnnotation = "admitc.dev/programs-v1"

// A Program is what the webhook evaluates for one rule and shape of object.
type Program struct {
	Ref
	Action Action `json:"action"`
	// Message is a group's, or the user's own in place of the findings'.
	Message string `json:"message,omitempty"`

	// Findings lists what the rule objects to. In a group it is the group's own
	// finding if the request is to be judged, and stands if Expression is false.
	Findings *Script `json:"findings,omitempty"`
	// Excused is like Findings, for what exceptions waive. Only reports read it.
	Excused    *Script `json:"excused,omitempty"`
	Expression string  `json:"expression,omitempty"`
	// A member is true if it lists no finding.
	Members map[string]*Script `json:"members,omitempty"`

	// Patch lists JSON Patch operations. A program that has it has nothing else.
	Patch *Script `json:"patch,omitempty"`
}

// A Script is CEL, with all that it may read.
type Script struct {
	Lookups []Lookup `json:"lookups,omitempty"`
	// Params, if set, has the script evaluated for each object of the first
	// Lookup that it selects.
	Params     *admissionv1.ParamRef  `json:"params,omitempty"`
	Authorizes bool                   `json:"authorizes,omitempty"`
	Variables  []admissionv1.Variable `json:"variables,omitempty"`
	Result     string                 `json:"result"`
}

// A Lookup is a kind of object that a rule reads.
type Lookup struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	// Indexes are the fields by which it is searched.
	Indexes []string `json:"indexes,omitempty"`
}

// GroupVersionKind is the kind that is read.
func (l Lookup) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(l.APIVersion, l.Kind)
}

// GroupVersionResource is where the API server keeps it.
func (l Lookup) GroupVersionResource() schema.GroupVersionResource {
	return l.GroupVersionKind().GroupVersion().WithResource(l.Resource)
}

// Scripts lists all of the program's CEL.
func (p *Program) Scripts() []*Script {
	scripts := []*Script{p.Findings, p.Excused, p.Patch}
	for _, name := range slices.Sorted(maps.Keys(p.Members)) {
		scripts = append(scripts, p.Members[name])
	}
	return slices.DeleteFunc(scripts, func(s *Script) bool { return s == nil })
}

// Lookups lists what the program reads. A kind can recur.
func (p *Program) Lookups() (lookups []Lookup) {
	for _, script := range p.Scripts() {
		lookups = append(lookups, script.Lookups...)
	}
	return lookups
}

// WebhookSettings are what a webhook needs to know beside its rules.
type WebhookSettings struct {
	Registries []Registry `json:"registries,omitempty"`
	// OnlyNamedRegistries refuses the images of all others.
	OnlyNamedRegistries bool `json:"onlyNamedRegistries,omitempty"`
	// TrustedRoot is the text of a Sigstore trusted_root.json.
	TrustedRoot  string `json:"trustedRoot,omitempty"`
	OTLPEndpoint string `json:"otlpEndpoint,omitempty"`
}

// A Registry is a host that the operator vouches for, and so may be private.
type Registry struct {
	Host     string `json:"host"`               // as in an image's name
	CA       string `json:"ca,omitempty"`       // PEM, trusted for this host beside the system's roots
	Insecure bool   `json:"insecure,omitempty"` // plain HTTP is allowed
}

// A Hook is one entry of a registration, with its program. A mutating entry has
// the same fields, and one that is always IfNeeded.
type Hook struct {
	Registration string
	admissionv1.ValidatingWebhook
	Program *Program
}

// Key is the last step of the path that the API server calls: a digest of the program.
func (h Hook) Key() string {
	if service := h.ClientConfig.Service; service != nil {
		return path.Base(*cmp.Or(service.Path, new("")))
	}
	return path.Base(*cmp.Or(h.ClientConfig.URL, new("")))
}

// The resources that hold registrations.
const (
	ValidatingRegistrations = "validatingwebhookconfigurations"
	MutatingRegistrations   = "mutatingwebhookconfigurations"
)

// RegistrationResource is the one of them that holds the hook.
func (h Hook) RegistrationResource() string {
	if h.Program.Patch != nil {
		return MutatingRegistrations
	}
	return ValidatingRegistrations
}

// Register adds the registration of one rule's hooks, all of which validate or all mutate.
func (b *Bundle) Register(meta metav1.ObjectMeta, hooks []Hook) error {
	programs := map[string]*Program{}
	validating := &admissionv1.ValidatingWebhookConfiguration{}
	for _, h := range hooks {
		programs[h.Name], validating.Webhooks = h.Program, append(validating.Webhooks, h.ValidatingWebhook)
	}
	text, err := Marshal(programs)
	if err != nil {
		return err
	}
	meta.Annotations = map[string]string{programsAnnotation: string(text)}
	if validating.ObjectMeta = meta; hooks[0].Program.Patch == nil {
		b.Webhooks = append(b.Webhooks, validating)
		return nil
	}
	mutating, err := recast[admissionv1.MutatingWebhookConfiguration](validating)
	for i := range mutating.Webhooks {
		mutating.Webhooks[i].ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
	}
	b.MutatingWebhooks = append(b.MutatingWebhooks, mutating)
	return err
}

// Hooks reads the programs out of the bundle's registrations, the mutating ones first.
func (b *Bundle) Hooks() ([]Hook, error) {
	registrations, err := recast[[]*admissionv1.ValidatingWebhookConfiguration](b.MutatingWebhooks)
	if err != nil {
		return nil, err
	}
	var hooks []Hook
	for _, r := range append(*registrations, b.Webhooks...) {
		var programs map[string]*Program
		if err := yaml.UnmarshalStrict([]byte(r.Annotations[programsAnnotation]), &programs); err != nil {
			return nil, fmt.Errorf("the programs in %s are damaged, or need a newer admitc: %w", r.Name, err)
		}
		for _, entry := range r.Webhooks {
			// An entry without a program only holds a CA for one that is yet to be applied.
			if program := programs[entry.Name]; program != nil {
				hooks = append(hooks, Hook{r.Name, entry, program})
			}
		}
	}
	return hooks, nil
}

// recast converts between types that share their JSON.
func recast[T any](from any) (*T, error) {
	to := new(T)
	text, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	return to, json.Unmarshal(text, to)
}
