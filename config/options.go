package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/tomlfile"
)

// Options are the values of command-line options, as they were typed. An empty
// or nil field was not given.
type Options struct {
	Mode, Workspace, Ask, Shell, Level, Network string

	Write, AllowHosts []string
	Automagic         *bool
}

// An option sets a key, by its flag or by its variable.
type option struct {
	key, flag, variable string
	given               []string
}

func (o Options) table() []option {
	var automagic string
	if o.Automagic != nil {
		automagic = strconv.FormatBool(*o.Automagic)
	}
	return []option{
		{"mode", "--mode", "GUARDRUN_MODE", []string{o.Mode}},
		{"workspace_mode", "--workspace-mode", "GUARDRUN_WORKSPACE_MODE", []string{o.Workspace}},
		{"automagic", "--automagic", "GUARDRUN_AUTOMAGIC", []string{automagic}},
		{"ask", "--ask", "GUARDRUN_ASK", []string{o.Ask}},
		{"shell", "--shell", "GUARDRUN_SHELL", []string{o.Shell}},
		{"sandbox.level", "--level", "GUARDRUN_LEVEL", []string{o.Level}},
		{"sandbox.network", "--network", "GUARDRUN_NETWORK", []string{o.Network}},
		{"sandbox.write", "--write", "GUARDRUN_WRITE", o.Write},
		{"sandbox.allow_hosts", "--allow-host", "GUARDRUN_ALLOW_HOST", o.AllowHosts},
	}
}

// values returns what the variables and the options say. A relative path in a
// variable starts from the project, as the current folder is an agent's to change.
func (o Options) values(project string) (variables, options []setting.Value, err error) {
	for _, opt := range o.table() {
		key := setting.Lookup(opt.key)
		like := setting.Value{Key: key, Scope: setting.Variable, Origin: opt.variable}
		if variables, err = appendGiven(variables, like, splitVariable(key, os.Getenv(opt.variable)), project); err != nil {
			return nil, nil, err
		}
		like.Scope, like.Origin = setting.Option, opt.flag
		if options, err = appendGiven(options, like, opt.given, "."); err != nil {
			return nil, nil, err
		}
	}
	return variables, options, nil
}

func splitVariable(key *setting.Key, text string) []string {
	switch {
	case text == "":
		return nil
	case key.IsList() && key.IsPath:
		return filepath.SplitList(text)
	case key.IsList():
		return strings.Fields(strings.ReplaceAll(text, ",", " "))
	case key.Kind == tomlfile.Bool:
		if on, err := strconv.ParseBool(text); err == nil {
			text = strconv.FormatBool(on)
		}
	}
	return []string{text}
}

func appendGiven(values []setting.Value, v setting.Value, given []string, dir string) ([]setting.Value, error) {
	for _, text := range given {
		if text == "" {
			continue
		}
		var err error
		if v.Key.IsPath {
			v.Text, err = absolute(v.Key, text, dir)
		} else {
			v.Text, err = v.Key.Normalize(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.Origin, err)
		}
		values = append(values, v)
	}
	return values, nil
}

func absolute(key *setting.Key, text, dir string) (string, error) {
	if dir == "." {
		dir, _ = os.Getwd() // if it is gone, only relative paths fail
	}
	path, ok := setting.Absolute(key, text, dir)
	if !ok {
		return "", fmt.Errorf("there is no folder for %q to start from; give an absolute path", text)
	}
	return path, nil
}
