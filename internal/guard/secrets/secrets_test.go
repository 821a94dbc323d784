package secrets_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/guard/secrets"
)

func mask(found []secrets.Secret, text string) string {
	var set secrets.Set
	set.Add(found...)
	return set.Mask(text, "#")
}

func TestNoSecretSurvivesAndTheRestDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var found []secrets.Secret
		for _, value := range rapid.SliceOf(rapid.StringMatching("[ab]{4,7}")).Draw(t, "secrets") {
			found = append(found, secrets.Secret{Value: value})
		}
		text := rapid.StringMatching("[ab.]{0,60}").Draw(t, "text")
		got := mask(found, text)
		for _, secret := range found {
			if strings.Contains(got, secret.Value) {
				t.Fatalf("%q is still in %q", secret.Value, got)
			}
		}
		if strings.Count(got, ".") != strings.Count(text, ".") || !strings.Contains(got, "#") && got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestVariables(t *testing.T) {
	for line, want := range map[string]string{
		"STRIPE_KEY=sk_dummy_1234":                    "STRIPE_KEY=#",
		"SECRET_KEY_BASE=dummydummydummy":             "SECRET_KEY_BASE=#",
		"PGPASSWORD=hunter":                           "PGPASSWORD=#",
		"npm_token=dummy-token":                       "npm_token=#",
		"DATABASE_URL=postgres://u:p%40ss@db/x":       "DATABASE_URL=postgres://u:#@db/x",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=dummy-123456": "ACTIONS_ID_TOKEN_REQUEST_TOKEN=#",
		"CONFIG_SERVER_PASSWORD=dummy-123456":         "CONFIG_SERVER_PASSWORD=#",
		"FILE_STORE_API_KEY=dummy-123456":             "FILE_STORE_API_KEY=#",
		"secretKey=/dummy/123456":                     "secretKey=#",
		"TLS_KEY=/etc/ssl/dummy-123456":               "TLS_KEY=/etc/ssl/dummy-123456",
		"AWS_ACCESS_KEY_ID=dummy-123456":              "AWS_ACCESS_KEY_ID=dummy-123456",
		"NEXT_PUBLIC_MAP_TOKEN=dummy-123456":          "NEXT_PUBLIC_MAP_TOKEN=dummy-123456",
		"SSH_AUTH_SOCK=/tmp/agent.1234":               "SSH_AUTH_SOCK=/tmp/agent.1234",
		"GIT_AUTHOR_NAME=Somebody Else":               "GIT_AUTHOR_NAME=Somebody Else",
		"GIT_CONFIG_KEY_0=safe.directory":             "GIT_CONFIG_KEY_0=safe.directory",
		"TOKENIZERS_PARALLELISM=false":                "TOKENIZERS_PARALLELISM=false",
		"HOMEPAGE=https://example.test:8080/a@b":      "HOMEPAGE=https://example.test:8080/a@b",
	} {
		name, value, _ := strings.Cut(line, "=")
		if got := mask(secrets.InVariable(name, value), line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEnvFiles(t *testing.T) {
	const content = "export TOKEN='dummy-1'\n# OLD_KEY=dummy-commented-2\n# set this before you start\nMODE=development\nSAME=in-the-example\nuse flake\n"
	want := "export TOKEN='#'\n# OLD_KEY=#\n# set this before you start\nMODE=#\nSAME=in-the-example\nuse flake\n development"
	if got := mask(secrets.InEnvFile(content, "SAME=in-the-example\n"), content+" development"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestCredentialFiles(t *testing.T) {
	for _, format := range []string{
		"registry=https://registry.example.test/\n//registry.example.test/:_authToken=#\n",
		"machine example.test login somebody-here password #\n",
		`{"auths": {"registry.example.test": {"auth": "#"}}, "credsStore": "desktop"}`,
		"example.test:\n    user: somebody-here\n    oauth_token: #\n",
		"https://me:#@example.test\n",
		"<server><username>somebody-here</username><password>#</password><id>central-mirror</id></server>",
		"[registry]\ntoken = \"#\"\n",
		"#\n",
	} {
		content := strings.Replace(format, "#", "dummy-value-71", 1)
		if got := mask(secrets.InCredentialFile(content), content); got != format {
			t.Errorf("got %q, want %q", got, format)
		}
	}
}

func TestTelltalesAreKnownInAnyFormat(t *testing.T) {
	found := secrets.Telltales("db:\n  password: correct horse battery\n  key: dummy-key-00042\n}\n")
	if got := mask(found, "HEAD:a.yml:  password: correct horse battery\n| +db:\n{+dummy-key-00042+}\n}"); got != "HEAD:a.yml:  #\n| +db:\n{+#+}\n}" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyRealPasswordsInAddressesAreMasked(t *testing.T) {
	const examples = " postgres://user:password@db https://me:${TOKEN}@example.test"
	if got := secrets.MaskAddresses("https://me:dummy-pat-77@example.test/a.git"+examples, "#"); got != "https://me:#@example.test/a.git"+examples {
		t.Errorf("got %q", got)
	}
}

func FuzzFinders(f *testing.F) {
	f.Add("TOKEN='a'\n# B=https://u:p@h\n<password>abcd</password>")
	f.Fuzz(func(t *testing.T, content string) {
		for _, found := range [][]secrets.Secret{secrets.InEnvFile(content, ""), secrets.InCredentialFile(content), secrets.Telltales(content), secrets.InVariable("KEY", content)} {
			if got := mask(found, content); len(got) > len(content) {
				t.Errorf("%q grew to %q", content, got)
			}
		}
	})
}

func TestOrdinaryTextIsNoSecret(t *testing.T) {
	const env = "# ====================\nNEXTAUTH_URL=http://localhost:3000\nREGION=ap-southeast-2\nSETTINGS=myproject.settings\n" +
		"TZ=America/New_York\nAUTHOR=Some Body\nAPI_KEY=${OTHER_API_KEY}\ndotenv_if_exists\n"
	const tools = "init-author-name=Somebody1\n//r.example.test/:_authToken=${NPM_TOKEN}\nstrict-peer-dependencies=false\n" +
		"keyring-provider = subprocess\n# the authentication information\n"
	const text = "======================== 1 passed; http://localhost:3000 ap-southeast-2 import myproject.settings, subprocess America/New_York " +
		"Some Body ${OTHER_API_KEY} dotenv_if_exists Somebody1 ${NPM_TOKEN} strict-peer-dependencies information"
	if got := mask(append(secrets.InEnvFile(env, ""), secrets.InCredentialFile(tools)...), text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestSecretsThatLookUnusualAreStillFound(t *testing.T) {
	const env = "STRIPE=dummy_9f8e7d6c\nWALLET=one two three four five\nJWT_SECRET=just-some-words\nPEM=\"begin\nZHVtbXlEdW1teQ==\"\nREGION=ap-southeast-2\n"
	got := mask(secrets.InEnvFile(env, ""), "dummy_9f8e7d6c one two three four five just-some-words ZHVtbXlEdW1teQ== REGION=ap-southeast-2")
	if got != "# # # # REGION=#" {
		t.Errorf("got %q", got)
	}
	const netrc = "machine a login me password first\nmachine b login me password second\n"
	if got := mask(secrets.InCredentialFile(netrc), "machine b login me password second"); got != "machine b login me password #" {
		t.Errorf("got %q", got)
	}
}

func TestThePartsOfALongValueAreSecrets(t *testing.T) {
	const env = `SIGNING_KEY="-----BEGIN KEY-----\nZHVtbXlEdW1teQ\n-----END KEY-----\n"` + "\n" + `ACCOUNT={"id": "dummy-json-5521"}`
	if got := mask(secrets.InEnvFile(env, ""), "-----BEGIN KEY-----\nZHVtbXlEdW1teQ\ndummy-json-5521"); got != "-----BEGIN KEY-----\n#\n#" {
		t.Errorf("got %q", got)
	}
}

func TestShortLinesAreMaskedOnlyAsLines(t *testing.T) {
	var lines secrets.Lines
	lines.Add(secrets.ShortLines("4721\n  pw: x\n});\nend\n")...)
	lines.Add(secrets.Assignments("PIN=12\nDEBUG=true\nPORT=80\n", "PORT=80\n")...)
	lines.Forget("if x\n\tend\n")
	const ordinary = "14721\nran 4721\n4721 tests\n+});\n+end\nSPIN=12\nPIN=123\nDEBUG=true\nPORT=80"
	if got := lines.Mask("4721\r\n| -  pw: x\n[-4721-]\na:3:PIN=12\n"+ordinary, "#"); got != "#\r\n| -  #\n[-#-]\na:3:PIN=#\n"+ordinary {
		t.Errorf("got %q", got)
	}
}
