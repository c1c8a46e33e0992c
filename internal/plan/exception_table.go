package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/kube"
	"github.com/admitc/admitc/internal/rule"
)

// Exceptions are compiled to data: one table per policy, whose rows are found by
// namespace and then tested one by one.
//
// A row is a map of string lists. Beside name, rules and images (one regular
// expression), "+key" has the values that a label must have and "-key" those
// that it must not; no values means any.
//
// Where a namespace has many, a row is instead filed under a label that it
// requires or the start of its images, so that only objects with that meet it.
type exceptionTable struct {
	byNamespace map[string][]*celx.Expr
	// byKey has one row for each "namespace:label=value" or "namespace:image prefix".
	byKey         map[string]*celx.Expr
	crowded       []string // the namespaces in byKey
	labelNames    []string
	prefixLengths []int
	hasImages     bool
}

const (
	maxUnfiledRows = 16 // in a namespace that is not crowded
	maxKeysPerRow  = 4
	maxLookups     = 24       // of label names, and of lengths of prefixes
	maxPieceBytes  = 40 << 10 // a table comes in pieces, as an expression's length is limited
)

// withExceptions gives a function that puts the clauses' table into an expression.
func withExceptions(clauses ...*clause) func(*celx.Expr) *celx.Expr {
	t, lookups := newExceptionTable(clauses), map[celx.Key]*celx.Expr{}
	return func(e *celx.Expr) *celx.Expr {
		if !mentionsExceptions(e) {
			return e
		}
		return celx.Rewrite(e, func(e *celx.Expr) *celx.Expr {
			if !asksExceptions(e) {
				return e
			} else if lookups[e.Key()] == nil {
				lookups[e.Key()] = t.lookUp(e.Args[0], e.Args[1])
			}
			return lookups[e.Key()]
		})
	}
}

func mentionsExceptions(e *celx.Expr) bool {
	for part := range e.All() {
		if asksExceptions(part) {
			return true
		}
	}
	return false
}

func newExceptionTable(clauses []*clause) *exceptionTable {
	t := &exceptionTable{byNamespace: map[string][]*celx.Expr{}, byKey: map[string]*celx.Expr{}}
	byName, count := map[string]rule.Exception{}, map[string]int{}
	for _, c := range clauses {
		for _, x := range c.exceptions {
			if _, known := byName[x.Name]; !known {
				byName[x.Name], count[x.Namespace], t.hasImages = x, count[x.Namespace]+1, t.hasImages || selectsImages(x)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		x := byName[name]
		if row, possible := exceptionRow(x); possible && (count[x.Namespace] <= maxUnfiledRows || !t.file(x, celx.JSON(row))) {
			t.byNamespace[x.Namespace] = append(t.byNamespace[x.Namespace], celx.JSON(row))
		}
	}
	slices.Sort(t.crowded)
	slices.Sort(t.labelNames)
	slices.Sort(t.prefixLengths)
	t.crowded = slices.Compact(t.crowded)
	return t
}

// file puts a row under keys of which every object that it excuses has one. It
// reports false if there are none that are free.
func (t *exceptionTable) file(x rule.Exception, row *celx.Expr) bool {
	claim := func(keys []string) bool {
		taken := func(key string) bool { return t.byKey[x.Namespace+":"+key] != nil }
		if x.Namespace == "" || len(keys) == 0 || len(keys) > maxKeysPerRow || slices.ContainsFunc(keys, taken) {
			return false
		}
		for _, key := range keys {
			t.byKey[x.Namespace+":"+key] = row
		}
		t.crowded = append(t.crowded, x.Namespace)
		return true
	}
	for _, r := range kube.Requirements(x.Selector) {
		var pairs []string
		for _, value := range r.Values {
			pairs = append(pairs, r.Key+"="+value)
		}
		known := slices.Contains(t.labelNames, r.Key)
		if !isNegative(r) && (known || len(t.labelNames) < maxLookups) && claim(pairs) {
			if !known {
				t.labelNames = append(t.labelNames, r.Key)
			}
			return true
		}
	}
	var prefixes []string
	lengths := slices.Clone(t.prefixLengths)
	for _, glob := range x.Images {
		prefix := glob[:strings.IndexAny(glob+"*", "*?")]
		if prefixes = append(prefixes, prefix); !slices.Contains(lengths, len(prefix)) {
			lengths = append(lengths, len(prefix))
		}
	}
	if len(lengths) > maxLookups || !claim(prefixes) {
		return false
	}
	t.prefixLengths = lengths
	return true
}

var (
	selectedRows = celx.MustParse(`rows.filter(row, row.all(key,
		!key.startsWith('+') && !key.startsWith('-') ||
		key.startsWith('+') == (key.substring(1) in labels && (size(row[key]) == 0 || labels[key.substring(1)] in row[key]))))`)
	rowsWithImages = celx.MustParse(`selected.map(row, {
			'name': row.name,
			'rules': row.rules,
			'others': has(row.images) ? images.filter(image, !image.matches(row.images[0])) : []
		}).filter(row, size(row.others) < size(images))`)

	labelKeys = celx.MustParse(`names.map(key, place + key + '=' + labels[?key].orValue(''))`)
	// Before Kubernetes 1.34, text is the only way to flatten a list.
	imageKeys = celx.MustParse(`images.map(image,
		dyn(lengths).map(n, n <= size(image), place + image.substring(0, n)).join(' ')).join(' ').split(' ')`)
	keysInPiece = celx.MustParse(`keys.filter(key, piece[?key].hasValue())`)
	rowsAtKeys  = celx.MustParse(`size(found) == 0 ? [] : piece.map(key, key in found, piece[key])`)
)

// lookUp is what exceptionsOf stands for.
func (t *exceptionTable) lookUp(labels, images *celx.Expr) *celx.Expr {
	bindings := celx.Bindings{"labels": labels, "images": images}
	bindings["rows"] = celx.Add(t.unfiledRows(), t.filedRows(labels, images))
	bindings["selected"] = celx.Substitute(selectedRows, bindings)
	if !t.hasImages {
		return bindings["selected"]
	}
	return celx.Substitute(rowsWithImages, bindings)
}

func (t *exceptionTable) unfiledRows() *celx.Expr {
	var lists, entries []*celx.Expr
	for _, namespace := range slices.Sorted(maps.Keys(t.byNamespace)) {
		for _, rows := range inPieces(t.byNamespace[namespace], 1) {
			if namespace != "" {
				entries = append(entries, celx.String(namespace), celx.List(rows...))
				continue
			}
			// A request about a Namespace has its name as the namespace.
			isClusterScoped := celx.Or(celx.Eq(requestNamespace, celx.String("")), celx.Eq(requestKind, celx.String("Namespace")))
			lists = append(lists, celx.Shared("clusterExceptions", celx.If(isClusterScoped, celx.List(rows...), celx.EmptyList)))
		}
	}
	for _, piece := range inPieces(entries, 2) {
		found := celx.Call("_[?_]", celx.Map(piece...), requestNamespace)
		lists = append(lists, celx.Shared("namespaceExceptions", celx.Method("orValue", found, celx.EmptyList)))
	}
	return celx.Add(lists...)
}

func (t *exceptionTable) filedRows(labels, images *celx.Expr) *celx.Expr {
	bindings := celx.Bindings{
		"labels": labels, "names": celx.Strings(t.labelNames), "images": images, "lengths": celx.JSON(t.prefixLengths),
		"place": celx.Add(requestNamespace, celx.String(":")),
	}
	keys := celx.Substitute(labelKeys, bindings)
	if len(t.prefixLengths) > 0 {
		keys = celx.Add(keys, celx.Substitute(imageKeys, bindings))
	}
	var lists, entries []*celx.Expr
	for _, key := range slices.Sorted(maps.Keys(t.byKey)) {
		entries = append(entries, celx.String(key), t.byKey[key])
	}
	isCrowded := celx.Shared("hasManyExceptions", celx.In(requestNamespace, celx.Strings(t.crowded)))
	for _, piece := range inPieces(entries, 2) {
		// A bare constant would be written out at each use.
		shared := celx.Shared("filedExceptions", celx.If(isCrowded, celx.Map(piece...), celx.Map()))
		bindings := celx.Bindings{"keys": celx.Shared("filingKeys", keys), "piece": shared}
		bindings["found"] = celx.Shared("keysFound", celx.Substitute(keysInPiece, bindings))
		lists = append(lists, celx.Shared("filedExceptionsFound", celx.Substitute(rowsAtKeys, bindings)))
	}
	return celx.If(isCrowded, celx.Add(lists...), celx.EmptyList)
}

// inPieces divides items, which go in groups of a size, into runs of bounded text.
// Groups of two are a map's entries, so no run repeats a key.
func inPieces(items []*celx.Expr, size int) (pieces [][]*celx.Expr) {
	used := 0
	for group := range slices.Chunk(items, size) {
		length := len(celx.List(group...).String())
		if used += length; pieces == nil || used > maxPieceBytes || size == 2 && slices.ContainsFunc(pieces[len(pieces)-1], group[0].Equal) {
			pieces, used = append(pieces, nil), length
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], group...)
	}
	return pieces
}

// exceptionRow reports false for an exception whose selector can match nothing.
func exceptionRow(x rule.Exception) (map[string][]string, bool) {
	row := map[string][]string{"name": {x.Name}, "rules": x.Rules}
	if len(x.Images) > 0 {
		patterns := make([]string, len(x.Images))
		for i, glob := range x.Images {
			patterns[i] = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
		}
		row["images"] = []string{"^(" + strings.Join(patterns, "|") + ")$"}
	}
	for _, r := range kube.Requirements(x.Selector) {
		key := map[bool]string{false: "+", true: "-"}[isNegative(r)] + r.Key
		before, repeated := row[key]
		switch values := append([]string{}, r.Values...); {
		case !repeated, !isNegative(r) && len(before) == 0, isNegative(r) && len(values) == 0:
			row[key] = values
		case len(before) == 0 || len(values) == 0: // what is there already says more
		case isNegative(r):
			row[key] = append(before, values...)
		default:
			if row[key] = slices.DeleteFunc(values, func(v string) bool { return !slices.Contains(before, v) }); len(row[key]) == 0 {
				return nil, false
			}
		}
	}
	return row, true
}

// The variables whose cost is bounded by the ceilings on exceptions.
const (
	exceptionsVariable = "exceptions"
	imagesVariable     = "imagesToExcuse"
)

// The ceilings on the exceptions that one object has.
const (
	maxGrants       = 5
	maxPatternBytes = 1000 // of their images, together
)

// lookupCost bounds testing the rows of the clauses' table, where the meter would
// take every row to be the largest, and to match. A key of a row costs at most 25
// beside its values, and a pattern a quarter of its bytes for every ten of an image.
func lookupCost(clauses []*clause) float64 {
	scans, longest := map[string]int{}, 0
	for _, c := range clauses {
		for _, x := range c.exceptions {
			row, _ := exceptionRow(x)
			scans[x.Name], longest = 25, max(longest, len(strings.Join(row["images"], "")))
			for _, values := range row {
				scans[x.Name] += 25 + len(values)
			}
		}
	}
	cost := celx.MaxContainers * (celx.MaxText/10 + 2) * min(maxGrants*(longest+8), maxPatternBytes) / 4
	for _, scan := range scans {
		cost += scan
	}
	return float64(cost)
}

// isVariable reports whether v is the named one, for the new or the stored object.
func isVariable(v celx.Variable, name string) bool {
	base := strings.TrimRight(v.Name, "0123456789")
	return base == name || base == identifier("old", name)
}
