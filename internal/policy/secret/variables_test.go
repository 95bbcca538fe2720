package secret

import (
	"slices"
	"strings"
	"testing"
)

// random stands for the random part of a token.
const random = "0a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R"

func TestSecretsAreKnownByTheirLook(t *testing.T) {
	for _, entry := range []string{
		"JIRA_API_TOKEN=x", "FROBNICATOR_TOKEN=x", "STRIPE_SECRET_KEY=x", "SECRET_KEY_BASE=x", "acme_api_key=x", "ACME_APIKEY=x", "TOKEN=x",
		"SMTP_PASS=x", "ADMIN_PASSWORD=1234", "AZURE_DEVOPS_EXT_PAT=x", "DD_APP_KEY=x", "ACME_KEY=" + random, "API_KEY_2=x", "API_KEY_STAGING=x",
		"ORG_GRADLE_PROJECT_repoPassword=x", "npm_config_//example.com/:_authToken=x", "TF_TOKEN_app_example_com=x", "COMPOSER_AUTH={}",
		"AWS_SECRET_ACCESS_KEY=/" + random, "DOCKER_AUTH_CONFIG={}", "GH_TOKEN=1", "SSHPASS=x", "SLACK_WEBHOOK_URL=https://example.com/x",
		"A=ghp_" + random, "A=sk-" + random, "A=Bearer eyJ" + random + ".b.c", "A=-----BEGIN RSA PRIVATE KEY-----\nx", "A=AKIA0123456789ABCDEF",
		"A=https://me:x@example.com", "A=Server=example.com;Password=x", "A=https://example.com/?access_token=x",
		"PROD_DATABASE_URL=postgres://me:x@localhost/a", "DATABASE_URL_PROD=postgres://me:x@example.com/a", "WAREHOUSE=postgres://me:x@example.com/a",
		"DATABASE_URL=postgres://test:test@example.com/a", "REDIS_URL=rediss://:x@203.0.113.5:6379", "DB_URL=jdbc:mysql://example.com/a?password=test",
		"DB_URL=postgres://me:x@example.com/a?sslrootcert=/home/dev/ca", "DB_URL=postgres://me:x@[2001:db8::1]/a", "DB_URL=postgres://me:x@/a?host=example.com",
		"MONGODB_ATLAS_PRIVATE_KEY=x", "A=postgres://me:x@localhost.example.com/a",
		"A=-----BEGIN PGP PRIVATE KEY BLOCK-----\nx", "A=---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nx", "GPG_PRIVATE_KEY=x", "PRIVATE_GPG_KEY=x",
		"PROJECT_API_KEY=x", "GEMINI_PROJECT_API_KEY=x", "SSH_HOST_PRIVATE_KEY=x", "CACHE_ACCESS_KEY=x", "API_KEY_PROJECT=x",
		"SMTP_PASS_PROD=x", "GITHUB_PAT_WORK=x", "STRIPE_KEY_LIVE=" + random, "SMTP_PASS_PROD_2=x", "DB_PASS_PROD=x",
		"BUNDLE_GEMS__EXAMPLE__COM=me:x", "BUNDLE_GEM__EXAMPLE__COM=" + random, "YARN_NPM_AUTH_IDENT=me:x",
	} {
		if name, value, _ := strings.Cut(entry, "="); !IsSecret(name, value) {
			t.Errorf("%s is passed on", entry)
		}
	}
	for _, entry := range []string{
		"TOKENIZERS_PARALLELISM=x", "SSH_AUTH_SOCK=/tmp/x", "VAULT_TOKEN_FILE=token", "KEYMAP=us", "MAX_TOKENS=4096", "MAX_TOKEN=4096", "ACME_TOKEN=",
		"PWD=/x", "OLDPWD=/x", "XAUTHORITY=/x", "GIT_AUTHOR_NAME=x", "GIT_ASKPASS=x", "PASSWORD_STORE_DIR=/x", "GNOME_KEYRING_CONTROL=/x",
		"GOOGLE_APPLICATION_CREDENTIALS=/x/key.json", "SSH_KEY=~/.ssh/a-key-with-a-long-name", "USE_TOKEN=true", "SORT_KEY=" + random, "GPG_KEY=" + random,
		"STARSHIP_SESSION_KEY=1234567890123456", "NEXT_PUBLIC_MAPS_API_KEY=x", "GIT_CONFIG_KEY_0=credential.interactive", "TIKTOKEN_CACHE_DIR=x",
		"BRANCH=sk-learn-experiments-2024-final", "A=ssh://git@example.com:22/x", "A=https://example.com:8080/@scope", "LS_COLORS=*passwd=38;5:*.key=01",
		"JAVA_OPTS=-Djavax.net.ssl.trustStorePassword=changeit", "https_proxy=http://me:x@example.com", "BASH_FUNC_get_token%%=() { token=x; }",
		"DATABASE_URL=postgres://me:x@example.com/app_test", "TEST_DATABASE_URL=postgres://me:x@example.com/a", "DATABASE_URL=postgres://me:x@db:5432/a",
		"DATABASE_URL=postgres://me:x@10.0.0.5/a", "REDIS_URL=redis://:x@host.docker.internal", "SPRING_DATASOURCE_PASSWORD=x", "API_SORT_KEY=name", "API_CACHE_KEY=v2",
		"DB_URL=postgres://me:x@[::1]:5432/a", "DB_URL=postgres://me:x@/a?host=/run/pg.d",
		"PGPASSWORD=x", "TEST_DATABASE_URL=mysql://me:x@db/a", "POSTGRES_PASSWORD=x", "DB_PASSWORD=x",
		"SPRING_DATASOURCE_PASSWORD=x", "MYSQL_PWD=x", "CACHE=redis://:x@localhost:6379", "=C:=C:\\x",
		"A=-----BEGIN PGP PUBLIC KEY BLOCK-----\nx", "APP_CACHE_KEY=" + random, "SONAR_PROJECT_KEY=" + random, "DEPLOY_HOST_KEY=" + random,
		"STRIPE_PUBLISHABLE_KEY_LIVE=" + random, "API_PUB_KEY=x", "CACHE_KEY_PROD=" + random, "FIRST_PASS_ARGS=x", "USE_AUTH_DEV=true",
		"TOKEN_URL_PROD=https://example.com", "DB_PASS_TEST=x", "A=make PWD=/no/such/folder", "A=preset=slow,pass=2", "A=-c core.askPass=helper",
		"BUNDLE_BUILD__PG=--with-opt-dir=/a:/b", "BUNDLE_MIRROR__ALL=localhost:9292", "BUNDLE_GEM__TEST=rspec", "BUNDLE_WITHOUT=development:test",
	} {
		if name, value, _ := strings.Cut(entry, "="); IsSecret(name, value) {
			t.Errorf("%s is withheld", entry)
		}
	}
}

func TestCommandsGetTheRestOfAValue(t *testing.T) {
	for value, want := range map[string]string{
		"Server=x;Uid=me;Pwd=pw":                   "Server=x;Uid=me;Pwd=",
		"Server=x;PWD={p;w};Uid=me":                "Server=x;PWD=;Uid=me",
		"Password='p w';Token=a=b;Uid=me":          "Password=;Token=;Uid=me",
		"https://example.com/?user=me&pass=pw&a=b": "https://example.com/?user=me&pass=&a=b",
		`password={a}bcdefg x=1`:                   "password= x=1",
		`password="ab\"cdefgh" x=1`:                "password= x=1",
		"a=1 authorization=abcdef b=2":             "a=1 authorization= b=2",
		"Authorization=Bearer tok":                 "Authorization=",
		"a=b,authorization=Api-Token tok,c=d":      "a=b,authorization=,c=d",
		"-Dapi.token=Bearer tok -Da=b":             "-Dapi.token= -Da=b",
	} {
		if got := redact("A", value); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestEnviron(t *testing.T) {
	env := []string{
		"PATH=/bin", "GH_TOKEN=a", "OPENAI_API_KEY=b", "MY_COLOR=c", "MY_NAME=d",
		"PIP_INDEX_URL=https://me:p@ss@example.com/simple", "OPTS=-Da=b -Ddb.password=x -Dc=d", "GIT_CONFIG_VALUE_0=Authorization: Basic x",
	}
	got := without(env, Withheld(env, "", []string{"GH_TOKEN", "MY_NAME"}, []string{"MY_*"}), nil)
	want := []string{"PATH=/bin", "GH_TOKEN=a", "MY_NAME=d", "PIP_INDEX_URL=https://example.com/simple", "OPTS=-Da=b -Ddb.password= -Dc=d", "GIT_CONFIG_VALUE_0="}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesakes(t *testing.T) {
	withheld := []string{"JIRA_API_TOKEN", "SENTRY_AUTH_TOKEN", "FLY_API_TOKEN", "NODE_AUTH_TOKEN", "GITHUB_TOKEN", "_TOKEN"}
	for program, want := range map[string]string{
		"jira": "JIRA_API_TOKEN", "sentry-cli": "SENTRY_AUTH_TOKEN", "flyctl": "FLY_API_TOKEN", "node": "", "github": "", "ctl": "", "*": "", "j": "",
	} {
		if got := strings.Join(ForNamesake(program, withheld).Env, " "); got != want {
			t.Errorf("%s gets %q, want %q", program, got, want)
		}
	}
}

func BenchmarkWithheld(b *testing.B) {
	env := slices.Repeat([]string{"PATH=/usr/bin:/bin", "XDG_SESSION_TYPE=wayland", "LANG=en_US.UTF-8", "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus"}, 15)
	for b.Loop() {
		Withheld(env, "", nil, nil)
	}
}
