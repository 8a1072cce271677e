package http

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// signer is an aws_sigv4 block. All hosts of a check share it, and so its credentials.
type signer struct {
	service, region, profile, role string

	mu     sync.Mutex
	loaded *aws.Config
}

var (
	awsName = lazyPattern(`^[a-z0-9-]+$`)
	roleARN = lazyPattern(`^arn:[a-z-]+:iam::\d{12}:role/\S+$`)
)

func readSigner(b *args.Block) *signer {
	name := func(example string) func(string) (string, error) {
		return func(text string) (string, error) {
			if text = strings.ToLower(text); !awsName().MatchString(text) {
				return "", fmt.Errorf("must be a name such as %q", example)
			}
			return text, nil
		}
	}
	return &signer{
		service: args.Parse(b.Word("service", "The service's signing name, such as `execute-api` for API Gateway, `lambda` for a function URL, "+
			"`es` for OpenSearch, `aps` for managed Prometheus, `ecs` or `s3`.").Required(), name("execute-api")).Value,
		region: args.Parse(b.Word("region", "The region to sign for. Defaults to `AWS_REGION`, or the profile's region."), name("eu-west-1")).Value,
		profile: b.Word("profile", "A profile in the AWS configuration files. "+
			"By default the environment decides, as it does for the AWS CLI. The `aws` provider's settings are not seen.").Value,
		role: b.Word("role_arn", "An IAM role to assume, whose credentials then sign the requests.").Check(func(arn string) error {
			if !roleARN().MatchString(arn) {
				return errors.New(`must be the ARN of a role, such as "arn:aws:iam::123456789012:role/probe"`)
			}
			return nil
		}).Value,
	}
}

const credentialsHint = "Credentials are looked for on the machine that runs Terraform, as the AWS CLI does. " +
	"The aws provider's own settings are not seen: set profile or role_arn in aws_sigv4."

// load reads the SDK's configuration, once it is first needed.
func (s *signer) load(ctx context.Context) (*aws.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded != nil {
		return s.loaded, nil
	}
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(s.region), config.WithSharedConfigProfile(s.profile),
		config.WithLogger(logging.Nop{}))
	switch {
	case err != nil:
		return nil, verdict.GiveUp("the AWS configuration cannot be read: "+err.Error(), credentialsHint)
	case loaded.Region == "":
		return nil, verdict.GiveUp("no region is set", "Set region in aws_sigv4, or AWS_REGION.")
	}
	if s.role != "" {
		loaded.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), s.role,
			func(options *stscreds.AssumeRoleOptions) { options.RoleSessionName = engine.UserAgent }))
	}
	s.loaded = &loaded
	return s.loaded, nil
}

// prepare fetches credentials, or renews them, and returns what signs a request that has the given body.
func (s *signer) prepare(ctx context.Context, body string, conceal func(...string)) (func(*http.Request) error, error) {
	loaded, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	credentials, err := loaded.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, explainCredentials(ctx, err)
	}
	conceal(credentials.AccessKeyID, credentials.SecretAccessKey, credentials.SessionToken)
	return func(request *http.Request) error {
		digest := sha256.Sum256([]byte(body))
		if request.ContentLength == 0 { // A redirect may have dropped the body.
			digest = sha256.Sum256(nil)
		}
		payload := hex.EncodeToString(digest[:])
		request.Header.Set("X-Amz-Content-Sha256", payload) // S3 and OpenSearch Serverless insist on it.
		// The signer would drop a pair that holds a semicolon.
		request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, ";", "%3B")
		err := v4.NewSigner().SignHTTP(request.Context(), credentials, request, payload, s.service, loaded.Region, time.Now(),
			func(options *v4.SignerOptions) { options.DisableURIPathEscaping = strings.HasPrefix(s.service, "s3") })
		_, signature, _ := strings.Cut(request.Header.Get("Authorization"), "Signature=")
		conceal(signature)
		return err
	}, nil
}

// explainCredentials leaves out request ids, so that attempts that fail alike read alike.
func explainCredentials(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		// A new role, or a change to who may assume it, takes some seconds to spread.
		return &verdict.Advice{
			Err:  fmt.Errorf("AWS refused to give credentials: %s: %q", refusal.ErrorCode(), refusal.ErrorMessage()),
			Hint: credentialsHint, Denied: true,
		}
	}
	if ctx.Err() == nil && strings.Contains(err.Error(), "no EC2 IMDS role found") { // That is the last place where the SDK looks.
		return verdict.GiveUp("no AWS credentials were found", credentialsHint)
	}
	return &verdict.Advice{Err: fmt.Errorf("AWS credentials could not be had: %q", err.Error()), Hint: credentialsHint, Denied: true}
}
