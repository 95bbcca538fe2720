package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/setting"
)

func (codex) RuleFiles(l *Launch, project string) []RuleFile {
	if l.option("--ignore-rules") >= 0 {
		return nil
	}
	return slices.Concat(
		readRuleFiles(RuleFile{Scope: setting.User, Bypassed: true}, filepath.Join(l.codexHome(), "rules"), "*.rules", readCodexRules),
		readRuleFiles(RuleFile{Scope: setting.Local, Bypassed: true}, filepath.Join(project, ".codex", "rules"), "*.rules", readCodexRules))
}

// readCodexRules translates the prefix_rule calls of one of Codex's rule files. The
// file is a Starlark program, of which only calls with constant arguments are read.
func readCodexRules(f *RuleFile, text []byte) {
	f.Rules = setting.Rules{}
	tokens := regexp.MustCompile(`#.*|(?s:""".*?""")|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|\w+|\S`).FindAllString(string(text), -1)
	tokens = slices.DeleteFunc(tokens, func(token string) bool { return token[0] == '#' })
	for i, token := range tokens {
		if token != "prefix_rule" {
			continue
		}
		arguments, call := starlarkArguments(tokens[i+1:])
		behavior, rules, err := codexRule(arguments)
		if err != nil {
			f.Skipped = append(f.Skipped, fmt.Sprintf("prefix_rule%s: %v", call, err))
			if arguments["decision"] == `"allow"` {
				f.SkippedAllows = append(f.SkippedAllows, f.Skipped[len(f.Skipped)-1])
			}
			continue
		}
		f.Rules[string(behavior)] = append(f.Rules[string(behavior)], rules...)
	}
}

// starlarkArguments returns the arguments of a call by their names, and its text.
// One that is made of strings and lists comes as JSON.
func starlarkArguments(tokens []string) (arguments map[string]string, call string) {
	arguments = map[string]string{}
	positions, depth, name := []string{"pattern", "decision"}, 0, ""
	for i, token := range tokens {
		call += token
		next := append(tokens[i+1:min(i+2, len(tokens)):min(i+2, len(tokens))], "")[0]
		switch token {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		switch {
		case depth <= 0:
			return arguments, call
		case i == 0, depth == 1 && token == ",":
			if name = ""; len(positions) > 0 {
				name, positions = positions[0], positions[1:]
			}
		case depth == 1 && next == "=":
			name = token
		case depth == 1 && token == "=", token == "," && next == "]":
		case len(token) > 1 && token[0] == '\'' && !strings.Contains(token, `\`):
			arguments[name] += string(rawjson.Of(token[1 : len(token)-1]))
		default:
			arguments[name] += token
		}
	}
	return arguments, call
}

// codexRule returns a rule for each command that a pattern's alternatives make.
func codexRule(arguments map[string]string) (config.Behavior, []string, error) {
	const maxRules = 200
	behavior, known := map[string]config.Behavior{
		"": config.Allow, `"allow"`: config.Allow, `"prompt"`: config.Ask, `"forbidden"`: config.Deny,
	}[arguments["decision"]]
	var pattern []json.RawMessage
	if !known || json.Unmarshal([]byte(arguments["pattern"]), &pattern) != nil || len(pattern) == 0 {
		return "", nil, errors.New("its pattern or decision is not constant")
	}
	rules := []string{"Bash("}
	for _, place := range pattern {
		words := []string{""}
		if json.Unmarshal(place, &words[0]) != nil && json.Unmarshal(place, &words) != nil {
			return "", nil, errors.New("its pattern is not made of words")
		}
		var longer []string
		for _, word := range words {
			if word == "" || strings.ContainsAny(word, " \t\r\n*?[]()\\'\"$`;&|<>") {
				return "", nil, fmt.Errorf("the word %q would mean something else in a rule", word)
			}
			for _, rule := range rules {
				longer = append(longer, rule+word+" ")
			}
		}
		if rules = longer; len(rules) > maxRules {
			return "", nil, errors.New("it has too many alternatives")
		}
	}
	for i := range rules {
		rules[i] += "*)"
	}
	return behavior, rules, nil
}
