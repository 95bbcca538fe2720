package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/trust"
)

func rulesCommand() *cli.Command {
	flags := func(scopeUsage string) []cli.Flag {
		return append(someOptionFlags("project", "session"), scopeFlag(scopeUsage))
	}
	const addTo = "where to keep them: `SCOPE` is local (the default), project, user or session"
	return &cli.Command{
		Name:   "rules",
		Usage:  "list, add, remove or import allow, ask and deny rules",
		Action: needSubcommand,
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "print every rule with its origin",
				Flags: someOptionFlags("project", "session"), Action: listRules,
			},
			{
				Name: "add", Usage: "add a rule, such as 'Bash(git push *)'", ArgsUsage: "allow|ask|deny RULE",
				Flags: flags(addTo), Action: addRule,
			},
			{
				Name: "remove", Usage: "remove a rule from wherever it is", ArgsUsage: "RULE",
				Flags: flags("remove it only from `SCOPE`: local, project, user or session"), Action: removeRule,
			},
			{
				Name: "import", Usage: "add the allow, ask and deny lists of a JSON file", ArgsUsage: "FILE.json",
				Flags: flags(addTo), Action: importRules,
			},
		},
	}
}

func listRules(c *cli.Context) error {
	values, _, err := explainSettings(c)
	if err != nil {
		return err
	}
	var rules []config.Value
	for _, v := range values {
		if name, ok := strings.CutPrefix(v.Key, "rules."); ok && v.Text != "" {
			v.Key = name
			rules = append(rules, v)
		}
	}
	if len(rules) == 0 {
		notice.Say("there are no rules", "guardrun rules add deny 'Bash(git push *)'")
	}
	printValues(c.App.Writer, rules)
	return nil
}

func addRule(c *cli.Context) error {
	if err := countArguments(c, 2, 2); err != nil {
		return err
	}
	return storeRules(c, setting.Rules{strings.ToLower(c.Args().First()): {c.Args().Get(1)}})
}

func importRules(c *cli.Context) error {
	if err := countArguments(c, 1, 1); err != nil {
		return err
	}
	data, err := os.ReadFile(c.Args().First())
	if err != nil {
		return err
	}
	imported, err := setting.Import(c.Args().First(), data)
	if err != nil {
		return hint.Wrap(err, "nothing was imported; correct the file and import it again")
	}
	for _, skipped := range imported.Skipped {
		notice.Say("skipped "+skipped, "")
	}
	return storeRules(c, imported.Rules)
}

func storeRules(c *cli.Context, rules setting.Rules) error {
	place, err := placeOf(readOptions(c))
	if err != nil {
		return err
	}
	scope := chosenScope(c, setting.Local)
	inProject := scope == setting.Local || scope == setting.Project
	if inProject && place.Project == "" {
		return hint.Wrap(errors.New("there is no project here"), "change into one, or add --scope user for rules that hold everywhere")
	}
	if err := place.AddRules(scope, rules); err != nil {
		return err
	}
	for _, name := range setting.Lists() {
		for _, text := range rules[name] {
			fmt.Fprintln(c.App.Writer, name, display.Visible(text))
		}
	}
	fmt.Fprintln(c.App.Writer, "saved in", describeScope(place, scope))
	if record, _ := trust.Find(place.Project, place.Repository); inProject && record == nil {
		notice.Say("this project is not trusted: its allow rules are not in force, and its denials are not pinned", "guardrun trust")
	}
	return nil
}

func removeRule(c *cli.Context) error {
	if err := countArguments(c, 1, 1); err != nil {
		return err
	}
	place, err := placeOf(readOptions(c))
	if err != nil {
		return err
	}
	scopes := []setting.Scope{setting.Session, setting.Local, setting.Project, setting.User}
	if c.IsSet("scope") {
		scopes = []setting.Scope{chosenScope(c, "")}
	}
	text, found := c.Args().First(), false
	for _, scope := range scopes {
		removed, err := place.RemoveRule(scope, text)
		if err != nil {
			return err
		}
		if removed {
			found = true
			fmt.Fprintln(c.App.Writer, "removed", display.Visible(text), "from", describeScope(place, scope))
		}
	}
	if !found {
		return hint.Wrap(fmt.Errorf("there is no rule %s", display.Visible(text)), "guardrun rules list shows how each is spelled")
	}
	return nil
}

func chosenScope(c *cli.Context, otherwise setting.Scope) setting.Scope {
	if !c.IsSet("scope") {
		return otherwise
	}
	return setting.Scope(strings.ToLower(c.String("scope")))
}

func describeScope(place setting.Place, scope setting.Scope) string {
	if scope == setting.Session {
		return "session " + place.Session
	}
	return display.Visible(place.File(scope))
}
