package secret

import "testing"

func TestRedactKeepsTheSettings(t *testing.T) {
	for text, want := range map[string]string{
		"registry=https://example.com/\r\n//example.com/:_authToken=dummy\r\n_auth=ZHVtbXk=\r\n":          "registry=https://example.com/\r\n",
		"//example.com/:_password=ZHVtbXk=\n; //example.com/:_authToken=old\nalways-auth=true\n":          "always-auth=true\n",
		"//example.com/:_authToken=${NPM_TOKEN}\n":                                                        "//example.com/:_authToken=${NPM_TOKEN}\n",
		"npmScopes:\n  a:\n    npmAuthToken: \"dummy\"\n    npmAuthIdent: a:b\n    npmAlwaysAuth: true\n": "npmScopes:\n  a:\n    npmAlwaysAuth: true\n",
		"\"//example.com/:_authToken\" \"dummy\"\nemail \"a@example.com\"\n":                              "email \"a@example.com\"\n",
		"[global]\nindex-url = https://me:dummy@example.com/simple\n":                                     "[global]\nindex-url = https://example.com/simple\n",
		"[registries]\na = { index = \"x\", token = \"dummy\" }\n[build]\njobs = 2\n":                     "[registries]\n[build]\njobs = 2\n",
		"org.gradle.jvmargs=-Xmx2g\nmavenPassword=dummy\nsigning.password: dummy\n":                       "org.gradle.jvmargs=-Xmx2g\n",
		"<settings><servers>\n<server><value>dummy</value></server>\n</servers></settings>":               "<settings></settings>",
		"<proxy>\n<password>dummy</password>\n</proxy>\n":                                                 "<proxy>\n</proxy>\n",
		"BUNDLE_GEMS__EXAMPLE__COM: \"me:dummy\"\nBUNDLE_JOBS: \"2\"\n":                                   "BUNDLE_JOBS: \"2\"\n",
		"[http]\nextraHeader = Authorization: x\n[github]\ntoken = dummy\n":                               "[http]\n[github]\n",
		"[user]\nsigningkey = 0123456789ABCDEF\n[credential]\nhelper = store\n":                           "[user]\nsigningkey = 0123456789ABCDEF\n[credential]\nhelper = store\n",
		"https-proxy=http://me:dummy@example.com\n":                                                       "https-proxy=http://me:dummy@example.com\n",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
