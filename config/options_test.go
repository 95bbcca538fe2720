package config

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"github.com/guardrun/guardrun/internal/setting"
)

// A row of the table is all that an option and its variable need, but a key
// must also reach a field of Settings.
func TestEveryKeyHasAnEffect(t *testing.T) {
	for key := range setting.Keys() {
		s, before := Settings{Programs: make([]Program, 1), Grants: []Grant{{}}}, Settings{Programs: make([]Program, 1), Grants: []Grant{{}}}
		text := cmp.Or(key.Default, map[string]string{"limits.memory": "1GiB", "limits.timeout": "1m"}[key.Name], "1")
		if key.Choices != nil {
			text = key.Choices[len(key.Choices)-1]
		}
		if key.IsToggle() {
			text = "true"
		}
		if s.set(setting.Value{Key: key, Text: text}); reflect.DeepEqual(s, before) {
			t.Errorf("%s sets nothing", key.Name)
		}
	}
}

func TestOptionsByName(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	named := map[string][]string{"mode": {"plan"}, "ask": {"never"}, "allow-host": {"a.example.com", "b.example.com"}}
	s, err := Load(Sources{Options: Options{ByName: named, Mode: "auto"}})
	if err != nil || s.Mode != ModeAuto || s.Ask != AskNever || !slices.Equal(s.AllowHosts, []string{"a.example.com", "b.example.com"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	if _, err := Load(Sources{Options: Options{ByName: map[string][]string{"net": {"off"}}}}); err == nil {
		t.Error("an unknown option passes")
	}
}
