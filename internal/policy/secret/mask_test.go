package secret

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	token, key := "ghp_"+strings.Repeat("a1", 18), strings.Repeat("QUJD", 16)
	for text, want := range map[string]string{
		"echo " + token + " | gh auth login":                                                                         "echo *** | gh auth login",
		"git clone https://" + token + "@example.com/a":                                                              "git clone https://***@example.com/a",
		"psql postgres://app:p@ss@db.example.com/app":                                                                "psql postgres://app:***@db.example.com/app",
		"PGPASSWORD=hunter2 psql; export API_KEY='two words' && x":                                                   "PGPASSWORD=*** psql; export API_KEY='***' && x",
		`curl -H "Authorization: Bearer abc.def" -H 'X-Api-Key: k3y'`:                                                `curl -H "Authorization: Bearer ***" -H 'X-Api-Key: ***'`,
		"curl -u me:hunter2 'https://example.com/?token=t0k&a=b'":                                                    "curl -u me:*** 'https://example.com/?token=***&a=b'",
		`tool --password hunter2 --token="a b" --user-name me`:                                                       `tool --password *** --token="***" --user-name me`,
		`{"user": "me", "password": "hunter2"}`:                                                                      `{"user": "me", "password": "***"}`,
		"+secret_key = " + key + "==\n+next":                                                                         "+secret_key = ***\n+next",
		"+-----BEGIN PRIVATE KEY-----\n+" + key + "\n+" + key + "\n+-----END PRIVATE KEY-----":                       "+-----BEGIN PRIVATE KEY-----\n+***\n+***\n+-----END PRIVATE KEY-----",
		"-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 1\n\n'" + key + "' +":                                       "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 1\n\n'***' +",
		"…[9 bytes]…" + key + "\n" + key + "\n-----END PRIVATE KEY-----":                                             "…[9 bytes]…***\n***\n-----END PRIVATE KEY-----",
		"curl -u :t0k x; aws configure set aws_secret_access_key 0" + key + `; psql -c "alter user me PASSWORD 'a'"`: `curl -u :*** x; aws configure set aws_secret_access_key ***; psql -c "alter user me PASSWORD '***'"`,
		`'password' => 'a', password: str = "b"; password := "c"`:                                                    `'password' => '***', password: str = "***"; password := "***"`,
		`DB_PASSWORD=ab,cd|sh -c "send {\"token\": \"e\"}"`:                                                          `DB_PASSWORD=***|sh -c "send {\"token\": \"***\"}"`,

		"git commit -m 'check the password twice, für später'":                                    "",
		`curl -H "Authorization: Bearer $TOKEN" -u "me:$PW"`:                                      "",
		"docker run -u 1000:1000 -e MAX_TOKENS=4096 -e TOKEN_FILE=t app; git push -u origin main": "",
		"token := next(); password = input(); if token == other {":                                "",
		`grep -c "password=" f; rm victim; echo "finished"`:                                       "",
		`grep -rn 'token:' f || mv a 'b c'; if (prompt("Password: ") == x) { launch("now"); }`:    "",
		"TOKEN=\"a$(rm b)\" SECRET=a`rm b`; date -u +%H:%M; id -u :":                              "",
		"curl http://localhost:8080/a@b":                                                          "",
	} {
		if want == "" {
			want = text
		}
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}
