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
