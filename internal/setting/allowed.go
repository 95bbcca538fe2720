package setting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
)

// CheckItem returns why a file could not hold text in the list of that name.
func CheckItem(name, text string) error {
	key := Lookup(name)
	if key == nil || !key.IsList() {
		return fmt.Errorf("%s is no list of the settings", name)
	}
	if key.IsPath {
		return checkPath(key, text)
	}
	_, err := key.Normalize(text)
	return err
}

// AddItems adds to the lists of a table the items that they lack in a scope, and
// grants of files, variables and services: all of them or none.
func (p Place) AddItems(scope Scope, table string, lists map[string][]string, grants ...vocab.Grant) error {
	_, err := p.change(scope, func(content string, values []Value) (_ string, err error) {
		if content == "" && (scope == Session || scope == Allowed) {
			content = sessionHeader
		}
		known := index(values)
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			var lacking []string
			for _, text := range lists[name] {
				v := Value{Key: Lookup(table + "." + name), Text: text}
				if _, ok := known[v.identity()]; !ok {
					known[v.identity()], lacking = v, append(lacking, text)
				}
			}
			if content, err = tomlfile.Append(content, table, name, lacking...); err != nil {
				return "", err
			}
		}
		for _, grant := range grants {
			for _, list := range []struct {
				key    string
				values []string
			}{{"read", grant.Read}, {"write", grant.Write}, {"env", grant.Env}, {"hosts", grant.Hosts}, {"sockets", grant.Sockets}} {
				for _, value := range list.values {
					if text := "\n[[grant]]\nmatch = " + tomlfile.Quote(grant.Match) + "\n" + list.key + " = [" + tomlfile.Quote(value) + "]\n"; !strings.Contains(content, text) {
						content += text
					}
				}
			}
		}
		return content, nil
	})
	return err
}
