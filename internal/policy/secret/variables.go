package secret

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// Withheld returns the variables of env that commands in a project do not get: those
// that look like secrets and are not the project's own, and those in drop, but none in
// keep. A name in keep or drop may hold * as a wildcard.
func Withheld(env []string, project string, keep, drop []string) (list []vocab.Variable) {
	loaded, registries := loadedIn(env, project), registryVariables(project)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case Matches(keep, name):
		case Matches(drop, name):
			list = append(list, vocab.Variable{Name: name, Value: value})
		case IsSecret(name, value) && !loaded.isProjects(name, value):
			v := vocab.Variable{Name: name, Value: value}
			if !namesSecret(name, value) && !isListed(name) {
				v.Redacted = redact(name, value)
			}
			// git and Yarn stop at a variable that their settings name and that is not set.
			v.StaysSet = v.Redacted != "" || strings.HasPrefix(name, "GIT_CONFIG_") || slices.Contains(registries().named, name)
			list = append(list, v)
		}
	}
	for _, record := range loaded.recordsOf(list) {
		if !Matches(keep, record.Name) {
			list = append(list, record)
		}
	}
	return list
}

// IsSecret reports whether a variable is withheld unless it is the project's own.
func IsSecret(name, value string) bool {
	return value != "" && (isListed(name) || Looks(name, value) && !isProxy(name) && !isForTests(name, value))
}

// isListed reports whether a tool's entry names the variable in full. Some logins, such
// as DOCKER_AUTH_CONFIG, do not look like one.
func isListed(name string) bool {
	return slices.ContainsFunc(keepers, func(k keeper) bool { return slices.Contains(k.variables, name) })
}

var (
	databases = []string{
		"DATABASE", "DB", "PG", "PGPASSWORD", "POSTGRES", "POSTGRESQL", "MYSQL", "MARIADB", "MSSQL", "REDIS", "MONGO", "MONGODB", "SQLALCHEMY", "DATASOURCE",
	}
	forTests = []string{"TEST", "TESTING", "DEV", "LOCAL", "SHADOW"}
	forUsers = []string{"PROD", "PRODUCTION", "LIVE", "STAGING"}
)

// isForTests reports whether a variable is the login of a database that tests use: it has a usual
// name, or its URL leads to a database on this machine. One on the internet must say that it is for tests.
func isForTests(name, value string) bool {
	words := wordsOf(name)
	if hasOneOf(words, forUsers) || withoutTokens(value) != value {
		return false
	}
	if scheme, rest, ok := strings.Cut(withoutLogins(value), "://"); ok {
		host, database := placeOf(rest)
		if hasOneOf(wordsOf(scheme), databases) && listed("localhost 127.0.0.1", host) {
			return true
		}
		if isPublic(host) && !hasOneOf(words, forTests) && !hasOneOf(wordsOf(database), forTests) {
			return false
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "SPRING" || slices.Contains(forTests, word) })
	return len(words) > 0 && slices.Contains(databases, words[0]) && !hasOneOf(words, []string{"KEY", "TOKEN"})
}

// placeOf returns the first host in what follows a URL's scheme, and its path.
func placeOf(url string) (host, database string) {
	end := strings.IndexAny(url+"?", "?;")
	host, database, _ = strings.Cut(url[:end], "/")
	if host = host[strings.LastIndexByte(host, '@')+1:]; host == "" {
		_, host, _ = strings.Cut(url[end:], "host=")
	}
	if address, ok := strings.CutPrefix(host, "["); ok {
		address, _, _ = strings.Cut(address, "]")
		return address, database
	}
	return host[:strings.IndexAny(host+":", ":,&/")], database
}

// isPublic tells a host on the internet from a container, or one on the user's own network.
func isPublic(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsGlobalUnicast() && !address.IsPrivate()
	}
	return strings.Contains(host, ".") && !listed(".localhost .local .internal .test", path.Ext(strings.ToLower(host)))
}

// Environ returns env without the withheld variables, except those that the grants give back.
func Environ(env []string, withheld []vocab.Variable, grants []vocab.Grant, loans []vocab.Loan) []string {
	var given, readable []string
	for _, grant := range grants {
		given, readable = append(given, grant.Env...), append(readable, grant.Read...)
	}
	for _, loan := range loans {
		readable = append(readable, loan.Read...)
	}
	return signOut(without(env, withheld, given), readable)
}

func without(env []string, withheld []vocab.Variable, given []string) (result []string) {
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		switch i := slices.IndexFunc(withheld, func(v vocab.Variable) bool { return v.Name == name }); {
		case i < 0 || Matches(given, name):
			result = append(result, entry)
		case withheld[i].StaysSet:
			result = append(result, name+"="+withheld[i].Redacted)
		}
	}
	return result
}
