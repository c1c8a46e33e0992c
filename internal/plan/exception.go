package plan

import (
	"slices"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/kube"
	"github.com/admitc/admitc/internal/rule"
)

// This file asks which exceptions an object has, and what they excuse. That is
// asked only once a check has failed, so other requests never pay for it.

// exceptionsOf(labels, images) stands for an object's exceptions until a policy's
// clauses, and so its table, are known. Each is a map of string lists: its name,
// its rules and, in a table with images, the object's others that it leaves out.
const exceptionsOf = "exceptionsOf"

func asksExceptions(e *celx.Expr) bool { return e.IsCall(exceptionsOf) }

var (
	grant      = celx.Ident("exception_")
	grantName  = celx.Call("_[_]", celx.Select(grant, "name"), celx.Int(0))
	grantOmits = celx.Select(grant, "others")

	imagesOfPod = celx.MustParse(`containers.map(container, container.?image.orValue('')) +
		podSpec.?volumes.orValue([]).map(volume, volume.?image.reference.hasValue(), volume.image.reference)`)
)

// grants lists the exceptions that the object has.
func (m match) grants() *celx.Expr {
	labels, images := celx.OrElse(celx.Map(), celx.Select(m.podTemplate(), "metadata"), "labels"), celx.EmptyList
	if _, ok := m.workload(); ok {
		images = celx.Shared(imagesVariable, celx.Substitute(imagesOfPod, m.bindings()))
	}
	return celx.Shared(exceptionsVariable, celx.Call(exceptionsOf, labels, images))
}

// exceptionsFor gives the exceptions that can excuse a rule's objects of one shape.
func (p *planner) exceptionsFor(r *rule.Rule, m match) []rule.Exception {
	_, hasImages := m.workload()
	return slices.DeleteFunc(slices.Clone(p.exceptions), func(x rule.Exception) bool {
		return !x.Excuses(r) || x.Images != nil && !hasImages
	})
}

func selectsLabels(x rule.Exception) bool { return len(kube.Requirements(x.Selector)) > 0 }
func selectsImages(x rule.Exception) bool { return x.Images != nil }

func (c *clause) excusesImages() bool { return slices.ContainsFunc(c.exceptions, selectsImages) }

// exceptionReads lists the fields by which an object can lose an exception.
func (c *clause) exceptionReads() (reads []celx.Path) {
	if w, _ := c.workload(); len(w.Template) == 0 && slices.ContainsFunc(c.exceptions, selectsLabels) {
		reads = append(reads, labelsPath)
	}
	if c.isPods() && c.excusesImages() {
		reads = append(reads, celx.Path{object.Name, "spec", "ephemeralContainers", celx.Each, "image"})
	}
	return reads
}

func (c *clause) namesRule() *celx.Expr {
	return celx.In(celx.String(c.rule.ID), celx.Select(grant, "rules"))
}

// exceptionLapsed holds for an update by which an exception covers less of an
// object: it takes a label away, or brings in an image that is not excused.
func (c *clause) exceptionLapsed() *celx.Expr {
	if !c.excusesImages() && !slices.ContainsFunc(c.exceptions, selectsLabels) {
		return celx.False
	}
	later := celx.Ident("later")
	stays := celx.Eq(celx.Select(later, "name"), celx.Select(grant, "name"))
	if c.excusesImages() {
		stays = celx.And(stays, celx.Call("_<=_", celx.Call("size", celx.Select(later, "others")), celx.Call("size", grantOmits)))
	}
	return celx.Exists(old(c.grants()), grant.Name, celx.And(c.namesRule(), celx.Not(celx.Exists(c.grants(), later.Name, stays))))
}

// covers is the condition that an exception's images take in what a test is
// about: a container or an image volume, or else the whole Pod.
func (c *clause) covers(t test) *celx.Expr {
	if !c.excusesImages() {
		return celx.True
	}
	whole := celx.Eq(grantOmits, celx.EmptyList)
	if t.loop == nil {
		return whole
	}
	item := celx.Ident(t.loop.Var)
	if c.overContainers(t) {
		return celx.Not(celx.In(celx.OrElse(celx.String(""), item, "image"), grantOmits))
	}
	if !slices.ContainsFunc(celx.Reads(t.when), celx.Path{item.Name, "image", "reference"}.HasPrefix) {
		return whole
	}
	return celx.Or(whole, celx.And(celx.Method("hasValue", celx.Optional(item, "image", "reference")),
		celx.Not(celx.In(celx.Select(item, "image", "reference"), grantOmits))))
}

// excusing lists the names of the object's exceptions from the rule that meet a condition.
func (c *clause) excusing(condition *celx.Expr) *celx.Expr {
	names := celx.Collect(c.grants(), grant.Name, celx.And(c.namesRule(), condition), grantName)
	if c.shape.deletes {
		names = old(names)
	}
	return celx.Shared(identifier(c.rule.ID, "exceptions"), names)
}

// firstOf is the first of some names, or empty.
func firstOf(names *celx.Expr) *celx.Expr {
	return celx.ToString(celx.Call("_[_]", celx.Add(names, celx.List(celx.String(""))), celx.Int(0)))
}

// excuse is the name of an exception that excuses a failed test, or empty.
func (c *clause) excuse(t test) *celx.Expr {
	if len(c.exceptions) == 0 {
		return nil
	}
	return firstOf(c.excusing(c.covers(t)))
}

func (c *clause) unexcused(t test) *celx.Expr {
	if len(c.exceptions) == 0 {
		return celx.True
	}
	return celx.Eq(c.excusing(c.covers(t)), celx.EmptyList)
}

// partial holds for an exception that leaves out some of the Pod's images. It
// cannot excuse a group, only hide its containers from the group's members.
var partial = celx.Ne(grantOmits, celx.EmptyList)

// seenByMember is the condition that no partial exception hides what a member's test is about.
func (c *clause) seenByMember(t test) *celx.Expr {
	if c.covers(t).Equal(c.covers(test{})) {
		return celx.True
	}
	return celx.Eq(c.excusing(celx.And(partial, c.covers(t))), celx.EmptyList)
}
