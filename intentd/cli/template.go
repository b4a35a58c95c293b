package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/template"
)

// templateFlag adds --template, which stands for other flags of run, and its command.
func templateFlag(cmd *cobra.Command) {
	cmd.Flags().String("template", "", "run the Actor in this `FILE`, as the Kubernetes controller would")
	excludes(cmd, "template", "file", "workspace", "ceiling", "image", "name", "rm", "in", "grant", "step")
}

// applyTemplate sets the flags that a template stands for, and returns its command. What was typed wins.
func (f *runFlags) applyTemplate(cmd *cobra.Command, typed []string) ([]string, error) {
	name := cmd.Flag("template").Value.String()
	spec, err := readTemplate(name, typed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	grant := "--in=" + spec.Enforcement.GrantRef.Name
	if cmd.Flag("server").Changed {
		grant = "--grant=" + filepath.Join(filepath.Dir(name), spec.Enforcement.GrantRef.Name)
	}
	if cmd.Flag("cpus").Changed {
		spec.CPUs = 0
	}
	if cmd.Flag("memory").Changed {
		spec.MemoryMiB = 0
	}
	typedEnv := slices.Clone(f.env)
	if err := cmd.Flags().Parse(append(spec.RunFlags(), grant)); err != nil {
		return nil, err
	}
	f.env = append(f.env[len(typedEnv):], typedEnv...)
	f.folder = spec.WorkingDir
	return spec.Command, nil
}

func readTemplate(name string, command []string) (template.Spec, error) {
	file, err := os.Open(name)
	if err != nil {
		return template.Spec{}, errors.Unwrap(err)
	}
	defer file.Close()
	spec, err := template.Read(file)
	if err != nil {
		return spec, err
	}
	if len(command) > 0 {
		spec.Command = command
	}
	if refused := spec.Check(); refused != nil {
		return spec, errors.New(refused.Message)
	}
	if spec.Suspend {
		return spec, errors.New("spec.suspend is set, so the actor stays inactive")
	}
	return spec, nil
}
