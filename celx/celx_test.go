package celx

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
)

// program compiles text as an API server would. It is the oracle of these tests.
func program(t testing.TB, text string) cel.Program {
	t.Helper()
	env := EnvFor(37).env
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		t.Fatal(issues.Err())
	}
	p, err := env.Program(tree)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(p cel.Program, object any) (ref.Val, uint64) {
	value, details, _ := p.Eval(map[string]any{"object": object})
	return value, *details.ActualCost()
}

func TestFolding(t *testing.T) {
	settings := JSON(map[string]any{"names": []any{"a", "b"}, "none": []any{}, "cap": "1Gi", "on": true, "byKey": map[string]any{"z": int64(1), "a": "x"}})
	for text, want := range map[string]string{
		`settings.on && object.a`:                               `object.a`,
		`has(settings.absent) && settings.absent > 1`:           `false`,
		`settings.?absent.orValue(3) + 1`:                       `4`,
		`object.a in settings.none`:                             `false`,
		`settings.names.exists(n, object.s.startsWith(n))`:      `object.s.startsWith('a') || object.s.startsWith('b')`,
		`settings.names.all(n, !(n in object.m))`:               `!('a' in object.m) && !('b' in object.m)`,
		`settings.names.filter(n, n != 'a').join('|')`:          `'b'`,
		`settings.byKey.map(k, k)`:                              `['a', 'z']`,
		`settings.byKey`:                                        `{'a': dyn('x'), 'z': dyn(1)}`,
		`quantity(settings.cap).isLessThan(quantity('2Gi'))`:    `true`,
		`quantity(object.q).isLessThan(quantity(settings.cap))`: `quantity(object.q).isLessThan(quantity('1Gi'))`,
		`object.l.exists(settings, settings.on)`:                `object.l.exists(settings, settings.on)`,
		`object.s + settings.names[0] + '-' + object.t`:         `object.s + 'a-' + object.t`,
		`object.n + 1 + 2`:                                      `object.n + 1 + 2`,
		`object.n - (object.m - 1)`:                             `object.n - (object.m - 1)`,
		`!(object.a || object.l.exists(x, x < 1))`:              `!object.a && object.l.all(x, x >= 1)`,
		`[object.s.trim()].all(x, x + x != '')`:                 `[object.s.trim()].all(x, x + x != '')`,
		`[object.s.trim()].all(x, x != '')`:                     `object.s.trim() != ''`,
		`[object.s.trim()].all(x, object.l.all(y, x != y))`:     `[object.s.trim()].all(x, object.l.all(y, x != y))`,
		`[object.s.trim()].all(x, isDefinedLater(x))`:           `[object.s.trim()].all(x, isDefinedLater(x))`,
		`[?object.?a].all(x, x != '')`:                          `[?object.?a].all(x, x != '')`,
		`object.?m['a/b'].c`:                                    `object.?m[?'a/b'].?c`,
		`[?settings.?absent, ?object.?a]`:                       `[?object.?a]`,
		`variables.maybe.hasValue()`:                            `variables.maybe.hasValue()`,
		`object.a ? 1 / 0 : 2`:                                  `object.a ? 1 / 0 : 2`,
	} {
		if got := Substitute(MustParse(text), Bindings{"settings": settings}).String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestSubstituteAvoidsCapture(t *testing.T) {
	got := Substitute(MustParse(`object.l.exists(x, x == y && x != x2)`), Bindings{"y": MustParse(`x.a`)}).String()
	if want := `object.l.exists(x3, x3 == x.a && x3 != x2)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNotesCannotBreakOut(t *testing.T) {
	e := Or(MustParse(`object.a`).Noted("one\n|| true"), MustParse(`object.b`).Noted("two\r|| true"))
	if value, _ := run(program(t, Format(e)), map[string]any{"a": false, "b": false}); value != types.False {
		t.Errorf("got %v from\n%s", value, Format(e))
	}
}

// FuzzTextStaysText holds that a setting reaches CEL as exactly its text.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"", `'`, `"`, `\`, `a\.b`, `\'`, `''' + 1`, "a\nb\r\t\x00\x1b\x7f", "é\u0085\u2028\ufeff😀", `// x`, `${x}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		data := map[string]any{text: []any{text, true}}
		printed := Format(List(JSON(data), Select(Ident("object"), text), Has(Ident("object"), text)))
		value, _ := run(program(t, printed), map[string]any{text: text})
		got, err := value.ConvertToNative(reflect.TypeFor[*structpb.Value]())
		if err != nil || !reflect.DeepEqual(got.(*structpb.Value).AsInterface(), []any{data, text, true}) {
			t.Errorf("%q became %s, which is %v", text, printed, value)
		}
	})
}

// A generator makes conditions about small objects, from few enough names that
// they share tests, hide each other's variables, and often meet absent fields.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

var flagNames = []string{"a", "b", "c", "d", "e", "f", "g", "h"}

func (g generator) object(depth int) map[string]any {
	object := map[string]any{}
	for _, name := range flagNames {
		if g.IntN(len(flagNames)) < 2 || name < "c" && g.IntN(2) == 0 {
			object[name] = g.IntN(2) == 0
		}
	}
	if depth > 0 && g.IntN(5) > 0 {
		object["m"] = g.object(depth - 1 - g.IntN(2))
	}
	if depth > 0 && g.IntN(5) > 0 {
		object["l"] = []any{g.object(depth - 1), g.object(depth - 1)}[:g.IntN(3)]
	}
	return object
}

func (g generator) condition(depth int, roots []string) string {
	root, flag := g.pick(append(roots, roots[len(roots)-1], roots[len(roots)-1])...), g.pick(flagNames[:3]...)
	sub := func() string { return g.condition(depth-1, roots) }
	if depth == 0 {
		return fmt.Sprintf(g.pick("%s.?%s.orValue(false)", "%s.?m.%s.orValue(true)", "%s.?m.m.%s.orValue(false) == true", "has(%s.%s)",
			"%s.?m.%s.hasValue()", "%s.%s", "(has(%[1]s.m) && %[1]s.m.?%[2]s.hasValue())", "'%[2]s' in %[1]s.?m.orValue({})"), root, flag)
	}
	switch g.IntN(9) {
	case 0, 1:
		return "(" + sub() + " || " + sub() + " || " + sub() + ")"
	case 2, 3:
		return "(" + sub() + " && " + sub() + ")"
	case 4:
		return "!(" + sub() + ")"
	case 5:
		return "(" + sub() + " ? " + sub() + " : " + sub() + ")"
	case 6: // the form of many rules about one map, some of which require a field
		terms := []string{fmt.Sprintf("%s.?m.a.orValue(true) && %s", root, g.condition(0, roots[:1]))}
		for _, name := range flagNames[1:] {
			terms = append(terms, fmt.Sprintf("%s.?m.%s.orValue(%t)", root, name, name == "b"))
		}
		return "(" + strings.Join(terms, " || ") + ")"
	}
	v := g.pick("x", "y")
	return fmt.Sprintf("%s.?l.orValue([]).%s(%s, %s)", root, g.pick("exists", "exists", "all"), v, g.condition(depth-1, append(roots[:len(roots):len(roots)], v)))
}

func TestRewritesKeepMeaning(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	counted, values := 0, map[ref.Val]int{}
	for range 300 {
		text := g.condition(3, []string{"object"})
		e := MustParse(text)
		quick, unsure := Gate(e)
		original, optimised, gate, doubt := program(t, text), program(t, Format(Optimize(e))), program(t, Format(quick)), program(t, Format(unsure))
		reprinted := program(t, Format(e))
		if strings.Contains(quick.String(), "size(") {
			counted++
		}
		for range 60 {
			object := g.object(3)
			want, _ := run(original, object)
			if types.IsError(want) {
				continue
			}
			values[want]++
			got, cost := run(reprinted, object)
			if bound := new(Meter).Cost(e); got != want || float64(cost) > bound {
				t.Fatalf("%s\nprints as\n%s\nwhich gives %v at a cost of %d, bounded by %v, for %v", text, e, got, cost, bound, object)
			}
			if got, _ := run(optimised, object); got != want {
				t.Fatalf("%s\nbecomes\n%s\nwhich gives %v for %v", text, Optimize(e), got, object)
			}
			got, _ = run(gate, object)
			doubted, _ := run(doubt, object)
			if types.IsError(got) || types.IsError(doubted) || got != want && (want == types.True || doubted == types.False) {
				t.Fatalf("%s\nhas the gate\n%s\nwhich gives %v, and the doubt %s, for %v", text, quick, got, unsure, object)
			}
		}
	}
	if counted == 0 || values[types.True] < 1000 || values[types.False] < 1000 {
		t.Errorf("the generator is too tame: %d gates count fields, and the values are %v", counted, values)
	}
}

func TestOptimize(t *testing.T) {
	for text, want := range map[string]string{
		`object.l.exists(x, x.a) || object.l.exists(y, y.b)`:        `object.l.exists(x, x.a || x.b)`,
		`object.?m.a.orValue(false) || object.?m.b.orValue(0) == 1`: `has(object.m) && ((has(object.m.a) && object.m.a) || (has(object.m.b) && object.m.b == 1))`,
		`object.a && object.z || object.b && object.z`:              `(object.a || object.b) && object.z`,
		`object.?m.a.orValue(true) || object.?m.b.orValue(false)`:   `object.?m.?a.orValue(true) || (has(object.m.b) && object.m.b)`,
		`object.l.exists(x, object.a && x.b)`:                       `object.a && object.l.exists(x, x.b)`,
		`object.l.exists(x, x.a && x.l.exists(x, x.b || !x.a))`:     `object.l.exists(x, x.a && x.l.exists(x, x.b || !x.a))`,
	} {
		if got := Optimize(MustParse(text)).String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestGate(t *testing.T) {
	for text, want := range map[string]string{
		// What is missing is looked for first.
		`has(object.a) || object.l.exists(x, !has(x.b))`: `object.l.exists(x, !has(x.b)) || has(object.a)`,
		// A field that is there and right costs one test.
		`!has(object.a) && object.b || !object.?a.orValue(true)`: `!object.?a.orValue(false) && ((!has(object.a) && object.b) || (has(object.a) && !object.a))`,
	} {
		if got, doubt := Gate(MustParse(text)); got.String() != want || !doubt.IsFalse() {
			t.Errorf("%s\n got %s, with the doubt %s\nwant %s", text, got, doubt, want)
		}
	}
}

func TestReads(t *testing.T) {
	for text, want := range map[string]string{
		`has(object.a) && object.a.b == 1`:                                `[[object a b]]`,
		`has(object.a.b) || oldObject == null`:                            `[[object a b] [oldObject]]`,
		`(object.l + object.?k.orValue([])).exists(x, x.?a.b.hasValue())`: `[[object k * a b] [object l * a b]]`,
		`object.l.filter(x, x.a).all(y, y.b)`:                             `[[object l * a] [object l * b]]`,
		`'owner' in object.metadata.?labels.orValue({})`:                  `[[object metadata labels owner]]`,
		`'ALL' in object.drop`:                                            `[[object drop]]`,
		`object.m[object.key]`:                                            `[[object key] [object m *]]`,
	} {
		if got := fmt.Sprint(Reads(MustParse(text))); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestEnvFollowsTheVersion(t *testing.T) {
	const twoVariables = `object.l.all(i, x, i < 3)`
	if _, err := EnvFor(32).Check(twoVariables); err == nil {
		t.Error("1.32 accepts a loop of two variables, which it takes only in stored policies")
	}
	if got, err := EnvFor(33).Check(twoVariables); got != "bool" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASetOfStringsCostsTheSameAtAnySize(t *testing.T) {
	names := make([]string, 500)
	for i := range names {
		names[i] = fmt.Sprint("name-", i)
	}
	e := In(MustParse("object.s"), Strings(names))
	_, actual := run(program(t, Format(e)), map[string]any{"s": "other"})
	if bound := new(Meter).Cost(e); float64(actual) > bound || bound > 20 {
		t.Errorf("it costs %d, and its bound is %.0f", actual, bound)
	}
}

func TestAComparisonOfFieldsIsMadeOnce(t *testing.T) {
	for text, want := range map[string]int{`object.spec != oldObject.spec`: 1, `oldObject == null`: 0} {
		var vars Variables
		vars.Hoist(Exists(MustParse("object.l"), "x", And(Ident("x"), Shared("changed", MustParse(text)))))
		if len(vars.List) != want {
			t.Errorf("%s gives %d variables, want %d", text, len(vars.List), want)
		}
	}
}

func TestACheapPartGetsNoVariable(t *testing.T) {
	dear := Shared("dear", MustParse(`object.l.exists(x, x)`))
	var vars Variables
	vars.Hoist(List(Shared("name", MustParse(`object.?name.orValue('')`)), Shared("opposite", Not(dear)), dear))
	if len(vars.List) != 1 || vars.List[0].Name != "dear" {
		t.Errorf("got %v", vars.List)
	}
}

func TestPack(t *testing.T) {
	differs := func(name, field string) *Expr {
		return Shared(name, Ne(Optional(Ident("object"), field), Optional(Ident("oldObject"), field)))
	}
	for want, e := range map[string]*Expr{
		`[variables.changed.a, variables.changed.a2, variables.changed.a, variables.changedB] ` +
			`[{changed {'a': object.?a != oldObject.?a, 'a2': object.?z != oldObject.?z}} {changedB object.?b != oldObject.?b}]`: List(
			differs("changed.a", "a"), differs("changed.a", "z"), differs("changed.a", "a"), differs("changedB", "b")),
		`[variables.changedA] [{changedA object.?a != oldObject.?a}]`: List(differs("changed.a", "a")),
	} {
		var vars Variables
		got := fmt.Sprint(vars.Hoist(Pack(e, "changed")), vars.List)
		if got = strings.NewReplacer("dyn(", "", ")", "").Replace(got); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDropImplied(t *testing.T) {
	const same = ""
	for text, want := range map[string]string{
		`object.spec.?hostPID.orValue(false)`:                                        `has(object.spec.hostPID)`,
		`!object.spec.?hostPID.orValue(false)`:                                       `!has(object.spec.hostPID)`,
		`object.spec.containers.exists(c, c.?image.orValue('') != '')`:               `object.spec.containers.exists(c, has(c.image))`,
		`object.spec.containers.all(c, c.ports.all(p, p.?hostPort.orValue(0) == 0))`: `object.spec.containers.all(c, c.ports.all(p, !has(p.hostPort)))`,
		// A pointer can hold false, and a field without omitempty can be empty.
		`has(object.spec.hostUsers) && object.spec.hostUsers`:           same,
		`object.spec.containers.exists(c, has(c.name) && c.name != '')`: same,
		// Nothing is known of these.
		`has(params.spec.hostPID) && params.spec.hostPID`:                                       same,
		`has(object.spec.newField) && object.spec.newField`:                                     same,
		`(object.spec.containers + params.more).exists(c, has(c.image) && c.image != '')`:       same,
		`object.spec.?containers.orValue(params.more).exists(c, has(c.image) && c.image != '')`: same,
		`object.spec.containers.exists(c, params.l.exists(c, has(c.image) && c.image != ''))`:   same,
	} {
		e := MustParse(text)
		if want == same {
			want = lower(e).String()
		}
		if got := DropImplied(e, Ident("object"), reflect.TypeFor[corev1.PodTemplateSpec]()).String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
