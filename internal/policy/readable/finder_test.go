package readable

import "testing"

func TestIsLogin(t *testing.T) {
	for name, want := range map[string]bool{
		"token": true, "api_token": true, ".vault-token": true, "npm.token": true, "Credentials.json": true, "id_rsa": true,
		"tokenizer": false, "csstoken": false, "access_token.py": false, "README": false,
	} {
		if got := IsLogin(name); got != want {
			t.Errorf("IsLogin(%q) = %v", name, got)
		}
	}
}

func TestFilesAboveTheProjectGoByTheirNames(t *testing.T) {
	for name, want := range map[string]Access{
		".env.js": Private, "passwords.md": Private, "secrets.py": Private, ".pypirc": Private, ".npmrc": Redacted,
		"README.md": Served, "conftest.py": Served, "eslint.config.js": Served,
	} {
		if got := accessAbove(name); got != want {
			t.Errorf("accessAbove(%q) = %v, want %v", name, got, want)
		}
	}
}
