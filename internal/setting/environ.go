package setting

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
)

// Environ returns the options as entries of an environment, with the meaning
// that they have here and now: paths are absolute, and a list includes what its
// variable holds already.
func (g Given) Environ() ([]string, error) {
	var entries []string
	for key := range Options() {
		if len(g[key.Option]) == 0 {
			continue
		}
		value, err := key.asVariable(slices.Clone(g[key.Option]))
		if err != nil {
			return nil, err
		}
		if value != "" {
			entries = append(entries, VariableOf(key.Option)+"="+value)
		}
	}
	return entries, nil
}

func (k *Key) asVariable(values []string) (_ string, err error) {
	separator := ","
	if k.IsPath {
		separator = string(filepath.ListSeparator)
		for i, path := range values {
			if !isName(k, path) && !strings.HasPrefix(path, "~") {
				if values[i], err = filepath.Abs(path); err != nil {
					return "", err
				}
			}
			if k.IsList() && len(filepath.SplitList(values[i])) > 1 {
				return "", hint.Wrap(fmt.Errorf("--%s %s cannot be passed on in a variable", k.Option, display.Visible(path)),
					"put it in the "+k.Option+" setting")
			}
		}
	}
	if inherited := os.Getenv(VariableOf(k.Option)); k.IsList() && inherited != "" {
		values = slices.Insert(values, 0, inherited)
	}
	return strings.Join(values, separator), nil
}

// Inherited returns the given options that a guardrun inside the sandbox keeps,
// as entries of an environment.
func (g Given) Inherited() []string {
	var entries []string
	for key := range Options() {
		if value := g.Typed(key.Option); key.Inherited && value != "" {
			entries = append(entries, VariableOf(key.Option)+"="+value)
		}
	}
	return entries
}
