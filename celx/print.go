package celx

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
)

const (
	lineWidth = 100
	step      = "  "
)

// String prints e on one line, without comments.
func (e *Expr) String() string { return (&printer{flat: map[*Expr]string{}}).line(e) }

// Format lays e out for review: one term to a line where a line would be long,
// each under the comment that it was given.
func Format(e *Expr) string {
	p := printer{flat: map[*Expr]string{}}
	return p.comment(e, "", "") + p.block(e, "", p.noteOf(e))
}

type printer struct {
	flat  map[*Expr]string
	notes map[*Expr]string
}

// A layout is the text of one node around its parts.
type layout struct {
	open, separator, close string
	parts                  []part
}

type part struct {
	prefix string
	*Expr
	parenthesised bool
}

func (p *printer) line(e *Expr) string {
	text, done := p.flat[e]
	if !done {
		flat := func(pt part) string { return pt.wrap(p.line(pt.Expr)) }
		l := layoutOf(e, flat)
		texts := make([]string, len(l.parts))
		for i, part := range l.parts {
			texts[i] = flat(part)
		}
		text = l.open + strings.Join(texts, l.separator+" ") + l.close
		p.flat[e] = text
	}
	return text
}

func (pt part) wrap(text string) string {
	if pt.parenthesised {
		return pt.prefix + "(" + text + ")"
	}
	return pt.prefix + text
}

// block prints e from the current column, with further lines at indent. The
// note is the comment that is already in force.
func (p *printer) block(e *Expr, indent, note string) string {
	if line := p.line(e); len(e.Args) == 0 || len(indent)+len(line) <= lineWidth && p.noteOf(e) != several {
		return line
	}
	l := layoutOf(e, func(head part) string { return p.part(head, indent, note) })
	if len(l.parts) == 0 {
		return l.open + l.close
	}
	bracketed := l.close != ""
	inner := indent
	if bracketed {
		inner += step
	}
	commented := e.IsCall(operators.LogicalOr) || e.IsCall(operators.Add)
	var b strings.Builder
	b.WriteString(strings.TrimRight(l.open, " "))
	column := lineWidth
	for i, part := range l.parts {
		comment := ""
		if commented {
			comment = p.comment(part.Expr, inner, note)
		}
		if comment != "" {
			note = p.noteOf(part.Expr)
		}
		text := p.part(part, inner, note)
		// Constants and the pieces of a message fill lines; anything else gets its own.
		fills := e.Value != nil && e.Kind == ListKind || TypeOf(e) == "string" && e.IsCall(operators.Add)
		switch {
		case i > 0 && fills && column+len(text) < lineWidth:
			b.WriteString(l.separator + " ")
		case i > 0:
			b.WriteString(l.separator + "\n" + inner)
			column = len(inner)
		case bracketed:
			b.WriteString("\n" + inner)
			fallthrough
		default:
			column = len(inner)
		}
		b.WriteString(comment + text)
		column += len(text) + len(l.separator) + 1
	}
	if bracketed {
		b.WriteString("\n" + indent + l.close)
	}
	return b.String()
}

func (p *printer) part(pt part, indent, note string) string {
	if !pt.parenthesised && (pt.prefix == "" || precedence(pt.Expr) == primary) {
		return pt.prefix + p.block(pt.Expr, indent, note)
	}
	text := p.block(pt.Expr, indent+step, note)
	if pt.parenthesised && strings.Contains(text, "\n") {
		text = "\n" + indent + step + text + "\n" + indent
	}
	return pt.wrap(text)
}

func (p *printer) comment(e *Expr, indent, inForce string) string {
	if note := p.noteOf(e); note != "" && note != several && note != inForce {
		return "// " + strings.Join(strings.Fields(note), " ") + "\n" + indent
	}
	return ""
}

// several is the note of an expression whose parts have different ones.
const several = "\x00"

func (p *printer) noteOf(e *Expr) string {
	note, done := p.notes[e]
	if done || e.note != "" || len(e.Args) == 0 {
		return note + e.note
	}
	for _, arg := range e.Args {
		if n := p.noteOf(arg); note == "" {
			note = n
		} else if n != "" && n != note {
			note = several
		}
	}
	if p.notes == nil {
		p.notes = map[*Expr]string{}
	}
	p.notes[e] = note
	return note
}

// layoutOf knows CEL's syntax. It prints with head whatever stands before the parts.
func layoutOf(e *Expr, head func(part) string) layout {
	receiver := func() string {
		return head(part{Expr: e.Args[0], parenthesised: precedence(e.Args[0]) != primary})
	}
	switch isName := isFieldName(e); e.Kind {
	case LiteralKind, IdentKind:
		return layout{open: e.Name}
	case SharedKind:
		return layout{parts: plain(e.Args)}
	case SelectKind, OptionalKind:
		mark := map[Kind]string{OptionalKind: "?"}[e.Kind]
		if isName {
			return layout{open: receiver() + "." + mark + e.Name}
		}
		return layout{open: receiver() + "[" + mark + quote(e.Name) + "]"}
	case HasKind:
		if isName {
			return layout{open: "has(" + receiver() + "." + e.Name + ")"}
		}
		return layout{open: quote(e.Name) + " in " + receiver()}
	case MethodKind:
		if chain := e.Args[0]; e.Name == "hasValue" && chain.Kind == OptionalKind && isFieldName(chain) { // the same, without making an optional
			return layoutOf(&Expr{Kind: HasKind, Name: chain.Name, Args: chain.Args}, head)
		}
		return layout{receiver() + "." + e.Name + "(", ",", ")", plain(e.Args[1:])}
	case LoopKind:
		return layout{receiver() + "." + e.Name + "(" + strings.Join(e.Vars, ", ") + ", ", ",", ")", plain(e.Args[1:])}
	case ListKind:
		return layout{"[", ",", "]", plain(uniform(e.Args, 0, 1))}
	case MapKind:
		l := layout{open: "{", separator: ",", close: "}"}
		for entry := range slices.Chunk(uniform(uniform(e.Args, 0, 2), 1, 2), 2) {
			l.parts = append(l.parts, part{prefix: entry[0].String() + ": ", Expr: entry[1]})
		}
		return l
	case ObjectKind:
		l := layout{e.Name + "{", ",", "}", plain(e.Args)}
		for i, field := range e.Vars {
			l.parts[i].prefix = field + ": "
		}
		return l
	}
	return callLayout(e, receiver)
}

func callLayout(e *Expr, receiver func() string) layout {
	symbol, isOperator := operators.FindReverse(e.Name)
	level := precedence(e)
	parts := plain(e.Args)
	for i, arg := range e.Args {
		// && inside || and one comparison inside another are bracketed for the reader.
		inner := precedence(arg)
		parts[i].parenthesised = inner > level || inner == level && (i > 0 || level != sum) ||
			e.Name == operators.LogicalOr && arg.IsCall(operators.LogicalAnd)
	}
	switch {
	case e.Name == optionalEntry:
		return layout{open: "?", parts: plain(e.Args)}
	case e.Name == operators.Index:
		return layout{receiver() + "[", "", "]", plain(e.Args[1:])}
	case e.Name == operators.OptIndex:
		return layout{receiver() + "[?", "", "]", plain(e.Args[1:])}
	case e.Name == operators.Conditional:
		if a, b := TypeOf(e.Args[1]), TypeOf(e.Args[2]); a != "" && b != "" && a != b {
			parts = append(parts[:1], plain(uniform(e.Args[1:], 0, 1))...)
		}
		for i, branch := range parts {
			if i > 0 && branch.IsCall("hasValue") { // as a bare branch, cel-go makes has(a.?b.c) an optional
				parts[i].Expr = Call("bool", branch.Expr)
			}
		}
		parts[1].prefix, parts[2].prefix = "? ", ": "
		return layout{parts: parts}
	case isOperator && len(parts) == 1:
		return layout{open: symbol, parts: parts}
	case isOperator:
		return layout{separator: " " + symbol, parts: parts}
	}
	return layout{e.Name + "(", ",", ")", plain(e.Args)}
}

func plain(list []*Expr) []part {
	parts := make([]part, len(list))
	for i, e := range list {
		parts[i].Expr = e
	}
	return parts
}

// uniform makes every step-th expression from first dyn, if their types may differ.
func uniform(list []*Expr, first, step int) []*Expr {
	if !mixed(list, first, step) {
		return list
	}
	list = slices.Clone(list)
	for i := first; i < len(list); i += step {
		switch e := list[i]; {
		case e.IsCall(optionalEntry) && step == 1:
			list[i] = Call(optionalEntry, optionalDyn(e.Args[0]))
		case e.IsCall(optionalEntry): // a map's key
			list[i] = Call(optionalEntry, Call("dyn", e.Args[0]))
		case first == 1 && list[i-1].IsCall(optionalEntry):
			list[i] = optionalDyn(e)
		case !e.IsCall("dyn"):
			list[i] = node(Expr{Kind: CallKind, Name: "dyn", Args: []*Expr{e}})
		}
	}
	return list
}

// optionalDyn makes what an optional holds dyn. The optional itself must not be.
func optionalDyn(e *Expr) *Expr { return Loop("optMap", e, []string{"v"}, Call("dyn", Ident("v"))) }

// Levels of precedence, as package operators numbers them: higher binds looser.
const (
	primary    = 0
	unary      = 2
	sum        = 4
	comparison = 5
)

func precedence(e *Expr) int {
	switch {
	case e.Kind == SharedKind:
		return precedence(e.Args[0])
	case e.Kind == HasKind && !isFieldName(e):
		return comparison
	case e.Kind == LiteralKind && e.Name[0] == '-':
		return unary
	case e.Kind == CallKind && e.Name != operators.Index && e.Name != operators.OptIndex:
		return operators.Precedence(e.Name)
	}
	return primary
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	keywords   = []string{"true", "false", "null", "in"}
)

// IsIdentifier reports whether name can be written bare in CEL.
func IsIdentifier(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(keywords, name)
}

func isFieldName(e *Expr) bool {
	return (e.Kind == SelectKind || e.Kind == OptionalKind || e.Kind == HasKind) && IsIdentifier(e.Name)
}
