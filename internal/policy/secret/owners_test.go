package secret

import (
	"strings"
	"testing"
)

func TestPackageManagersGetTheirLoginsForARegistry(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	const npm, bundler = "NPM_TOKEN YARN_NPM_AUTH_IDENT", "BUNDLE_GEMS__EXAMPLE__COM"
	withheld := strings.Fields(npm + " " + bundler + " PIP_INDEX_URL")
	for line, want := range map[string]string{
		"npm --prefix web install": npm, "npm -w web install": npm, "npm --loglevel error install": npm, "npm --silent ci": npm,
		"npm uninstall foo": npm, "npm show zz": npm, "npm exec --yes zz": npm,
		"pnpm -w add zz": npm, "pnpm --filter web add zz": npm, "yarn": npm, "yarn --cwd web": npm, "yarn remove zz": npm,
		"bundle": bundler, "bundle install": bundler, "pip --timeout 5 install zz": "PIP_INDEX_URL",
		"npm -w web run install": "", "npm --prefix install test": "", "npm --prefix": "", "yarn --silent build": "",
		"yarn exec zz": "", "bun x zz": "", "bundle exec rake": "",
	} {
		if grant, _ := ForClient(strings.Fields(line), withheld, ""); strings.Join(grant.Env, " ") != want {
			t.Errorf("%s gets %q, want %q", line, grant.Env, want)
		}
	}
}
