package usertext

import (
	"strings"
	"testing"
)

func TestSuggestsCredential(t *testing.T) {
	for want, names := range map[bool]string{
		true: `X-Api-Key x-api-key X-APIKEY apikey apiKey APIKey X-Auth-Token X-Auth-Key Authorization Proxy-Authorization Cookie PRIVATE-TOKEN
			X-Vault-Token X-Amz-Security-Token Ocp-Apim-Subscription-Key X-Functions-Key CF-Access-Client-Secret DD-API-KEY X-Goog-Api-Key
			DB_PASSWORD PGPASSWORD MYSQL_PWD DB_PASS AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE GITHUB_TOKEN GH_PAT REDISCLI_AUTH accessToken
			client_secret VAULT_SECRET_ID JSESSIONID X-Session-Id GOOGLE_CREDENTIALS password2 key X-CSRF-Token`,
		false: `Idempotency-Key KEYBOARD Sec-WebSocket-Key Surrogate-Key X-Cache-Key Content-Type Accept Host X-Request-Id X-Auth-User
			PATH PWD OLDPWD AUTHOR BYPASS MONKEY PASSWORD_FILE SSH_AUTH_SOCK TOKEN_URL PUBLIC_KEY next_page_token max_tokens SECRET_NAME - 1`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := SuggestsCredential(name); got != want {
				t.Errorf("SuggestsCredential(%q) = %v", name, got)
			}
		}
	}
}

func TestWorthMasking(t *testing.T) {
	for want, values := range map[bool][]string{
		true: {"hunter2", "Bearer abc", "xKqPzwRt", "correcthorsebattery", "123456", `{"user":"probe"}`, "a=1; b=2", "text/plain; key=s3cr3t"},
		false: {
			"", "1", "true", "v1.2", "production", "Upgrade", "DELETE", "application/json", "Application/JSON; charset=UTF-8", "no-cache",
			"gzip, deflate, br", "text/html, application/xhtml+xml;q=0.9, */*;q=0.8", "application/x-www-form-urlencoded", "gzip, , br",
		},
	} {
		for _, value := range values {
			if got := WorthMasking(value); got != want {
				t.Errorf("WorthMasking(%q) = %v", value, got)
			}
		}
	}
}
