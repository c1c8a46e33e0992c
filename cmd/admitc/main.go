// Command admitc compiles admission policy into Kubernetes' own policy objects.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/admitc/admitc/internal/diag"
)

// errFindings ends a command that did its job and has reported denials, failed
// tests or differences.
var errFindings = errors.New("findings")

func main() { os.Exit(run()) }

func run() int {
	root := &cobra.Command{
		Use:           "admitc",
		Short:         "Compile admission policy into Kubernetes' own policy objects",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		initCommand(),
		compileCommand(),
		checkCommand(),
		testCommand(),
		auditCommand(),
		diffCommand(),
		serveCommand(),
		costCommand(),
		templatesCommand(),
		explainCommand(),
		versionCommand(),
	)
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	default:
		for line := range strings.Lines(err.Error()) {
			if line = strings.TrimSpace(line); line != "" {
				fmt.Fprintln(os.Stderr, "error:", diag.Printable(line))
			}
		}
		return 2
	}
}
