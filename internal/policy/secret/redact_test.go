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

func TestRedactTakesLoginsOfEachForm(t *testing.T) {
	for text, want := range map[string]string{
		"GOPROXY=https://me:pw@go.example.com,direct\n":                                                         "GOPROXY=https://go.example.com,direct\n",
		"@proxy-co:registry=https://me:pw@example.com\n":                                                        "@proxy-co:registry=https://example.com\n",
		"maven-proxy=https://me:pw@example.com\n":                                                               "maven-proxy=https://example.com\n",
		"e = { http_proxy = 'http://me:pw@a', b = 'http://me:pw@b' }\n":                                         "e = { http_proxy = 'http://me:pw@a', b = 'http://b' }\n",
		"[sendemail]\n\tsmtpPass = pw\n\tsmtppass = pw\n[imap]\npass = pw\n":                                    "[sendemail]\n[imap]\n",
		"[pypi-token]\npypi = \"pw\"\ncorp = \"pw\"\n[certificates]\na = 1\n":                                   "[pypi-token]\n[certificates]\na = 1\n",
		"-u me:pw\n--user me:pw\nuser me:pw\n-ume:pw\n--user=me:pw\n-s\n":                                       "-s\n",
		"--user \"me:pw\"\nuser = me:pw\n--oauth2-bearer pw\n# -u me:pw\n":                                      "",
		"BUNDLE_HTTPS://GEMS__EXAMPLE__COM/ME/: \"me:pw\"\n":                                                    "",
		"key=-----BEGIN PGP PRIVATE KEY BLOCK-----\\n\\\nbody\\n\\\n-----END PGP PRIVATE KEY BLOCK-----\na=b\n": "a=b\n",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRedactLeavesProxiesAndPlainSettings(t *testing.T) {
	const proxy = "http://me:pw@example.com"
	for _, text := range []string{
		"proxy = " + proxy, "HTTPS_PROXY=" + proxy, "httpsProxy: \"" + proxy + "\"", "http.proxy=" + proxy, "--proxy " + proxy, "-x " + proxy,
		"build --action_env=http_proxy=" + proxy, "proxy-user = me:pw", "-U me:pw",
		"askPass = helper", "user = me", "user-agent a:b", "credentials {", "BUNDLE_BUILD__PG: \"--with-opt-dir=/a:/b\"",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
