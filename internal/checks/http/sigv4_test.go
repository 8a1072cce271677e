package http_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func signed(service string, more ...string) string {
	return block("aws_sigv4", append(more, checktest.Setting("service", service), `region = "us-east-1"`)...)
}

// useAWS leaves the SDK nothing to find but the given variables, and returns its credentials file.
func useAWS(t *testing.T, variables map[string]string) string {
	t.Helper()
	lab.NeedIsolation(t)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	file := filepath.Join(t.TempDir(), "credentials")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name, value := range variables {
		t.Setenv(name, value)
	}
	return file
}

func TestSignaturesAndPoliciesAreAcceptedByMoto(t *testing.T) {
	moto := lab.Workstation(t).StartMoto()
	reader, assumer := moto.AddUser("reader", "iam:ListUsers", "s3:*"), moto.AddUser("assumer", "sts:AssumeRole")
	role := checktest.Setting("role_arn", moto.AddRole("probe", "iam:ListUsers"))
	moto.Enforce(true)
	profiles := fmt.Sprintf("[assumer]\naws_access_key_id = %s\naws_secret_access_key = %s\n"+
		"[mistyped]\naws_access_key_id = %s\naws_secret_access_key = wrong\n", assumer.ID, assumer.Secret, reader.ID)
	if err := os.WriteFile(useAWS(t, moto.Environment(reader)), []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	const listUsers = "Action=ListUsers&Version=2010-05-08"
	post := at(moto.URL) + lines(`method = "POST"`, checktest.Setting("request_body", listUsers), checktest.Unhurried)
	list := func(more ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "http", post+signed("iam", more...)+`body { contains = ["assumer"] }`)
	}
	list().Holds()
	list(`profile = "mistyped"`).Fails("got 403", "SignatureDoesNotMatch")
	list(`profile = "assumer"`, role).Holds()
	list(role).CannotTell("AWS refused to give credentials: AccessDenied")
	if o := list(`profile = "assumer"`).Fails("got 403", "AccessDenied"); !o.Hosts[0].Latest.Denied {
		t.Error("the gate is not told to back off")
	}
	checktest.Once(t, "http", at(moto.URL+"/?Version=2010-05-08&Action=ListUsers&Marker=a+b")+signed("iam")).Holds()
	checktest.Once(t, "http", post+signed("iam")+block("sample", "requests = 5")).Holds()
	checktest.Once(t, "http", at(moto.URL+"/bucket/key")+signed("s3")+`body { equals = "stored" }`+checktest.Unhurried+
		block("step", at(moto.URL+"/bucket"), `method = "PUT"`, signed("s3"))+
		block("step", at(moto.URL+"/bucket/key"), `method = "PUT"`, `request_body = "stored"`, signed("s3"))).Holds()
}

func TestASignatureIsSecretAndStaysWithItsOrigin(t *testing.T) {
	useAWS(t, map[string]string{"AWS_ACCESS_KEY_ID": "AKIDZq1", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "Xw2-session"})
	var signature atomic.Value
	show := func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := strings.Cut(r.Header.Get("Authorization"), "Signature=")
		signature.Store(sent)
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"))
	}
	other := checktest.ServeHTTP(t, show)
	origin := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	config := signed("execute-api") + lines("follow_redirects = true", `body { equals = "" }`)
	checktest.Once(t, "http", at(origin.URL)+config).Holds()
	o := checktest.Once(t, "http", at(other.URL)+config).Fails("us-east-1/execute-api")
	o.Withholds("Zq1", "Xw2", fmt.Sprint(signature.Load()))
}

func TestMissingAWSSettingsEndTheCheckAtOnce(t *testing.T) {
	useAWS(t, nil)
	server := checktest.ServeHTTP(t, func(http.ResponseWriter, *http.Request) { t.Error("an unsigned request was sent") })
	for config, want := range map[string]string{
		signed("ecs"):                         "no AWS credentials were found",
		signed("ecs", `profile = "nosuch"`):   "nosuch",
		block("aws_sigv4", `service = "ecs"`): "no region is set",
	} {
		if o := checktest.Run(t, "http", at(server.URL)+config+"max_attempts = 2").CannotTell(want); o.Hosts[0].Attempts != 1 {
			t.Errorf("%d attempts for %s", o.Hosts[0].Attempts, config)
		}
	}
}
