package lab

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// Moto stands in for AWS. It verifies signatures and IAM policies, but makes up what ECS and others report.
type Moto struct {
	URL string
	t   testing.TB
}

// AWSKey is an IAM user's access key.
type AWSKey struct{ ID, Secret string }

// StartMoto starts moto, which accepts any request until [Moto.Enforce].
func (m *Machine) StartMoto() *Moto {
	m.t.Helper()
	NeedIsolation(m.t) // Nothing must be able to reach the real AWS.
	port := m.FreePort()
	m.Start("Running on", "env", "AWS_EC2_METADATA_DISABLED=true", Need(m.t, "moto_server"), "-H", m.IP.String(), "-p", strconv.Itoa(port))
	return &Moto{URL: "http://" + m.HostPort(port), t: m.t}
}

// Environment returns variables that point the AWS SDK at moto alone, with a key.
func (m *Moto) Environment(key AWSKey) map[string]string {
	return map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": m.URL, "AWS_ACCESS_KEY_ID": key.ID, "AWS_SECRET_ACCESS_KEY": key.Secret,
	}
}

// Enforce turns the checking of signatures and policies on or off.
func (m *Moto) Enforce(on bool) {
	m.t.Helper()
	m.post("/moto-api/reset-auth", http.Header{}, map[bool]string{true: "0", false: "inf"}[on])
}

// AddUser adds an IAM user who is allowed the actions.
func (m *Moto) AddUser(name string, actions ...string) AWSKey {
	m.t.Helper()
	m.iam("CreateUser", url.Values{"UserName": {name}})
	m.iam("PutUserPolicy", url.Values{"UserName": {name}, "PolicyName": {"own"}, "PolicyDocument": {allowing(actions, `"Resource":"*"`)}})
	created := m.iam("CreateAccessKey", url.Values{"UserName": {name}})
	return AWSKey{ID: element(created, "AccessKeyId"), Secret: element(created, "SecretAccessKey")}
}

// AddRole adds a role that anybody may assume and that is allowed the actions, and returns its ARN.
func (m *Moto) AddRole(name string, actions ...string) string {
	m.t.Helper()
	trust := allowing([]string{"sts:AssumeRole"}, `"Principal":{"AWS":"*"}`)
	created := m.iam("CreateRole", url.Values{"RoleName": {name}, "AssumeRolePolicyDocument": {trust}})
	m.iam("PutRolePolicy", url.Values{"RoleName": {name}, "PolicyName": {"own"}, "PolicyDocument": {allowing(actions, `"Resource":"*"`)}})
	return element(created, "Arn")
}

// ECS calls an action of ECS in us-east-1 with a JSON body.
func (m *Moto) ECS(action, body string) string {
	m.t.Helper()
	header := unsigned("ecs", "application/x-amz-json-1.1")
	header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+action)
	return m.post("/", header, body)
}

func allowing(actions []string, subject string) string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["` + strings.Join(actions, `","`) + `"],` + subject + `}]}`
}

func element(document, name string) string {
	_, rest, _ := strings.Cut(document, "<"+name+">")
	text, _, _ := strings.Cut(rest, "<")
	return text
}

// unsigned returns headers from which moto learns the service.
func unsigned(service, contentType string) http.Header {
	return http.Header{
		"Authorization": {"AWS4-HMAC-SHA256 Credential=setup/20200101/us-east-1/" + service + "/aws4_request, SignedHeaders=host, Signature=0"},
		"Content-Type":  {contentType},
	}
}

func (m *Moto) iam(action string, parameters url.Values) string {
	m.t.Helper()
	return m.post("/", unsigned("iam", "application/x-www-form-urlencoded"), "Version=2010-05-08&Action="+action+"&"+parameters.Encode())
}

func (m *Moto) post(path string, header http.Header, body string) string {
	m.t.Helper()
	request, err := http.NewRequestWithContext(m.t.Context(), http.MethodPost, m.URL+path, strings.NewReader(body))
	must(m.t, err)
	request.Header, request.Close = header, true
	response, err := http.DefaultClient.Do(request)
	must(m.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(m.t, err)
	if response.StatusCode != http.StatusOK {
		m.t.Fatalf("moto answered %s: %s", response.Status, answer)
	}
	return string(answer)
}
