//go:build unix

package integration

import (
	"strings"
	"testing"
)

// showSecrets prints the names of the variables that hold the fake secret.
const showSecrets = "#!/bin/sh\nenv | sed -n 's/=.*" + fakeSecret + ".*//p' | sort\n"

func TestVariablesAreWithheldByTheirLook(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Write("show", showSecrets)
		w.Setenv("JIRA_API_TOKEN", fakeSecret)
		w.Setenv("JIRA_URL", "https://me:"+fakeSecret+"@example.com")
		w.Setenv("FROB", "glpat-"+fakeSecret)
		w.Setenv("DATABASE_URL", "postgres://me:"+fakeSecret+"@localhost/test")
		w.Setenv("TOKENIZERS_PARALLELISM", fakeSecret)
		w.Bare("./show").Prints("DATABASE_URL\nFROB\nJIRA_API_TOKEN\nJIRA_URL\nTOKENIZERS_PARALLELISM\n")
		w.Guarded("./show").OK().Prints("DATABASE_URL\nTOKENIZERS_PARALLELISM\n").Silent()
		w.Guarded("env | grep -i jira").OK().Prints("JIRA_URL=https://example.com\n")
		w.Guarded("OWN_TOKEN=" + fakeSecret + " ./show").Prints("DATABASE_URL\nOWN_TOKEN\nTOKENIZERS_PARALLELISM\n")

		w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nkeep_env = [\"FROB\"]\ndrop_env = [\"DATABASE_*\", \"TOKENIZERS_*\"]\n"+
			"[[grant]]\nmatch = \"Bash(sh show)\"\nenv = [\"JIRA_*\"]\n")
		w.Guarded("./show").Prints("FROB\n")
		w.Guarded("sh show").Prints("FROB\nJIRA_API_TOKEN\nJIRA_URL\n")
	})
}

func TestFirstFailureNamesTheWithheldVariables(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Setenv("ACME_TOKEN", fakeSecret)
	w.Write("fail", "#!/bin/sh\nexit 3\n")
	w.Guarded("./fail").Exits(3).Says("withheld: ACME_TOKEN\n", "keep_env")
	w.Guarded("./fail").Exits(3).Silent()
	w.Guarded(`echo "[$ACME_TOKEN]"`).OK().Prints("[]\n").Says("it runs without ACME_TOKEN")
}

func TestALineThatNamesAVariableAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("python3")
	w.Setenv("ACME_TOKEN", fakeSecret)
	w.Setenv("OTHER_TOKEN", fakeSecret)
	w.Setenv("GUARDRUN_MODE", "auto")
	w.Guardrun("trust").OK()
	w.Write(w.Home+"/.config/guardrun/config.toml", "[rules]\nallow = [\"Bash(echo *)\", \"Bash(python3 *)\"]\n")
	for _, line := range []string{
		`echo "$ACME_TOKEN"; env | grep OTHER_ || true`, `sh -c 'echo ${ACME_TOKEN:-none}'`, "printenv ACME_TOKEN", "cat <<E\n$ACME_TOKEN\nE",
		`python3 -c 'import os; print(os.environ["ACME_TOKEN"])'`,
	} {
		refused := w.Guardrun("-c", line).Exits(126).Says("lets this one run use ACME_TOKEN")
		w.Guardrun("approve", refusedID(refused)).OK()
		w.Guardrun("-c", line).OK().Prints(fakeSecret + "\n").Silent()
	}
	for _, line := range []string{
		"grep -c ACME_TOKEN README || true", "git commit -q --allow-empty -m 'read env ACME_TOKEN'", `ACME_TOKEN=own; echo "$ACME_TOKEN"`,
		`echo '$ACME_TOKEN'`, "ACME_TOKEN=own printenv ACME_TOKEN", "unset ACME_TOKEN",
	} {
		w.Guardrun("-c", line).OK().Silent()
	}
}

func TestStartupFilesDoNotBringSecretsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("zsh")
	w.Write("show", showSecrets)
	// The first is in the caller's environment too, under a name that no scan finds.
	w.Setenv("ACME_TOKEN", fakeSecret)
	const exports = "n=ACME; export ${n}_TOKEN=" + fakeSecret + "\nexport LATE_TOKEN=\"" + fakeSecret + "\" KEPT_TOKEN=" + fakeSecret + "\n"
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nkeep_env = [\"KEPT_TOKEN\"]\n")
	w.Write(w.Home+"/.bash_profile", exports)
	w.Write(w.Home+"/.zshenv", exports)
	w.Exec("bash", "-lc", "./show").Prints("ACME_TOKEN\nKEPT_TOKEN\nLATE_TOKEN\n")
	w.Guardrun("--mode", "bypass", "-lc", "./show").OK().Prints("KEPT_TOKEN\n")
	w.Guarded("./show", "--shell", "zsh").OK().Prints("KEPT_TOKEN\n")
	w.Write(w.Home+"/.bashrc.d/tokens", exports)
	w.Write(w.Home+"/.bash_profile", `for rc in ~/.bashrc.d/*; do . "$rc"; done`+"\n")
	w.Guardrun("--mode", "bypass", "-lc", "./show").OK().Prints("KEPT_TOKEN\n")
	w.Setenv("BASH_ENV", w.Home+"/.bash_profile")
	w.Guarded("./show").OK().Prints("KEPT_TOKEN\n")
}

func TestTheProjectsOwnVariablesStay(t *testing.T) {
	t.Parallel()
	const run = `; ./show; echo; guardrun --mode bypass -c './show; env | grep -E "^(DIRENV_DIFF|__MISE_DIFF|__MISE_SESSION)=" || true'`
	t.Run("direnv", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.Need("direnv")
		w.Write("show", showSecrets)
		w.Setenv("USERS_TOKEN", fakeSecret)
		w.Setenv("APP_SECRET", "the user's own, which direnv's record holds")
		w.Write(".envrc", "export APP_SECRET="+fakeSecret+"\n")
		w.Bare(`direnv allow; eval "$(direnv export bash)"` + run).OK().Prints("APP_SECRET\nUSERS_TOKEN\n\nAPP_SECRET\n")

		w.Write(w.Outside+"/.envrc", "export APP_SECRET="+fakeSecret+"\n")
		w.Bare(`eval "$(cd "$OUTSIDE"; direnv allow; direnv export bash)"` + run).OK().Prints("APP_SECRET\nUSERS_TOKEN\n\n")
	})
	t.Run("mise", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.Need("mise")
		w.Setenv("MISE_OFFLINE", "1")
		w.Write("show", showSecrets)
		w.Write(w.Home+"/.config/mise/config.toml", "[env]\nUSERS_TOKEN = \""+fakeSecret+"\"\n")
		w.Write("mise.toml", "# USERS_TOKEN\n[env]\nAPP_SECRET = \""+fakeSecret+"\"\n_.file = \".env\"\n")
		w.Write(".env", "FILE_TOKEN="+strings.Repeat(fakeSecret, 3)+"\n")
		w.Bare(`mise trust -q; eval "$(mise hook-env -s bash)"` + run).OK().Prints("APP_SECRET\nFILE_TOKEN\nUSERS_TOKEN\n\nAPP_SECRET\nFILE_TOKEN\n")
	})
}
