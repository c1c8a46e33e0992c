package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/admitc/admitc/compiler"
	"github.com/admitc/admitc/internal/audit"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/check"
	"github.com/admitc/admitc/internal/cluster"
	"github.com/admitc/admitc/internal/diff"
	"github.com/admitc/admitc/internal/document"
	"github.com/admitc/admitc/internal/revision"
	"github.com/admitc/admitc/internal/terminal"
)

type diffFlags struct {
	*compileFlags
	format   diff.Format
	revision string
	against  check.Options
	live     bool
	clusters cluster.Flags
	filter   cluster.Filter
}

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW [--against MANIFEST...] [--live]",
		Short: "Show what a change of policy does",
		Long: "Show what changed in the rules, and which objects change verdict.\n\n" +
			"OLD and NEW are sources, compiled bundles or hand-written policies. The exit status is 1\n" +
			"if they differ, and 2 if anything could not be read or judged.",
		Example: "  admitc diff old/ new/ --against apps/\n" +
			"  admitc diff --git-rev origin/main policy/ --against apps/ --format markdown\n" +
			"  admitc diff --git-rev HEAD policy/ --live --context prod",
	}
	f := &diffFlags{compileFlags: addCompileFlags(cmd), format: diff.Text}
	flags := cmd.Flags()
	flags.Var(&f.format, "format", "text, json or markdown")
	flags.StringVar(&f.revision, "git-rev", "", "read OLD as it is in this git `REVISION`; NEW is then by default the same path")
	argsBefore := 0
	flags.Func("against", "judge these `MANIFESTS` by both sides", func(path string) error {
		if len(f.against.Manifests) == 0 {
			argsBefore = flags.NArg()
		}
		f.against.Manifests = append(f.against.Manifests, path)
		return nil
	})
	flags.StringArrayVar(&f.against.State, "state", nil, "`MANIFESTS` of what else the cluster holds, such as Namespaces")
	flags.BoolVar(&f.live, "live", false, "judge what a cluster stores by both sides; it only reads")
	f.clusters.Bind(flags)
	f.filter.Bind(flags)
	flags.Lookup("namespace").Usage = "with --live, only these namespaces; with --against, that of manifests which name none"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// Further paths after --against are manifests too, as a shell's glob gives them.
		policyArgs := max(argsBefore, 2)
		if f.revision != "" {
			policyArgs = max(argsBefore, 1)
		}
		if len(f.against.Manifests) > 0 && len(args) > policyArgs {
			args, f.against.Manifests = args[:policyArgs], append(f.against.Manifests, args[policyArgs:]...)
		}
		if len(args) == 1 && f.revision != "" {
			args = append(args, args[0])
		}
		if len(args) != 2 {
			return errors.New("diff needs OLD and NEW, or --git-rev and one path; see admitc diff --help")
		}
		if err := f.validate(cmd, args); err != nil {
			return err
		}
		return f.run(cmd, args[0], args[1])
	}
	return cmd
}

// validate refuses the flags that would be without effect.
func (f *diffFlags) validate(cmd *cobra.Command, policies []string) error {
	for _, name := range []string{"kubeconfig", "context", "all-contexts", "selector"} {
		if cmd.Flags().Changed(name) && !f.live {
			return fmt.Errorf("--%s goes with --live", name)
		}
	}
	if n := len(f.filter.Namespaces); n == 1 {
		f.against.Namespace = f.filter.Namespaces[0]
	} else if n > 1 && len(f.against.Manifests) > 0 {
		return errors.New("--against takes one namespace")
	}
	if policies[0] == document.Stdin && f.revision != "" {
		return errors.New("standard input has no git revisions")
	}
	return document.StdinOnce(slices.Concat(policies, f.against.Manifests, f.against.State))
}

func (f *diffFlags) run(cmd *cobra.Command, oldPath, newPath string) error {
	before, oldErr := f.side(cmd, oldPath, f.revision)
	after, newErr := f.side(cmd, newPath, "")
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	report, err := diff.New(before, after)
	if err == nil && len(f.against.Manifests) > 0 {
		err = check.Compare(cmd.Context(), before, after, f.against, cmd.InOrStdin(), report.Add)
	}
	if err == nil && f.live {
		err = f.judgeClusters(cmd, before, after, report)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(report.Write(cmd.OutOrStdout(), f.format), report.Err()); err != nil || !report.Differs() {
		return err
	}
	return errFindings
}

// side may be empty, as before the first policy or after the last.
func (f *diffFlags) side(cmd *cobra.Command, path, rev string) (_ *bundle.Bundle, err error) {
	var files []document.File
	if rev == "" {
		files, err = document.ReadFiles(cmd.InOrStdin(), path)
	} else if files, err = revision.ReadFiles(cmd.Context(), rev, path); err == nil {
		path = fmt.Sprintf("%s at %s", path, rev)
	}
	if err != nil {
		return nil, err
	}
	b, err := f.loadFiles(cmd, files)
	if errors.Is(err, compiler.ErrNoPolicies) {
		cmd.PrintErrln("notice:", path, "has no policies")
		return &bundle.Bundle{}, nil
	}
	return b, err
}

func (f *diffFlags) judgeClusters(cmd *cobra.Command, before, after *bundle.Bundle, report *diff.Report) error {
	contexts, err := f.clusters.Contexts()
	if err != nil {
		return err
	}
	options := audit.Options{Contexts: contexts, Filter: f.filter, Progress: terminal.NewProgress(cmd.ErrOrStderr())}
	audited, err := audit.Compare(cmd.Context(), options, before, after, report.Add)
	if err != nil {
		return err
	}
	audited.Qualify(report)
	return nil
}
