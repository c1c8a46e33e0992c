package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/admitc/admitc/internal/diag"
	"github.com/admitc/admitc/internal/document"
	"github.com/admitc/admitc/internal/group"
	"github.com/admitc/admitc/internal/rule"
)

// groupSpec has the fields that make a policy a group.
type groupSpec struct {
	Expression string                    `json:"expression"`
	Policies   map[string]*document.Node `json:"policies"`
}

var (
	memberName    = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)
	reservedWords = strings.Fields(`true false null in as break const continue else for function if import
		let loop package namespace return var void while`)
)

// readGroup gives r its members and expression, and reports whether all are usable.
func (l *loader) readGroup(p *policy, r *rule.Rule) bool {
	if r.Message == "" {
		l.log.Errorf(p.at("message"), "a group needs the message with which it denies")
	}
	if len(p.members.Policies) == 0 {
		l.log.Errorf(p.at("policies"), "a group needs members, under policies")
		return false
	}
	usable := true
	var names []string
	var seconds int32
	r.Members = map[string]*rule.Use{}
	for _, f := range p.node.Get("policies").Fields {
		if !memberName.MatchString(f.Key) || slices.Contains(reservedWords, f.Key) {
			l.log.Errorf(f.Pos, "%q cannot name a member: use letters, digits and _, with no digit first, and no word that CEL reserves", f.Key)
		}
		var spec moduleSpec
		f.Value.Decode(&spec, l.log)
		if spec.TimeoutEvalSeconds != nil {
			seconds += *spec.TimeoutEvalSeconds
		}
		r.Members[f.Key] = l.useModule(p, spec, f.Value)
		usable, names = usable && r.Members[f.Key] != nil, append(names, f.Key)
	}
	if seconds > p.timeout() && p.Kind != PoliciesFile {
		l.log.Errorf(p.at("policies"), "the members' timeoutEvalSeconds add up to %d, more than the group's timeoutSeconds of %d", seconds, p.timeout())
	}
	r.Expression, r.ExpressionText = l.readExpression(p, names), strings.TrimSpace(p.members.Expression)
	return usable && r.Expression != nil
}

// readExpression is nil, and has logged why, if the expression is not valid.
func (l *loader) readExpression(p *policy, members []string) *group.Expr {
	if strings.TrimSpace(p.members.Expression) == "" {
		l.log.Errorf(p.at("expression"), "a group needs an expression, such as %s()", members[0])
		return nil
	}
	text := p.node.Get("expression")
	e, err := group.Parse(text.Text)
	if err != nil {
		logCEL(l.log, text, err)
		return nil
	}
	for _, call := range e.Calls() {
		if !slices.Contains(members, call.Name) {
			l.log.Errorf(text.PosAt(call.Offset), "%s", diag.Unknown("member", call.Name, members))
			e = nil
		}
	}
	return e
}
