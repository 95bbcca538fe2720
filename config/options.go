package config

import (
	"fmt"

	"github.com/guardrun/guardrun/internal/setting"
)

// Options are the values of command-line options, as they were typed.
type Options struct {
	// ByName holds options by their name without the dashes, such as "allow-host".
	ByName map[string][]string
	// Mode, if set, counts as a --mode that was typed after those.
	Mode string
}

func (o Options) given() (setting.Given, error) {
	given := setting.Given{}
	for name, values := range o.ByName {
		key := setting.LookupOption(name)
		if key == nil {
			return nil, fmt.Errorf("--%s is not an option", name)
		}
		given.Add(key, values...)
	}
	if o.Mode != "" {
		given.Add(setting.Lookup("mode"), o.Mode)
	}
	return given, nil
}
