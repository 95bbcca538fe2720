package secret

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// logins are the keepers for registries, databases and models.
var logins = []keeper{
	{
		files: []string{
			".docker/config.json", "$DOCKER_CONFIG/config.json", ".dockercfg", "$REGISTRY_AUTH_FILE",
			".config/containers/auth.json", "$XDG_CONFIG_HOME/containers/auth.json", "$XDG_RUNTIME_DIR/containers/auth.json",
		},
		variables: []string{"DOCKER_AUTH_CONFIG"},
		users:     []string{"docker *", "docker-compose *", "podman *", "buildah *", "skopeo *", "nerdctl *", "helm *"},
	},
	{
		files: []string{
			".config/helm/registry/config.json", "$XDG_CONFIG_HOME/helm/registry/config.json", "Library/Preferences/helm/registry/config.json",
			"$HELM_CONFIG_HOME/registry/config.json", "$HELM_REGISTRY_CONFIG",
			".config/helm/repositories.yaml", "$XDG_CONFIG_HOME/helm/repositories.yaml", "Library/Preferences/helm/repositories.yaml",
			"$HELM_CONFIG_HOME/repositories.yaml", "$HELM_REPOSITORY_CONFIG",
		},
		variables: []string{"HELM_*"},
		users:     []string{"helm *"},
	},
	{
		// These keys open a shell in a machine that has the home folder mounted.
		files: []string{
			".lima/_config/user", "$LIMA_HOME/_config/user", ".colima/_lima/_config/user", "$COLIMA_HOME/_lima/_config/user",
			".config/colima/_lima/_config/user", "$XDG_CONFIG_HOME/colima/_lima/_config/user",
		},
	},
	{
		files:     []string{".cargo/credentials.toml", ".cargo/credentials", "$CARGO_HOME/credentials.toml", "$CARGO_HOME/credentials"},
		variables: []string{"CARGO_REGISTRY_TOKEN"},
		users:     []string{"cargo publish *", "cargo owner *", "cargo yank *"},
	},
	{files: []string{".pypirc"}, variables: []string{"TWINE_PASSWORD"}, users: []string{"twine *"}},
	{files: []string{".vault-token"}, variables: []string{"VAULT_TOKEN"}, users: []string{"vault *"}},
	{files: []string{".terraform.d/credentials.tfrc.json"}, variables: []string{"TF_*"}, users: []string{"terraform *", "tofu *"}},
	{
		files: []string{".pgpass", "$PGPASSFILE"},
		users: []string{"psql *", "pg_dump *", "pg_dumpall *", "pg_restore *", "pgbench *", "createdb *", "dropdb *"},
	},
	{
		files: []string{
			".cache/huggingface/token", "$XDG_CACHE_HOME/huggingface/token", "$HF_HOME/token", "$HF_TOKEN_PATH", ".huggingface/token",
			".cache/huggingface/stored_tokens", "$XDG_CACHE_HOME/huggingface/stored_tokens", "$HF_HOME/stored_tokens",
			"$HF_TOKEN_PATH/../stored_tokens",
		},
		variables: []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"},
		users:     []string{"hf *", "huggingface-cli *"},
	},
	{
		files: []string{
			".claude.json", ".claude.json.backup", ".claude/.credentials.json", ".claude/backups",
			"$CLAUDE_CONFIG_DIR/.claude.json", "$CLAUDE_CONFIG_DIR/.claude.json.backup", "$CLAUDE_CONFIG_DIR/.credentials.json",
			"$CLAUDE_CONFIG_DIR/backups",
		},
		variables: []string{
			"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_OAUTH_TOKEN",
		},
		users: []string{"claude *"},
	},
	{
		files: []string{
			".codex/auth.json", ".codex/.credentials.json", ".codex/.env",
			"$CODEX_HOME/auth.json", "$CODEX_HOME/.credentials.json", "$CODEX_HOME/.env",
		},
		variables: []string{"OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "CODEX_API_KEY"},
		users:     []string{"codex *"},
	},
	{
		files: []string{
			".gemini/oauth_creds.json", ".gemini/gemini-credentials.json", ".gemini/mcp-oauth-tokens.json",
			".gemini/a2a-oauth-tokens.json", ".gemini/.env",
			"$GEMINI_CLI_HOME/.gemini/oauth_creds.json", "$GEMINI_CLI_HOME/.gemini/gemini-credentials.json",
			"$GEMINI_CLI_HOME/.gemini/mcp-oauth-tokens.json", "$GEMINI_CLI_HOME/.gemini/a2a-oauth-tokens.json", "$GEMINI_CLI_HOME/.gemini/.env",
		},
		variables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		users:     []string{"gemini *"},
	},
	{
		files: []string{
			".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json",
			"$XDG_DATA_HOME/opencode/auth.json", "$XDG_DATA_HOME/opencode/mcp-auth.json",
			".local/share/opencode/opencode*.db*", "$XDG_DATA_HOME/opencode/opencode*.db*", "$OPENCODE_DB",
		},
		users: []string{"opencode *"},
	},
	{
		files: []string{
			".copilot/config.json", ".copilot/mcp-config.json", ".copilot/mcp-oauth-config", ".copilot/mcp-secrets",
			"$COPILOT_HOME/config.json", "$COPILOT_HOME/mcp-config.json", "$COPILOT_HOME/mcp-oauth-config", "$COPILOT_HOME/mcp-secrets",
			"$XDG_CONFIG_HOME/.copilot/config.json", ".config/github-copilot", "$XDG_CONFIG_HOME/github-copilot",
		},
		variables: []string{"COPILOT_*"},
		users:     []string{"copilot *"},
	},
	{files: []string{".pi/agent/auth.json", "$PI_CODING_AGENT_DIR/auth.json"}, users: []string{"pi *"}},
	// Other programs are called goose too, so it gets nothing back.
	{files: []string{".config/goose/secrets.yaml", "$XDG_CONFIG_HOME/goose/secrets.yaml"}},
	// Codex copies its whole environment there.
	{files: []string{".codex/shell_snapshots", "$CODEX_HOME/shell_snapshots"}},
	{variables: []string{"BW_SESSION"}, users: []string{"bw *"}},
}

// signOut returns env with what keeps libraries from trying a login that is
// not among the readable paths. Hugging Face's would fail at the unreadable token, even
// for a public model.
func signOut(env []string, readable []string) []string {
	const variable = "HF_TOKEN_PATH"
	dir := cmp.Or(os.Getenv("HF_HOME"), home.Path("XDG_CACHE_HOME", ".cache", "huggingface"))
	token := cmp.Or(os.Getenv(variable), filepath.Join(dir, "token"))
	if _, err := os.Stat(token); err != nil || !filepath.IsAbs(token) {
		return env
	}
	gives := func(open string) bool { return paths.Within(paths.Real(token), paths.Real(open)) }
	if slices.ContainsFunc(readable, gives) {
		return env
	}
	return append(slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, variable+"=") }), variable+"="+os.DevNull)
}
