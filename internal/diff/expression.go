package diff

func (d *details) expression(before, after string) {
	d.add(Expression, "", before, after, Unknown)
}
