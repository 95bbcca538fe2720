package main

import (
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
)

// optionFlags returns the options as flags for a subcommand. Running a command
// reads them with setting.CutOptions, without the cost of building these.
func optionFlags() []cli.Flag {
	var flags []cli.Flag
	for key := range setting.Options() {
		switch {
		case key.IsList():
			flags = append(flags, &cli.StringSliceFlag{Name: key.Option, Usage: key.Usage, KeepSpace: true})
		case key.IsToggle():
			flags = append(flags, &cli.BoolFlag{Name: key.Option, Usage: key.Usage, DisableDefaultText: true})
		default:
			flags = append(flags, &cli.StringFlag{Name: key.Option, Usage: key.Usage})
		}
	}
	return flags
}

// someOptionFlags returns the flags of the named options.
func someOptionFlags(names ...string) []cli.Flag {
	return slices.DeleteFunc(optionFlags(), func(flag cli.Flag) bool { return !slices.Contains(names, flag.Names()[0]) })
}

func scopeFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "scope", Usage: usage}
}

// readOptions collects the options given before and after a subcommand's name.
func readOptions(c *cli.Context) setting.Given {
	given := setting.Given{}
	for _, level := range slices.Backward(c.Lineage()) {
		if level.Command == nil {
			continue
		}
		names := level.LocalFlagNames()
		for key := range setting.Options() {
			switch {
			case !slices.Contains(names, key.Option):
			case key.IsList():
				given.Add(key, level.StringSlice(key.Option)...)
			case key.IsToggle():
				given.Add(key, strconv.FormatBool(level.Bool(key.Option)))
			default:
				given.Add(key, level.String(key.Option))
			}
		}
	}
	return given
}

// namedSession returns the id for which a name stands. A guarded line knows no
// later session than its own.
func namedSession(name string, caller *pipeline.Caller) (string, error) {
	if caller != nil && name == pipeline.LastSession {
		return caller.Session, nil
	}
	return pipeline.ResolveSession(name)
}

// placeOf says whose settings a command is about, without reading them.
func placeOf(o setting.Given) (setting.Place, error) {
	s, err := pipeline.Locate(o)
	if err != nil {
		return setting.Place{}, err
	}
	return s.Place(), nil
}
