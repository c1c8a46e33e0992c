package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	root := rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			_, args, _ := strings.Cut(line, " admitc ")
			args = strings.FieldsFunc(args, func(r rune) bool { return strings.ContainsRune("|&>#", r) })[0]
			if output, err := exec.Command("admitc", append(strings.Fields(existingFiles.Replace(args)), "--help")...).CombinedOutput(); err != nil {
				t.Errorf("%s%s", line, output)
			}
		}
	}
}

// existingFiles names a file that exists, for the flags that read theirs at once.
var existingFiles = strings.NewReplacer("ca.pem", "main.go")
