package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/pipeline"
)

func changesCommand(caller *pipeline.Caller) *cli.Command {
	return &cli.Command{
		Name:      "changes",
		Usage:     "list what commands have changed in this project",
		UsageText: "guardrun changes [--session ID] [--json]\nguardrun changes forget ID | --session ID | --all",
		Flags:     []cli.Flag{sessionFlag("list only the"), switchFlag("json", "print a JSON object for each entry")},
		Action:    func(c *cli.Context) error { return listChanges(c, caller) },
		Subcommands: []*cli.Command{{
			Name:      "forget",
			Usage:     "delete entries, with the old contents that they hold",
			UsageText: "guardrun changes forget ID | --session ID | --all",
			Flags:     []cli.Flag{sessionFlag("forget all"), switchFlag("all", "empty the store, for all projects")},
			Action:    func(c *cli.Context) error { return forgetChanges(c, caller) },
		}},
	}
}

func diffCommand(caller *pipeline.Caller) *cli.Command {
	return selecting(&cli.Command{
		Name:        "diff",
		Usage:       "show what a command changed, as a patch",
		UsageText:   "guardrun diff [ID | --since ID | --session ID] [PATH...] [--stat]",
		Description: "Without an ID it shows the command that undo would take back.",
		Flags:       []cli.Flag{sinceFlag("show"), sessionFlag("show all"), switchFlag("stat", "only count the lines of each file")},
	}, caller, showDiff)
}

func undoCommand(caller *pipeline.Caller) *cli.Command {
	return selecting(&cli.Command{
		Name:      "undo",
		Usage:     "take back what a command changed",
		UsageText: "guardrun undo [ID | --since ID | --session ID] [PATH...] [--dry-run] [--skip-conflicts] [--force]",
		Description: `Without an ID it takes back the latest command that has not been undone. An undo
has an ID too, and undoing that is redo. Exits 1 on a conflict, which changes
nothing, and whenever something is not back.`,
		Flags: []cli.Flag{
			sinceFlag("take back"),
			sessionFlag("take back all"),
			switchFlag("dry-run", "only say what would be done"),
			switchFlag("skip-conflicts", "do the rest, and name what is left"),
			switchFlag("force", "also replace what has been changed since; that is kept too"),
		},
	}, caller, undo)
}

func sessionFlag(verb string) cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: verb + " commands of the session `ID`, or of the last"}
}

func sinceFlag(verb string) cli.Flag {
	return &cli.StringFlag{Name: "since", Usage: verb + " the command `ID` and all later ones of its session"}
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// A selection is the arguments of diff or undo.
type selection struct {
	journal.Selection
	switches []string
	words    []string // as they were given
}

// selecting makes a command take its flags anywhere. The library stops at the
// first other word, and would take a later --dry-run for a path.
func selecting(command *cli.Command, caller *pipeline.Caller, act func(*cli.Context, *pipeline.Caller, selection) error) *cli.Command {
	command.SkipFlagParsing = true
	command.Action = func(c *cli.Context) error {
		s, err := readSelection(c)
		switch {
		case err != nil:
			return usageError(c, err, false)
		case slices.Contains(s.switches, "--help"):
			return cli.ShowSubcommandHelp(c)
		}
		if s.Session, err = namedSession(s.Session, caller); err != nil {
			return err
		}
		return act(c, caller, s)
	}
	return command
}

func readSelection(c *cli.Context) (s selection, err error) {
	s.words = c.Args().Slice()
	onlyPaths := false
	for i := 0; i < len(s.words); i++ {
		word := s.words[i]
		name, value, hasValue := strings.Cut(word, "=")
		switch {
		case word == "":
			return s, errors.New("an argument is empty")
		case !onlyPaths && s.ID == "" && strings.HasPrefix(word, "dec_"):
			s.ID = word
		case onlyPaths || word[0] != '-':
			path, err := filepath.Abs(word)
			if err != nil {
				return s, err
			}
			s.Paths = append(s.Paths, new(paths.Resolver).Entry(path))
		case word == "--":
			onlyPaths = true
		case name == "--session", name == "--since":
			// The gate takes a --dry-run at its word, so it must never pass for an ID.
			if !hasValue && i+1 < len(s.words) && !strings.HasPrefix(s.words[i+1], "-") {
				i++
				value = s.words[i]
			}
			if value == "" {
				return s, errors.New(name + " needs an ID")
			} else if name == "--since" {
				s.Since = value
			} else {
				s.Session = value
			}
		case word == "-h":
			s.switches = append(s.switches, "--help")
		case slices.ContainsFunc(c.Command.Flags, func(flag cli.Flag) bool { return "--"+flag.Names()[0] == word }):
			s.switches = append(s.switches, word)
		default:
			return s, fmt.Errorf("%s has no option %s", c.Command.Name, word)
		}
	}
	if s.ID != "" && s.Session != "" {
		return s, errors.New("give an ID or --session, not both")
	}
	if s.Since != "" && s.ID+s.Session != "" {
		return s, errors.New("--since goes with neither another ID nor --session")
	}
	return s, nil
}
